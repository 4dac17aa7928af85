"""Measured tables in the docs, each between a pair of markers."""

from collections.abc import Sequence
from pathlib import Path


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows)
    )


def fill(page: Path, name: str, text: str) -> None:
    print(text, end="\n\n", flush=True)
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, rest = page.read_text("utf-8").split(opening)
    page.write_text(f"{before}{opening}\n{text}\n{rest[rest.index(closing) :]}", "utf-8")
