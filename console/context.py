"""What a route is handed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request
from prometheus_client import CollectorRegistry

from ..monitor import Results
from ..signals import Block
from .access.access import Access
from .access.accounts import Account, Role
from .queries.queries import Queries

# Returns once the blocks are safe: with their results if they were judged here, else with None.
Intake = Callable[[Sequence[Block]], Results | None]


@dataclass
class Context:
    """The parts of one console that its routes share."""

    queries: Queries
    access: Access
    intake: Intake
    collectors: CollectorRegistry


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
