"""Faults' names."""

from ...signals.block import check_name
from ..errors import Refused
from .knowledge import plain_name
from .log import Draft
from .records import NORMAL, NOVEL, Fault


def fault_for(draft: Draft, name: str) -> Fault:
    """The fault of that name, made if there is none."""
    fault = draft.knowledge.find_fault(name)
    if fault is None:
        fault = Fault(f"f{draft.version}-{len(draft.changes)}", checked_name(name))
        draft.put(fault)
    return fault


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    check_name("fault", name)
    if plain_name(name) in (NORMAL, NOVEL):
        raise Refused(f"{name!r} is a verdict, and cannot be a fault's name")
    return name
