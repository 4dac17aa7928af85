"""The two alerts that need no baseline: a faulty sensor, and a severity zone."""

from ..registry.alerts import Place
from .alerting import EVIDENCE, Moment
from .severity import ALARM_ZONE, ZONES, zone
from .state import SensorState

TROUBLE_FADES = 0.25  # slowly, so that a fault that comes and goes adds up
ZONE_EVIDENCE = 3.0
HYSTERESIS = 1.1


def weigh_sensor(moment: Moment, state: SensorState, problem: str | None, axis: str) -> None:
    state.fault = moment.follow(state.fault)
    if problem is None:
        state.trouble = max(state.trouble - TROUBLE_FADES * moment.weight, 0.0)
        moment.calm(state.fault)
        return
    state.trouble = min(state.trouble + moment.weight, EVIDENCE)
    if state.trouble >= EVIDENCE:
        place = Place(moment.window.sensor, axis)
        state.fault = moment.raise_plain(
            state.fault, "sensor", place, 1, f"sensor fault: {problem}"
        )


def weigh_zone(
    moment: Moment, state: SensorState, mm_per_s: float, axis: str, steady: bool
) -> None:
    motor, sensor = moment.motor, moment.window.sensor
    episode = motor.state.severity
    level = zone(mm_per_s, motor.settings.machine_class)
    live = episode is not None and not episode.alert.cleared
    if level < ALARM_ZONE:
        state.zone_evidence = 0.0
        well_below = zone(mm_per_s * HYSTERESIS, motor.settings.machine_class) < ALARM_ZONE
        if episode and well_below and episode.alert.places[0].sensor == sensor:
            moment.calm(episode)
    elif episode and live and level <= episode.level:
        state.zone_evidence, episode.calm = 0.0, 0
    else:
        # A motor that has never been seen out of alarm gets no benefit of the doubt.
        evidence = ZONE_EVIDENCE if state.zone_evidence is None else state.zone_evidence
        state.zone_evidence = evidence + moment.weight * (1 if steady else 0.2)
        if state.zone_evidence >= ZONE_EVIDENCE:
            detail = f"{mm_per_s:.1f} mm/s is in ISO 20816-3 zone {ZONES[level]}"
            place = Place(sensor, axis)
            motor.state.severity = moment.raise_plain(episode, "severity", place, level, detail)
            state.zone_evidence = 0.0
