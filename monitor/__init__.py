"""Judging signal: sensor checks, baselines, the gate, diagnosis, alerts, drift and severity."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .policy import Policy
from .results import AlertEvent, Results, Verdict

if TYPE_CHECKING:
    from .diagnosis.recordings import diagnose
    from .monitor import Monitor

_HEAVY = {"Monitor": ".monitor", "diagnose": ".diagnosis.recordings"}
__all__ = ["AlertEvent", "Monitor", "Policy", "Results", "Verdict", "diagnose"]


def __getattr__(name: str) -> Any:
    # These bring SciPy with them, which those who only read results can do without.
    if name not in _HEAVY:
        raise AttributeError(name)
    return getattr(import_module(_HEAVY[name], __name__), name)
