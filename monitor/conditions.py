"""From windows outside the gate to one alert a motor, which escalates only on news."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..embedding.shot import Shot
from ..registry.alerts import MAX_SHOTS, Place
from ..registry.records import Prototype
from .alerting import EVIDENCE, Moment
from .explain import explain
from .judging import Judgement
from .state import Episode, Suspicion

UNSTEADY_DISCOUNT = 3.0  # while speed is changing, a window must be this much further out
BAR_A_POINT = 0.18
CALM_SCORE = 0.9
# To be news, what has risen since the last interruption must score this much, and a share of what
# was reported then. The share grows with each escalation, to the whole.
NEWS = 1.3
NEWS_SHARES = (0.75, 0.85, 1.0)
WORSE_ELSEWHERE = 1.5
NAMING_STREAK = 5
SAME_SPEED = 0.1

Look = Callable[[Sequence[Shot]], Prototype]


def weigh(moment: Moment, judgement: Judgement, steady: bool, look: Look) -> None:
    """Count one channel's window for or against an alert."""
    channel, score = judgement.channel, judgement.score or 0.0
    state, episode = channel.state, moment.motor.state.condition
    live = episode if episode and not episode.alert.cleared else None
    pressure = score / _bar(judgement) if score > 1 else score
    if live and channel.place in live.reported:
        if score > 1:
            live.calm = 0
            level = 1 if live.outcome == "normal" else live.level
            share = NEWS_SHARES[min(live.alert.revision, len(NEWS_SHARES)) - 1]
            pressure = judgement.beyond(live.reported[channel.place]) / max(
                NEWS, _bar(judgement), share * level
            )
            _follow_name(moment, live, judgement, look)
            if pressure <= 1 and steady and not live.outcome and live.alert.shots < MAX_SHOTS:
                live.alert.keep([judgement.shot()], moment.writes)
                live.alert.write(moment.writes, to_inbox=False)
        elif score < CALM_SCORE and _same_speed(live, judgement):
            # Only where it showed: a fault may hide at another speed, and has not gone.
            moment.calm(live, share=1 / len(live.reported))
    if not steady:
        pressure /= UNSTEADY_DISCOUNT

    if pressure > 1:
        suspicion = _suspect(judgement)
        suspicion.evidence += moment.weight * min(pressure - 0.5, 1)
        if suspicion.evidence >= EVIDENCE:
            _raise(moment, judgement, suspicion, look)
            state.suspicion, channel.shots = None, []
    elif state.suspicion:
        state.suspicion.evidence -= moment.weight * min(0.25 + 3 * (1 - pressure), 1)
        if state.suspicion.evidence <= 0:
            state.suspicion, channel.shots = None, []


def _bar(judgement: Judgement) -> float:
    """The more operating points a motor has shown, the likelier that a near miss is one more.

    At a strange speed, the gate has allowed for that already.
    """
    baseline = judgement.channel.baseline
    points = len(baseline.prototypes) if baseline else 0
    return 1 + BAR_A_POINT * min(max(points - 2, 0), 4) * (1 - judgement.strangeness**2)


def _suspect(judgement: Judgement) -> Suspicion:
    channel, shot = judgement.channel, judgement.shot(keep=True)
    channel.shots = [*channel.shots[1 - MAX_SHOTS // 2 :], shot]
    suspicion = channel.state.suspicion or _suspicion_of(judgement, shot)
    channel.state.suspicion = suspicion
    suspicion.windows += 1
    share = max(1 / suspicion.windows, 0.2)
    mean = suspicion.deviation + np.float32(share) * (shot.deviation - suspicion.deviation)
    suspicion.deviation = np.where(np.isnan(mean), shot.deviation, mean)
    suspicion.excess = suspicion.excess + np.float32(share) * (judgement.excess - suspicion.excess)
    suspicion.score += share * (shot.score - suspicion.score)
    if judgement.match and (fault := judgement.match.fault):
        suspicion.votes[fault] = suspicion.votes.get(fault, 0) + 1
    return suspicion


def _suspicion_of(judgement: Judgement, shot: Shot) -> Suspicion:
    return Suspicion(shot.deviation, judgement.excess.copy(), shot.score)


def _raise(moment: Moment, judgement: Judgement, suspicion: Suspicion, look: Look) -> None:
    channel, episode = judgement.channel, moment.motor.state.condition
    place = Place(moment.window.sensor, moment.window.axis(channel.number))
    fault = max(suspicion.votes, key=suspicion.votes.__getitem__, default=None)
    if fault and not (
        2 * suspicion.votes[fault] >= suspicion.windows and moment.knowledge.name_of(fault)
    ):
        fault = None
    if episode and not _is_news(moment, episode, judgement, suspicion):
        if channel.place not in episode.reported:  # the same trouble, heard somewhere else
            episode.reported[channel.place] = suspicion.deviation
            if not episode.outcome:
                episode.alert.keep(channel.shots, moment.writes)
        places = list(dict.fromkeys([*episode.alert.places, place]))
        moment.announce(episode, "returned" if episode.alert.cleared else "updated", places=places)
        return
    _interrupt(moment, judgement, suspicion, channel.shots, fault, look)


def _is_news(moment: Moment, episode: Episode, judgement: Judgement, suspicion: Suspicion) -> bool:
    reported = episode.reported.get(judgement.channel.place)
    if episode.alert.cleared:
        return bool(episode.outcome) or reported is None or judgement.beyond(reported) > NEWS
    if reported is not None:
        return True
    sensors = {place.sensor for place in episode.alert.places}
    if episode.outcome == "normal" or (episode.outcome and moment.window.sensor not in sensors):
        return True
    return suspicion.score >= WORSE_ELSEWHERE * episode.level


def _interrupt(
    moment: Moment,
    judgement: Judgement,
    suspicion: Suspicion,
    shots: list[Shot],
    fault: str | None,
    look: Look,
) -> None:
    """Escalate the motor's alert; or open one, if it has none that still awaits a person."""
    old, channel = moment.motor.state.condition, judgement.channel
    place = Place(moment.window.sensor, moment.window.axis(channel.number))
    live = old if old and not old.alert.cleared else None
    episode = live if live and not live.outcome else moment.begin("novel", place)
    if live and live.outcome != "normal":
        episode.reported, episode.faults = live.reported, live.faults
    before = episode.reported.get(channel.place, suspicion.deviation)
    episode.reported[channel.place] = np.fmax(before, suspicion.deviation)
    episode.level = max(episode.level, suspicion.score)
    episode.shaft_hz = judgement.shaft_hz if judgement.shaft_hz > 0 else None
    episode.faults += [fault] if fault else []
    alert = episode.alert
    alert.shots = 0
    alert.keep(shots, moment.writes)
    alert.keep_look(look(shots), moment.writes)
    moment.motor.state.condition = episode
    moment.announce(
        episode,
        "escalated" if episode is live else "opened",
        kind="known" if fault else "novel",
        fault=fault,
        places=list(dict.fromkeys([place, *alert.places])),
        score=round(suspicion.score, 2),
        suggestions=judgement.match.suggestions if judgement.match else [],
        findings=explain(suspicion.deviation, suspicion.excess),
    )


def _follow_name(moment: Moment, episode: Episode, judgement: Judgement, look: Look) -> None:
    """A novel alert takes a name that the fleet has learned since. Another name is news."""
    state, match = judgement.channel.state, judgement.match
    fault = match.fault if match else None
    state.named, state.streak = fault, state.streak + 1 if fault == state.named else 1
    if match is None or fault is None or state.streak != NAMING_STREAK:
        return
    name_of = moment.knowledge.name_of
    if name_of(fault) in map(name_of, episode.faults):
        return
    if episode.alert.kind == "novel" and not episode.outcome:
        episode.faults.append(fault)
        moment.announce(
            episode, "updated", kind="known", fault=fault, suggestions=match.suggestions
        )
    else:
        shot = judgement.shot(keep=True)
        _interrupt(moment, judgement, _suspicion_of(judgement, shot), [shot], fault, look)


def _same_speed(episode: Episode, judgement: Judgement) -> bool:
    return not (
        episode.shaft_hz and abs(math.log(judgement.shaft_hz / episode.shaft_hz)) > SAME_SPEED
    )
