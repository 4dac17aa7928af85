"""The alert stage: what one window does to its motor's alerts."""

import math

import msgspec
from msgspec.structs import replace

from .condition import track_condition
from .lifecycle import AlertChange, Lifecycle, Observation
from .records import ChannelAlerts, MotorAlerts, SensorAlerts
from .sensor import track_sensor
from .severity import track_severity

CONTINUOUS_STEP = 5.0  # windows further apart than this say nothing of each other's speed
STEADY = 0.04
_QUIET = ChannelAlerts()


class Tracked(msgspec.Struct, frozen=True, gc=False):
    """What to remember for the next window, and what has become of alerts."""

    motor: MotorAlerts
    sensor: SensorAlerts
    changes: list[AlertChange]


def track_alerts(motor: MotorAlerts, sensor: SensorAlerts, seen: Observation) -> Tracked:
    life = Lifecycle(seen)
    condition = motor.condition and life.follow(motor.condition)
    severity = motor.severity and life.follow(motor.severity)
    fault = sensor.fault and life.follow(sensor.fault)
    if seen.muted:
        return Tracked(MotorAlerts(condition, severity), replace(sensor, fault=fault), life.changes)

    trouble = sensor.trouble
    if fault or trouble or seen.verdict.problem or seen.damaged:
        fault, trouble = track_sensor(life, fault, trouble)
    zone_evidence, channels, log_speed = sensor.zone_evidence, sensor.channels, None
    if seen.verdict.state == "stopped":
        log_speed = 0.0
    else:
        judgements = seen.judgements
        if len(judgements) > 1:  # so that the axis that shows it most is the one named
            judgements = sorted(judgements, key=lambda judgement: -(judgement.score or 0))
        steady, log_speed = _steadiness(sensor.log_speed, judgements[0].shaft_hz, seen.step)
        if seen.verdict.zone:
            severity, zone_evidence = track_severity(life, severity, zone_evidence, steady)
        for judgement in judgements:
            before = channels.get(judgement.reading.channel, _QUIET)
            if judgement.score is not None and (
                judgement.score > 1 or condition or before.evidence
            ):
                trusted = steady and not judgement.coasting
                condition, after = track_condition(life, condition, before, judgement, trusted)
                channels = channels | {judgement.reading.channel: after}
    sensor = SensorAlerts(fault, trouble, zone_evidence, log_speed, channels)
    return Tracked(MotorAlerts(condition, severity), sensor, life.changes)


def _steadiness(smoothed: float | None, shaft_hz: float, step: float) -> tuple[bool, float | None]:
    """Whether the speed is steady, and its smoothed logarithm."""
    if not shaft_hz > 0:
        return True, smoothed
    speed = math.log(shaft_hz)
    before = speed if smoothed is None or step > CONTINUOUS_STEP else smoothed
    return abs(speed - before) < STEADY, before + min(0.8 * step, 0.4) * (speed - before)
