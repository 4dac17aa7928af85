"""The API's questions."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse, StreamingResponse

from ...embedding.shot import Shot
from ...monitor.state.summary import Status
from ...monitor.state.trends import read_trend
from ...registry.errors import NotFound
from ...registry.storage.codec import decode
from ..context import Limit, Offset, Search, TheQueries, needs
from ..pages import figures
from ..queries import sheets
from ..queries.queries import INBOX_PAGE
from ..queries.views import AlertView, CandidateView, ChangeView, FaultView, MotorView, Page

router = APIRouter(prefix="/api/v1", dependencies=[needs("viewer")])


@router.get("/motors")
def list_motors(
    queries: TheQueries,
    q: Search = "",
    status: Status | Literal[""] = "",
    unprotected: bool = False,
    offset: Offset = 0,
    limit: Limit = 50,
) -> Page[MotorView]:
    """Worst first. `q` searches ids, names, areas and faults."""
    return queries.motors(q, status, unprotected, offset, limit)


@router.get("/motors/{motor:path}")
def get_motor(queries: TheQueries, motor: str) -> MotorView:
    return queries.motor(motor)


@router.get("/trends/{motor:path}")
def get_trends(queries: TheQueries, motor: str) -> Response:
    """Score, drift and velocity over time, as Plotly figures."""
    points = read_trend(queries.registry.store, queries.motor(motor).id)
    return JSONResponse(
        {field: figures.trend(points, field) for field in ("score", "drift", "velocity")}
    )


@router.get("/alerts")
def list_alerts(
    queries: TheQueries, motor: str = "", inbox: bool = False, offset: Offset = 0, limit: Limit = 50
) -> Page[AlertView]:
    """Newest first: all, one motor's, or with `inbox` those that await a label."""
    return queries.alerts(motor, inbox and not motor, offset, limit)


@router.get("/alerts.csv")
def export_alerts(queries: TheQueries) -> Response:
    return StreamingResponse(
        sheets.export_alerts(queries), media_type="text/csv", headers=_download("alerts")
    )


@router.get("/alerts/{alert_id}")
def get_alert(queries: TheQueries, alert_id: str) -> AlertView:
    return queries.alert(alert_id)


@router.get("/alerts/{alert_id}/evidence")
def get_evidence(queries: TheQueries, alert_id: str) -> Response:
    """Spectrum, envelope, waveform and trend, as Plotly figures."""
    alert = queries.registry.alerts.get(alert_id)
    points = read_trend(queries.registry.store, alert.motor)
    trend = figures.trend(points, "velocity" if alert.kind == "severity" else "score")
    return JSONResponse(figures.evidence(queries.registry.alerts.shots(alert)) | {"trend": trend})


@router.get("/alerts/{alert_id}/sound.wav")
def get_sound(queries: TheQueries, alert_id: str) -> Response:
    shots = queries.registry.alerts.shots(queries.registry.alerts.get(alert_id))
    if not shots:
        raise NotFound("this alert keeps no signal")
    return Response(figures.sound(shots), media_type="audio/wav")


@router.get("/shots/{shot_id}/sound.wav")
def get_shot_sound(queries: TheQueries, shot_id: str) -> Response:
    (data,) = queries.registry.store.get([f"shot/{shot_id}"])
    if data is None:
        raise NotFound(f"there is no shot {shot_id!r}")
    return Response(figures.sound([decode(data, Shot)]), media_type="audio/wav")


@router.get("/candidates")
def list_candidates(
    queries: TheQueries, offset: Offset = 0, limit: Limit = INBOX_PAGE
) -> Page[CandidateView]:
    """The inbox, with look-alikes grouped. `offset`, `limit` and `total` count alerts."""
    return queries.candidates(offset, limit)


@router.get("/faults")
def list_faults(queries: TheQueries, offset: Offset = 0, limit: Limit = 50) -> Page[FaultView]:
    return queries.faults(offset, limit)


@router.get("/history")
def list_history(queries: TheQueries, offset: Offset = 0, limit: Limit = 50) -> Page[ChangeView]:
    return queries.history(offset, limit)


@router.get("/settings.csv")
def export_settings(queries: TheQueries) -> Response:
    return Response(
        sheets.export_settings(queries), media_type="text/csv", headers=_download("motors")
    )


def _download(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="judder-{name}.csv"'}
