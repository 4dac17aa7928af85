"""What the fleet knows: baselines, faults and their shots, alerts, and who decided what."""

from .decisions.alerts import Alert, AlertBook
from .decisions.records import MotorSettings, Outcome
from .registry import Registry
from .storage.store import open_store

__all__ = ["Alert", "AlertBook", "MotorSettings", "Outcome", "Registry", "open_store"]
