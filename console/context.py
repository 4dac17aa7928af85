"""What a route is handed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request
from prometheus_client import CollectorRegistry

from ..monitor import Results
from ..signals import Block
from .access import Access
from .accounts import Account, Role
from .desk import Desk

# Returns once the blocks are safe: with their results if they were judged here, else with None.
Intake = Callable[[Sequence[Block]], Results | None]


@dataclass
class Context:
    """The parts of one console that its routes share."""

    desk: Desk
    access: Access
    intake: Intake
    collectors: CollectorRegistry


async def _context(request: Request) -> Context:
    return request.app.state.context


async def _desk(request: Request) -> Desk:
    return request.app.state.context.desk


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
TheDesk = Annotated[Desk, Depends(_desk)]
Operator = Annotated[Account, needs("operator")]
Admin = Annotated[Account, needs("admin")]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=500)]
