"""Reports that stand alone in one HTML file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..figures.plotting import Figure, plotly_script
from ..figures.trends import motor_trends
from ..queries.period import Period
from ..queries.queries import Queries
from ..queries.review import Review


@dataclass
class Section:
    """One card of a report."""

    title: str
    lines: Sequence[str] = ()
    figures: Sequence[Figure | None] = ()
    table: Sequence[Mapping[str, object]] = field(default_factory=list)


def write_report(
    path: Path, title: str, conclusion: Sequence[str], sections: Sequence[Section]
) -> None:
    path.write_text(_page(title, conclusion, sections), "utf-8")


def review_page(queries: Queries, review: Review) -> str:
    sections = []
    if review.motor is not None:
        trends = motor_trends(queries, review.motor, "", Period(review.since, review.until))
        sections = [Section("Trends", figures=[*trends.values()])] if any(trends.values()) else []
    return _page(f"{review.subject}: condition report", [], sections, review)


def _page(
    title: str, conclusion: Sequence[str], sections: Sequence[Section], review: Review | None = None
) -> str:
    from ..pages.rendering import STATIC, templates  # commands seldom write a page

    has_figures = any(section.figures for section in sections)
    return templates.get_template("standalone.html").render(
        title=title,
        conclusion=conclusion,
        sections=sections,
        review=review,
        style=(STATIC / "console.css").read_text("utf-8"),
        plotly=plotly_script().read_text("utf-8") if has_figures else "",
    )
