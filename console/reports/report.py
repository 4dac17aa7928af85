"""Reports that stand alone in one HTML file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..pages.figures import Figure, plotly_script
from ..pages.rendering import STATIC, templates


@dataclass
class Section:
    """One card of a report."""

    title: str
    lines: Sequence[str] = ()
    figures: Sequence[Figure | None] = ()
    table: Sequence[Mapping[str, object]] = field(default_factory=list)


def write_report(path: Path, title: str, sections: Sequence[Section]) -> None:
    page = templates.get_template("report.html").render(
        title=title,
        sections=sections,
        style=(STATIC / "console.css").read_text("utf-8"),
        plotly=plotly_script().read_text("utf-8"),
    )
    path.write_text(page, "utf-8")
