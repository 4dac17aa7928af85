"""Judging signal: sensor checks, baselines, the gate, alerts, drift and severity."""

from typing import TYPE_CHECKING, Any

from .policy import Policy
from .results import AlertEvent, Results, Verdict

if TYPE_CHECKING:
    from .monitor import Monitor

__all__ = ["AlertEvent", "Monitor", "Policy", "Results", "Verdict"]


def __getattr__(name: str) -> Any:
    # Monitor brings FAISS and SciPy with it, which those who only read results can do without.
    if name != "Monitor":
        raise AttributeError(name)
    from .monitor import Monitor

    return Monitor
