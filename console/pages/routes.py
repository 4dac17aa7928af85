"""The operator's pages. They show what the API answers, and act through it."""

from typing import Any, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from ...registry.decisions.records import MachineClass
from ...signals.units import TO_SI
from ..context import Offset, Search, TheQueries, needs
from ..queries.queries import Queries
from .rendering import templates

router = APIRouter(dependencies=[needs("viewer")], include_in_schema=False)
CARDS = 20


@router.get("/")
def fleet(
    request: Request,
    queries: TheQueries,
    q: Search = "",
    status: str = "",
    unprotected: bool = False,
    offset: Offset = 0,
) -> HTMLResponse:
    page = queries.motors(q, status, unprotected, offset)
    return _page(
        request,
        queries,
        "fleet",
        page=page,
        counts=queries.fleet.counts(),
        q=q,
        status=status,
        unprotected=unprotected,
    )


@router.get("/inbox")
def inbox(
    request: Request, queries: TheQueries, offset: Offset = 0, card: Offset = 0
) -> HTMLResponse:
    page = queries.candidates(offset)
    return _page(
        request, queries, "inbox", page=page, card=card, cards=CARDS, names=_fault_names(queries)
    )


@router.get("/alerts")
def alerts(
    request: Request, queries: TheQueries, motor: str = "", offset: Offset = 0
) -> HTMLResponse:
    return _page(request, queries, "alerts", page=queries.alerts(motor, offset=offset))


@router.get("/alerts/{alert_id}")
def alert(request: Request, queries: TheQueries, alert_id: str) -> HTMLResponse:
    view = queries.alert(alert_id)
    groups = (
        [c.alerts for c in queries.candidates().items]
        if view.kind == "novel" and not view.label
        else []
    )
    alike = next((group for group in groups if view.id in [a.id for a in group]), [])
    group = [view, *(other for other in alike if other.id != view.id)]
    return _page(request, queries, "alert", group=group, names=_fault_names(queries))


@router.get("/motor")
def motor(request: Request, queries: TheQueries, id: str) -> HTMLResponse:
    choices = {
        "units": list(TO_SI),
        "classes": get_args(MachineClass),
        "names": _fault_names(queries),
    }
    return _page(
        request,
        queries,
        "motor",
        motor=queries.motor(id),
        alerts=queries.alerts(id, limit=10),
        **choices,
    )


@router.get("/faults")
def faults(request: Request, queries: TheQueries, offset: Offset = 0) -> HTMLResponse:
    return _page(
        request, queries, "faults", page=queries.faults(offset, CARDS), names=_fault_names(queries)
    )


@router.get("/history")
def history(request: Request, queries: TheQueries, offset: Offset = 0) -> HTMLResponse:
    return _page(request, queries, "history", page=queries.history(offset))


@router.get("/settings")
def settings(request: Request, queries: TheQueries) -> HTMLResponse:
    return _page(
        request, queries, "settings", unprotected=len(queries.fleet.search(unprotected=True))
    )


def _fault_names(queries: Queries) -> list[str]:
    return sorted((fault.name for fault in queries.registry.log.knowledge.faults), key=str.casefold)


def _page(request: Request, queries: Queries, name: str, **values: Any) -> HTMLResponse:
    def link(**changes: Any) -> str:
        query = {
            key: value for key, value in (dict(request.query_params) | changes).items() if value
        }
        return f"?{urlencode(query)}"

    waiting = queries.registry.alerts.count(inbox=True)
    template = templates.get_template(f"{name}.html")
    return HTMLResponse(
        template.render(
            here=name, account=request.state.account, waiting=waiting, link=link, **values
        )
    )
