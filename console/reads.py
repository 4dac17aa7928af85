"""The API's questions."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse

from ..embedding.shot import Shot
from ..monitor.state.summary import Status
from ..monitor.state.trends import read_trend
from ..registry.codec import decode
from ..registry.errors import NotFound
from . import figures, sheets
from .context import Limit, Offset, TheDesk, needs
from .desk import INBOX_PAGE
from .views import AlertView, CandidateView, ChangeView, FaultView, MotorView, Page

router = APIRouter(prefix="/api/v1", dependencies=[needs("viewer")])
Search = Annotated[str, Query(max_length=200)]


@router.get("/motors")
def list_motors(
    desk: TheDesk,
    q: Search = "",
    status: Status | Literal[""] = "",
    unprotected: bool = False,
    offset: Offset = 0,
    limit: Limit = 50,
) -> Page[MotorView]:
    """Worst first. `q` searches ids, names, areas and faults."""
    return desk.motors(q, status, unprotected, offset, limit)


@router.get("/motors/{motor:path}")
def get_motor(desk: TheDesk, motor: str) -> MotorView:
    return desk.motor(motor)


@router.get("/trends/{motor:path}")
def get_trends(desk: TheDesk, motor: str) -> Response:
    """Score, drift and velocity over time, as Plotly figures."""
    points = read_trend(desk.registry.store, desk.motor(motor).id)
    return JSONResponse(
        {field: figures.trend(points, field) for field in ("score", "drift", "velocity")}
    )


@router.get("/alerts")
def list_alerts(
    desk: TheDesk, motor: str = "", inbox: bool = False, offset: Offset = 0, limit: Limit = 50
) -> Page[AlertView]:
    """Newest first: all, one motor's, or with `inbox` those that await a label."""
    return desk.alerts(motor, inbox and not motor, offset, limit)


@router.get("/alerts.csv")
def export_alerts(desk: TheDesk) -> Response:
    return StreamingResponse(
        sheets.export_alerts(desk), media_type="text/csv", headers=_download("alerts")
    )


@router.get("/alerts/{alert_id}")
def get_alert(desk: TheDesk, alert_id: str) -> AlertView:
    return desk.alert(alert_id)


@router.get("/alerts/{alert_id}/evidence")
def get_evidence(desk: TheDesk, alert_id: str) -> Response:
    """Spectrum, envelope, waveform and trend, as Plotly figures."""
    alert = desk.registry.alerts.get(alert_id)
    points = read_trend(desk.registry.store, alert.motor)
    trend = figures.trend(points, "velocity" if alert.kind == "severity" else "score")
    return JSONResponse(figures.evidence(desk.registry.alerts.shots(alert)) | {"trend": trend})


@router.get("/alerts/{alert_id}/sound.wav")
def get_sound(desk: TheDesk, alert_id: str) -> Response:
    shots = desk.registry.alerts.shots(desk.registry.alerts.get(alert_id))
    if not shots:
        raise NotFound("this alert keeps no signal")
    return Response(figures.sound(shots), media_type="audio/wav")


@router.get("/shots/{shot_id}/sound.wav")
def get_shot_sound(desk: TheDesk, shot_id: str) -> Response:
    (data,) = desk.registry.store.get([f"shot/{shot_id}"])
    if data is None:
        raise NotFound(f"there is no shot {shot_id!r}")
    return Response(figures.sound([decode(data, Shot)]), media_type="audio/wav")


@router.get("/candidates")
def list_candidates(
    desk: TheDesk, offset: Offset = 0, limit: Limit = INBOX_PAGE
) -> Page[CandidateView]:
    """The inbox, with look-alikes grouped. `offset`, `limit` and `total` count alerts."""
    return desk.candidates(offset, limit)


@router.get("/faults")
def list_faults(desk: TheDesk, offset: Offset = 0, limit: Limit = 50) -> Page[FaultView]:
    return desk.faults(offset, limit)


@router.get("/history")
def list_history(desk: TheDesk, offset: Offset = 0, limit: Limit = 50) -> Page[ChangeView]:
    return desk.history(offset, limit)


@router.get("/settings.csv")
def export_settings(desk: TheDesk) -> Response:
    return Response(
        sheets.export_settings(desk), media_type="text/csv", headers=_download("motors")
    )


def _download(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="judder-{name}.csv"'}
