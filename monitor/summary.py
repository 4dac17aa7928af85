"""Each motor in brief, for people. Written when it changes and once a minute, never per window."""

from collections.abc import Sequence
from typing import Literal, get_args

import msgspec

from ..registry.codec import decode, encode
from ..registry.errors import Refused
from ..registry.knowledge import Knowledge
from ..registry.records import MotorSettings, Resolution
from ..registry.store import Store, Writes

EVERY = 60.0
MOTORS = "motors"
# Trend points: six hours by the minute, and ninety days by the hour.
TRENDS = {"minutes": (60.0, 360), "hours": (3600.0, 2160)}

Status = Literal[
    "severity", "known", "novel", "sensor_fault", "no_data", "learning", "normal", "stopped"
]
WORST_FIRST: tuple[Status, ...] = get_args(Status)


class SensorSummary(msgspec.Struct, array_like=True, gc=False):
    name: str
    activity: str
    faulty: bool
    heard_at: float
    overdue_at: float
    unit: str
    score: float | None
    velocity: float | None
    drift: float
    drift_per_day: float
    progress: float
    settled: bool
    operating_points: int
    concerns: list[str]


class Summary(msgspec.Struct, array_like=True, gc=False):
    motor: str
    alarm: Status | None  # what its worst live alert is about
    fault: str | None
    sensors: list[SensorSummary]
    alert: tuple[str, int] | None = None  # its condition's, with the revision

    def as_labelled(self, knowledge: Knowledge) -> "Summary":
        """A label shows at once, and not only when the motor is next heard from."""
        label = self.alert and knowledge.table(Resolution).get(self.alert[0])
        if (
            not (self.alert and label and label.revision >= self.alert[1])
            or self.alarm == "severity"
        ):
            return self
        if label.outcome == "undetermined":
            return self
        return msgspec.structs.replace(
            self, alarm="known" if label.fault else None, fault=label.fault
        )

    def status(self, now: float) -> Status:
        """Silence is found here, by the reader, so that it shows even when the worker is dead."""
        overdue = [now > sensor.overdue_at for sensor in self.sensors]
        if self.alarm and not all(overdue):
            return self.alarm
        if any(overdue) or not self.sensors:
            return "no_data"
        if any(sensor.faulty for sensor in self.sensors):
            return "sensor_fault"
        activities = {sensor.activity for sensor in self.sensors}
        return (
            "learning"
            if "learning" in activities
            else "normal"
            if "running" in activities
            else "stopped"
        )

    def is_protected(self, settings: MotorSettings) -> bool:
        """Whether severity zones apply, which takes a machine class and a unit."""
        return bool(settings.machine_class and (settings.unit or any(s.unit for s in self.sensors)))

    @property
    def concerns(self) -> list[str]:
        return list(
            dict.fromkeys(concern for sensor in self.sensors for concern in sensor.concerns)
        )

    def write(self, writes: Writes, first: bool) -> None:
        writes.put[f"summary/{self.motor}"] = encode(self)
        if first:
            writes.rank[MOTORS, self.motor] = 0


class TrendPoint(msgspec.Struct, array_like=True, gc=False):
    time: float
    sensor: str
    score: float | None
    drift: float
    velocity: float | None

    def write(self, writes: Writes, motor: str, previous: float) -> None:
        for name, (seconds, cap) in TRENDS.items():
            if not self.time // seconds * seconds <= previous <= self.time:
                writes.push.append((f"trend/{motor}\t{name}", encode(self), cap))


def read_summaries(store: Store, motors: Sequence[str] | None = None) -> list[Summary]:
    names = store.page(MOTORS) if motors is None else motors
    return [decode(data, Summary) for data in store.get([f"summary/{n}" for n in names]) if data]


def read_trend(store: Store, motor: str) -> list[TrendPoint]:
    """Oldest first: by the hour, and by the minute as far back as that is kept."""
    series = store.series([f"trend/{motor}\t{name}" for name in TRENDS])
    points = [decode(item, TrendPoint) for items in series for item in items]
    return sorted({(p.time, p.sensor): p for p in points}.values(), key=lambda point: point.time)


def only_motor(store: Store) -> str:
    motors = store.page(MOTORS, limit=2)
    if len(motors) != 1:
        raise Refused("say which motor the signal is from, with --motor")
    return motors[0]
