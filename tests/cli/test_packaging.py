import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from rig import program

ROOT = Path(__file__).parents[2]


def test_a_wheel_holds_all_that_the_package_needs_and_nothing_beside_it(tmp_path):
    source = shutil.copytree(
        ROOT,
        tmp_path / "source",
        ignore=shutil.ignore_patterns(".*", "build", "tests", "*.egg-info", "__pycache__"),
    )
    subprocess.run(
        [
            program("uv"),
            "build",
            "--quiet",
            "--wheel",
            "--python",
            sys.executable,
            "--out-dir",
            tmp_path,
            source,
        ],
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    folders = [path.parent for path in source.glob("*/py.typed")]
    assert packed == {
        f"judder/{p.relative_to(source).as_posix()}"
        for folder in folders
        for p in folder.rglob("*")
        if p.is_file()
    }
    assert not [name for name in packed if "/rig/" in name or "/speed/" in name]
