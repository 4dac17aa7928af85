"""Every public class has a docstring, and the examples in docstrings and in the docs run."""

import ast
import doctest
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(("judder", *path.relative_to(ROOT).with_suffix("").parts)): path.read_text()
    for marker in sorted(ROOT.glob("*/py.typed"))
    for path in sorted(marker.parent.rglob("*.py"))
}


@pytest.mark.parametrize("name", [name for name, text in SOURCES.items() if ">>>" in text])
def test_examples(name, request, tmp_path):
    given = {"folder": tmp_path}
    if "Producer(kafka)" in SOURCES[name]:
        given["kafka"] = request.getfixturevalue("kafka")
    failed, attempted = doctest.testmod(importlib.import_module(name), extraglobs=given)
    assert attempted and not failed


def test_the_example_in_the_architecture_page():
    (program,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S
    )
    exec(program, names := {})
    assert names["registry"].log.knowledge.find_fault("outer race")


def test_every_public_class_has_a_docstring():
    classes = [
        (name, node)
        for name, text in SOURCES.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    ]
    assert classes and not [(name, c.name) for name, c in classes if not ast.get_docstring(c)]
