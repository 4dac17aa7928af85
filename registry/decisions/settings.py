"""What people say about a motor, as opposed to about its faults."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ...signals import JudderError
from ...signals.block import MAX_RPM, MAX_TIME, check_name
from ...signals.units import parse_unit
from ..errors import Refused
from .log import Draft
from .records import MotorSettings, Restart


def changed(old: MotorSettings, changes: Mapping[str, Any]) -> MotorSettings:
    """The settings that would result, checked."""
    fields = msgspec.structs.asdict(old)
    try:
        if unknown := changes.keys() - (fields.keys() - {"id"}):
            raise Refused(f"there is no setting {min(unknown)!r}")
        new = msgspec.convert(fields | dict(changes), MotorSettings)
        for what, text in (("motor", new.id), ("display", new.name), ("area", new.area)):
            if text or what == "motor":
                check_name(what, text)
        if new.rpm is not None and not 0 < new.rpm <= MAX_RPM:
            raise Refused(f"rpm {new.rpm:g} is not between 0 and {MAX_RPM:.0f}")
        if not 0 <= new.paused_until < MAX_TIME:
            raise Refused("paused_until is not a time in Unix seconds")
        return msgspec.structs.replace(new, unit=parse_unit(new.unit))
    except (msgspec.ValidationError, JudderError) as error:
        raise Refused(f"motor {old.id[:40]!r}: {error}") from None


def configure(draft: Draft, changes: Mapping[str, Mapping[str, Any]]) -> str:
    draft.put(*(changed(draft.knowledge.settings(m), fields) for m, fields in changes.items()))
    if len(changes) != 1:
        return f"changed the settings of {len(changes)} motors"
    ((motor, fields),) = changes.items()
    return f"changed {', '.join(fields).replace('_', ' ')} of {motor}"


def restart(draft: Draft, motor: str, sensor: str | None = None) -> None:
    """Have a motor, or one of its sensors, learn its baseline again."""
    normals = draft.knowledge.normals_by_motor.get(motor, [])
    draft.drop(*(normal for normal in normals if sensor in (None, normal.sensor)))
    draft.put(Restart(motor if sensor is None else f"{motor}\t{sensor}", draft.version))
