"""What a route is handed."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends, HTTPException, Query, Request
from prometheus_client import CollectorRegistry

from ..monitor import Results
from ..monitor.state.summary import Status
from ..signals import Block
from ..signals.machine.causes import Urgency
from .access.access import Access
from .access.accounts import Account, Role
from .analysis.analysis import Analysis, Wanted
from .queries.catalogue import AlertFilter, Order, State
from .queries.fleet import MotorFilter
from .queries.period import Period
from .queries.queries import Queries
from .webhook.delivery import Courier

# Resolves once the blocks are safe: with their results if they were judged here, else with None.
Intake = Callable[[Sequence[Block]], Future[Results] | Future[None]]


@dataclass
class Context:
    """The parts of one console that its routes share."""

    queries: Queries
    access: Access
    intake: Intake
    collectors: CollectorRegistry
    courier: Courier


async def _context(request: Request) -> Context:
    return request.app.state.context


async def _queries(request: Request) -> Queries:
    return request.app.state.context.queries


def needs(role: Role) -> Any:
    async def account(request: Request) -> Account:
        found: Account = request.state.account
        if not found.may(role):
            raise HTTPException(
                403, f"this takes the {role} role, and {found.name} has {found.role}"
            )
        return found

    return Depends(account)


TheContext = Annotated[Context, Depends(_context)]
TheQueries = Annotated[Queries, Depends(_queries)]
Operator = Annotated[Account, needs("operator")]
Admin = Annotated[Account, needs("admin")]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=500)]
Search = Annotated[str, Query(max_length=200)]
Time = Annotated[str, Query(max_length=50, description="A date, which is a whole day, or a time.")]


async def _period(since: Time = "", until: Time = "", zone: Search = "UTC") -> Period:
    return Period.of(since, until, zone or "UTC")


ThePeriod = Annotated[Period, Depends(_period)]


async def _motor_filter(
    q: Search = "",
    status: Status | Literal[""] = "",
    area: Search = "",
    unprotected: bool = False,
    sort: Search = "",
) -> MotorFilter:
    return MotorFilter(q, status, area, unprotected, sort)


async def _alert_filter(
    period: ThePeriod,
    motor: Search = "",
    area: Search = "",
    cause: Search = "",
    urgency: Urgency | Literal[""] = "",
    state: State | Literal[""] = "",
    order: Order = "newest",
    inbox: Annotated[bool, Query(description="The same as state=waiting.")] = False,
) -> AlertFilter:
    return AlertFilter(motor, area, cause, urgency, "waiting" if inbox else state, period, order)


def _analysis(queries: TheQueries, wanted: Annotated[Wanted, Depends()]) -> Analysis:
    return Analysis(queries, wanted)


Motors = Annotated[MotorFilter, Depends(_motor_filter)]
Alerts = Annotated[AlertFilter, Depends(_alert_filter)]
TheAnalysis = Annotated[Analysis, Depends(_analysis)]
