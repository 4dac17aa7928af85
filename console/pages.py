"""The operator's pages. They show what the API answers, and act through it."""

from typing import Any, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from ..registry.records import MachineClass
from ..signals.units import TO_SI
from .context import Offset, TheDesk, needs
from .desk import Desk
from .reads import Search
from .rendering import templates

router = APIRouter(dependencies=[needs("viewer")], include_in_schema=False)
CARDS = 20


@router.get("/")
def fleet(
    request: Request,
    desk: TheDesk,
    q: Search = "",
    status: str = "",
    unprotected: bool = False,
    offset: Offset = 0,
) -> HTMLResponse:
    page = desk.motors(q, status, unprotected, offset)
    return _page(
        request,
        desk,
        "fleet",
        page=page,
        counts=desk.fleet.counts(),
        q=q,
        status=status,
        unprotected=unprotected,
    )


@router.get("/inbox")
def inbox(request: Request, desk: TheDesk, offset: Offset = 0, card: Offset = 0) -> HTMLResponse:
    page = desk.candidates(offset)
    return _page(
        request, desk, "inbox", page=page, card=card, cards=CARDS, names=_fault_names(desk)
    )


@router.get("/alerts")
def alerts(request: Request, desk: TheDesk, motor: str = "", offset: Offset = 0) -> HTMLResponse:
    return _page(request, desk, "alerts", page=desk.alerts(motor, offset=offset))


@router.get("/alerts/{alert_id}")
def alert(request: Request, desk: TheDesk, alert_id: str) -> HTMLResponse:
    view = desk.alert(alert_id)
    groups = (
        [c.alerts for c in desk.candidates().items]
        if view.kind == "novel" and not view.label
        else []
    )
    alike = next((group for group in groups if view.id in [a.id for a in group]), [])
    group = [view, *(other for other in alike if other.id != view.id)]
    return _page(request, desk, "alert", group=group, names=_fault_names(desk))


@router.get("/motor")
def motor(request: Request, desk: TheDesk, id: str) -> HTMLResponse:
    choices = {"units": list(TO_SI), "classes": get_args(MachineClass), "names": _fault_names(desk)}
    return _page(
        request, desk, "motor", motor=desk.motor(id), alerts=desk.alerts(id, limit=10), **choices
    )


@router.get("/faults")
def faults(request: Request, desk: TheDesk, offset: Offset = 0) -> HTMLResponse:
    return _page(request, desk, "faults", page=desk.faults(offset, CARDS), names=_fault_names(desk))


@router.get("/history")
def history(request: Request, desk: TheDesk, offset: Offset = 0) -> HTMLResponse:
    return _page(request, desk, "history", page=desk.history(offset))


@router.get("/settings")
def settings(request: Request, desk: TheDesk) -> HTMLResponse:
    return _page(request, desk, "settings", unprotected=len(desk.fleet.search(unprotected=True)))


def _fault_names(desk: Desk) -> list[str]:
    return sorted((fault.name for fault in desk.registry.log.knowledge.faults), key=str.casefold)


def _page(request: Request, desk: Desk, name: str, **values: Any) -> HTMLResponse:
    def link(**changes: Any) -> str:
        query = {
            key: value for key, value in (dict(request.query_params) | changes).items() if value
        }
        return f"?{urlencode(query)}"

    waiting = desk.registry.alerts.count(inbox=True)
    template = templates.get_template(f"{name}.html")
    return HTMLResponse(
        template.render(
            here=name, account=request.state.account, waiting=waiting, link=link, **values
        )
    )
