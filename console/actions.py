"""The API's decisions. Each answers with its entry in the history."""

from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from ..monitor.state.deletion import delete_motors, delete_sensor
from ..registry.log import MAX_NOTE
from ..registry.records import MachineClass, Outcome
from ..signals.block import digest
from ..signals.spelling import plain_spaces
from . import sheets
from .access import COOKIE
from .accounts import MAX_PASSWORD
from .context import Admin, Operator, TheContext, TheDesk
from .sessions import SESSION_SECONDS
from .views import ChangeView

router = APIRouter(prefix="/api/v1")
Name = Annotated[str, Field(max_length=200), AfterValidator(plain_spaces)]
Key = Annotated[str, Header(max_length=200, description="Send a retry with the same key.")]
OPERATORS_UNDO = ("label", "acknowledge", "teach", "miss", "relearn")


class Body(BaseModel):
    """A request's JSON. An unknown field is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Noted(Body):
    """A note for the history."""

    note: Annotated[str, Field(max_length=MAX_NOTE)] = ""


class Decision(Noted):
    """What a person makes of an alert."""

    outcome: Outcome
    name: Name = Field("", description="The fault's name, new or existing.")
    force: bool = Field(
        False, description="Teach it even if it looks healthy, or like another fault."
    )


class Label(Decision):
    """A decision on one alert."""

    revision: int | None = Field(None, description="The one you saw. A later one is a conflict.")


class GroupLabel(Decision):
    """One decision on several alerts."""

    alerts: dict[str, int | None] = Field(description="Ids, each with the revision you saw.")


class Settings(Body):
    """The settings of a motor that are to change."""

    name: Name = ""
    area: Name = ""
    rpm: float | None = None
    unit: Name = ""
    machine_class: MachineClass = ""
    paused_until: float = Field(0, description="Unix seconds; 0 resumes.")
    retired: bool = False


class Miss(Noted):
    """A fault that raised no alert."""

    name: Name


class Rename(Body):
    """A fault's new name."""

    name: Name


class Merge(Body):
    """The fault that another is to join."""

    into: Name


class Login(Body):
    """A user's name and password."""

    name: Name
    password: Annotated[str, Field(min_length=1, max_length=MAX_PASSWORD)]


@router.post("/alerts/{alert_id}/label")
def label_alert(
    desk: TheDesk, who: Operator, alert_id: str, body: Label, idempotency_key: Key = ""
) -> ChangeView:
    group = GroupLabel(alerts={alert_id: body.revision}, **body.model_dump(exclude={"revision"}))
    return label_alerts(desk, who, group, idempotency_key)


@router.post("/labels")
def label_alerts(
    desk: TheDesk, who: Operator, body: GroupLabel, idempotency_key: Key = ""
) -> ChangeView:
    """Settle a candidate: all of its alerts, or none."""
    # The key is bound to the request, so that reusing it cannot swallow another label.
    key = idempotency_key and digest(f"{who.name}\t{idempotency_key}\t{body.model_dump_json()}")
    return ChangeView.of(
        desk.registry.label(
            body.alerts, body.outcome, body.name, who.name, body.note, key, body.force
        )
    )


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge(
    desk: TheDesk, who: Operator, alert_id: str, body: Noted | None = None
) -> ChangeView:
    return ChangeView.of(desk.registry.acknowledge(alert_id, who.name, body.note if body else ""))


@router.patch("/motors/{motor:path}")
def configure_motor(desk: TheDesk, who: Operator, motor: str, body: Settings) -> ChangeView:
    """Only the fields that are sent change."""
    if not body.model_fields_set:
        raise HTTPException(400, "no setting was sent")
    return ChangeView.of(
        desk.registry.configure({motor: body.model_dump(exclude_unset=True)}, who.name)
    )


@router.delete("/motors/{motor:path}")
def delete_motor(desk: TheDesk, who: Admin, motor: str, sensor: str | None = None) -> ChangeView:
    """The motor and all that is stored of it, or one `sensor` of it. It cannot be undone."""
    if sensor is not None:
        return ChangeView.of(delete_sensor(desk.registry, motor, sensor, who.name))
    return ChangeView.of(delete_motors(desk.registry, [motor], who.name)[0])


@router.post("/motors/{motor:path}/relearn")
def relearn(desk: TheDesk, who: Operator, motor: str, body: Noted) -> ChangeView:
    return ChangeView.of(desk.registry.relearn(desk.motor(motor).id, who.name, body.note))


@router.post("/motors/{motor:path}/misses")
def record_miss(desk: TheDesk, who: Operator, motor: str, body: Miss) -> ChangeView:
    """A failure that raised no alert. It counts against accuracy."""
    return ChangeView.of(
        desk.registry.record_miss(desk.motor(motor).id, body.name, who.name, body.note)
    )


@router.post("/settings.csv", openapi_extra={"requestBody": {"content": {"text/csv": {}}}})
async def import_settings(
    request: Request, desk: TheDesk, who: Admin, dry_run: bool = False
) -> sheets.SettingsImport:
    return await run_in_threadpool(
        sheets.import_settings, desk, await request.body(), who.name, dry_run
    )


@router.post("/faults/{name:path}/rename")
def rename_fault(desk: TheDesk, who: Admin, name: str, body: Rename) -> ChangeView:
    return ChangeView.of(desk.registry.rename(name, body.name, who.name))


@router.post("/faults/{name:path}/merge")
def merge_fault(desk: TheDesk, who: Admin, name: str, body: Merge) -> ChangeView:
    return ChangeView.of(desk.registry.merge(name, body.into, who.name))


@router.delete("/faults/{name:path}/shots/{shot_id}")
def remove_shot(desk: TheDesk, who: Admin, name: str, shot_id: str) -> ChangeView:
    return ChangeView.of(desk.registry.remove_shot(name, shot_id, who.name))


@router.delete("/faults/{name:path}")
def delete_fault(desk: TheDesk, who: Admin, name: str) -> ChangeView:
    """The fleet forgets it. Past labels keep its name."""
    return ChangeView.of(desk.registry.delete_fault(name, who.name))


@router.post("/history/{version}/undo")
def undo(desk: TheDesk, who: Operator, version: int) -> ChangeView:
    entry = desk.registry.log.entry(version)
    if not (who.may("admin") or entry.action in OPERATORS_UNDO or entry.who == who.name):
        raise HTTPException(403, "undoing this takes the admin role")
    return ChangeView.of(desk.registry.undo(version, who.name))


@router.post("/session", status_code=204)
def log_in(request: Request, response: Response, context: TheContext, body: Login) -> None:
    session = context.access.log_in(
        body.name, body.password, request.client.host if request.client else ""
    )
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        COOKIE, session, SESSION_SECONDS, httponly=True, samesite="lax", secure=secure
    )


@router.delete("/session", status_code=204)
def log_out(request: Request, response: Response, context: TheContext) -> None:
    context.access.log_out(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)
