"""What the monitor remembers of a motor from window to window. All of it is checkpointed."""

from typing import Literal

import msgspec
from msgspec import field

from ..registry import Alert
from ..signals import Array
from .drift import Drift
from .timeline import Timeline

Activity = Literal["running", "learning", "stopped"]


class Suspicion(msgspec.Struct, gc=False):
    """The run of windows that may become an alert, or an escalation."""

    deviation: Array  # these three are running means
    excess: Array
    score: float
    evidence: float = 0.0
    windows: int = 0
    votes: dict[str, int] = {}  # for faults, by id


class Episode(msgspec.Struct, omit_defaults=True):
    """A cause that has raised an alert, for as long as it lasts, labelled or not."""

    alert: Alert
    level: float = 0.0  # the score or the zone at the last interruption
    shaft_hz: float | None = None
    reported: dict[str, Array] = {}  # by channel: the deviation that people have been told of
    faults: list[str] = []  # and the faults
    calm: float = 0.0
    idle_seconds: float = 0.0  # since it cleared or was resolved
    outcome: str = ""


class ChannelState(msgspec.Struct, omit_defaults=True, gc=False):
    clock: float = 0.0  # seconds of running
    drift: Drift = field(default_factory=Drift)
    suspicion: Suspicion | None = None
    named: str | None = None  # the fault that the last `streak` windows were named as
    streak: int = 0


class SensorState(msgspec.Struct, omit_defaults=True, gc=False):
    generation: int = 0
    earlier_generation: int | None = None
    unit: str | None = None  # None until its first block
    timeline: Timeline = field(default_factory=Timeline)
    channels: list[ChannelState] = []
    activity: Activity = "learning"
    log_speed: float | None = None  # smoothed
    score: float | None = None  # smoothed
    velocity: float | None = None
    zone_evidence: float | None = None  # None until it has been out of alarm
    trouble: float = 0.0
    fault: Episode | None = None  # the sensor's own
    heard_at: float = 0.0  # by the runner's clock
    recorded_at: float = 0.0  # by its own


class MotorState(msgspec.Struct, omit_defaults=True, gc=False):
    sensors: dict[str, SensorState] = {}
    condition: Episode | None = None
    severity: Episode | None = None
    summarised_at: float | None = None

    def episodes(self) -> list[Episode]:
        every = [self.condition, self.severity, *(s.fault for s in self.sensors.values())]
        return [episode for episode in every if episode]
