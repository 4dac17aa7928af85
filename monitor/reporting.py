"""Summing up a motor's state."""

import math

from ..registry.store import Writes
from .drift import Drift
from .learning import Learner
from .motor import Motor, Sensor
from .results import State, Verdict
from .state import Activity
from .summary import EVERY, SensorSummary, Status, Summary, TrendPoint

OVERDUE_INTERVALS = 3
UNKNOWN_INTERVAL = 1200.0  # until a second block shows it
_ACTIVITIES: dict[State, Activity] = {
    "learning": "learning",
    "stopped": "stopped",
    "normal": "running",
    "known": "running",
    "novel": "running",
}


def summarise(motor: Motor, learner: Learner) -> Summary:
    alarm: Status | None = None
    fault = alert = None
    condition, severity = motor.state.condition, motor.state.severity
    if condition and not condition.alert.cleared and condition.outcome != "normal":
        fault = condition.faults[-1] if condition.faults else None
        alarm, alert = "known" if fault else "novel", (condition.alert.id, condition.alert.revision)
    if severity and not severity.alert.cleared:
        alarm = "severity"
    return Summary(
        motor.name, alarm, fault, [_of_sensor(s, learner) for s in motor.sensors.values()], alert
    )


def report(
    motor: Motor,
    sensor: Sensor,
    verdict: Verdict,
    now: float,
    eventful: bool,
    learner: Learner,
    writes: Writes,
) -> None:
    """Take note of a verdict, and write a trend point or a summary if one is due."""
    state, score = sensor.state, verdict.score
    activity = _ACTIVITIES.get(verdict.state, state.activity)
    if activity != state.activity or now - state.heard_at > EVERY:
        state.activity, motor.changed = activity, True
    state.heard_at, state.velocity = now, verdict.velocity
    if score is not None:
        state.score = score if state.score is None else 0.7 * state.score + 0.3 * score
    if eventful or verdict.time // EVERY != state.recorded_at // EVERY:
        drift = max(channel.drift.value for channel in state.channels)
        point = TrendPoint(verdict.time, sensor.name, score and state.score, drift, state.velocity)
        point.write(writes, motor.name, -math.inf if eventful else state.recorded_at)
        state.recorded_at, motor.changed = verdict.time, True
    last = motor.state.summarised_at
    if motor.changed or last is None or not 0 <= now - last < EVERY:
        summarise(motor, learner).write(writes, first=last is None)
        motor.changed, motor.state.summarised_at = False, now


def _of_sensor(sensor: Sensor, learner: Learner) -> SensorSummary:
    state = sensor.state
    baselines = [channel.baseline for channel in sensor.channels if channel.baseline]
    drift = max(
        (channel.drift for channel in state.channels), key=lambda d: d.value, default=Drift()
    )
    interval = state.timeline.interval or UNKNOWN_INTERVAL
    return SensorSummary(
        name=sensor.name,
        activity=state.activity,
        faulty=state.fault is not None and not state.fault.alert.cleared,
        heard_at=state.heard_at,
        overdue_at=state.heard_at + EVERY + max(OVERDUE_INTERVALS * interval, 15),
        unit=state.unit or "",
        score=state.score,
        velocity=state.velocity,
        drift=drift.value,
        drift_per_day=drift.per_day,
        progress=min(map(learner.progress, sensor.channels), default=0.0),
        settled=bool(baselines) and all(baseline.settled for baseline in baselines),
        operating_points=max((len(b.prototypes) for b in baselines), default=0)
        + len(sensor.normals),
        concerns=[concern for baseline in baselines for concern in baseline.concerns],
    )
