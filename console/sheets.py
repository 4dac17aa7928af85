"""Motors' settings and alerts, to and from spreadsheets."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, get_args

from ..registry.records import MachineClass
from ..registry.settings import changed
from ..signals import JudderError
from ..signals.sheet import Row, parse_sheet
from ..signals.spelling import heading
from ..signals.units import parse_unit
from .desk import Desk

SETTINGS = ("name", "area", "rpm", "unit", "machine_class", "retired")
_ALERT_COLUMNS = "alert,opened,motor,name,area,place,kind,named,status,outcome,label,who,score,why"
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_YES_NO = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_PAGE = 2000


@dataclass
class SettingsImport:
    changes: dict[str, dict[str, Any]]
    unknown_motors: list[str]  # not heard from yet, or misspelled
    change: int | None  # in the history; None for a dry run, or if nothing differed


def export_settings(desk: Desk) -> str:
    motors = sorted((standing.settings for standing in desk.fleet.rows()), key=lambda m: m.id)
    rows = (
        [m.id, m.name, m.area, m.rpm, m.unit, m.machine_class, "yes" if m.retired else "no"]
        for m in motors
    )
    return "\ufeff" + _csv([["motor", *SETTINGS], *rows])


def import_settings(desk: Desk, data: bytes, who: str, dry_run: bool) -> SettingsImport:
    """All rows or none. A column that is left out stays as it is, and an empty cell clears."""
    knowledge = desk.registry.log.follow()
    changes: dict[str, dict[str, Any]] = {}
    seen = set()
    for row in parse_sheet(data, "the settings", "motor"):
        motor, fields = _unguarded(row.text("motor")), _fields(row)
        with row.blamed():
            if motor in seen:
                raise JudderError(f"motor {motor!r} is listed twice")
            seen.add(motor)
            old = knowledge.settings(motor)
            new = changed(old, fields)
        if differing := {
            key: getattr(new, key) for key in fields if getattr(new, key) != getattr(old, key)
        }:
            changes[motor] = differing
    unknown = sorted(seen - {standing.summary.motor for standing in desk.fleet.rows()})
    entry = desk.registry.configure(changes, who) if changes and not dry_run else None
    return SettingsImport(changes, unknown, entry.version if entry else None)


def export_alerts(desk: Desk) -> Iterator[str]:
    yield f"\ufeff{_ALERT_COLUMNS}\r\n"
    seen = set()  # new alerts push older ones down the list while it is read
    for offset in itertools.count(0, _PAGE):
        page = desk.alerts(offset=offset, limit=_PAGE)
        if not page.items:
            return
        yield _csv(
            [
                a.id,
                datetime.fromtimestamp(a.opened_at, UTC).isoformat(timespec="seconds"),
                a.motor,
                a.motor_name,
                a.area,
                " ".join(a.places),
                a.kind,
                a.fault,
                a.status,
                a.label and a.label.outcome,
                a.label and a.label.fault,
                a.label and a.label.who,
                a.score,
                a.why,
            ]
            for a in page.items
            if a.id not in seen
        )
        seen = {alert.id for alert in page.items}


def _fields(row: Row) -> dict[str, Any]:
    fields = {
        "name": _unguarded(row.text("name")),
        "area": _unguarded(row.text("area")),
        "rpm": row.quantity("rpm"),
        "unit": row.parsed("unit", parse_unit) or "",
        "machine_class": row.parsed("machine_class", _machine_class) or "",
        "retired": row.parsed("retired", _yes_or_no) or False,
    }
    if not row.cells.keys() & fields.keys():
        raise JudderError(f"the settings have none of the columns {', '.join(SETTINGS)}")
    return {key: value for key, value in fields.items() if key in row.cells}


def _machine_class(text: str) -> str:
    if (name := heading(text).replace("_", "-")) not in get_args(MachineClass):
        raise JudderError(f"{text!r} is not one of {', '.join(get_args(MachineClass)[1:])}")
    return name


def _yes_or_no(text: str) -> bool:
    if text.lower() not in _YES_NO:
        raise JudderError(f"{text!r} is not yes or no")
    return _YES_NO[text.lower()]


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    """A quote mark keeps a spreadsheet from running text as a formula."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
