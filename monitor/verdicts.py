"""One verdict from the judgements of a window's channels: the worst one speaks."""

from ..registry.knowledge import Knowledge
from . import severity
from .judging import Judgement
from .results import State, Verdict
from .roster import Turn

_WORST_LAST: tuple[State, ...] = ("stopped", "learning", "normal", "sensor_fault", "novel", "known")


def verdict_on(
    turn: Turn, judgements: list[Judgement], knowledge: Knowledge, encoder: str
) -> Verdict:
    window, settings = turn.window, turn.motor.settings
    worst = judgements[0]
    if len(judgements) > 1:
        worst = max(judgements, key=lambda j: (_WORST_LAST.index(_state(j)), j.score or 0))
    match, score = worst.match, worst.score
    verdict = Verdict(
        id=window.id,
        motor=window.motor,
        sensor=window.sensor,
        time=window.start,
        sequence=window.sequence,
        state=_state(worst),
        label=knowledge.name_of(match.fault) if match else None,
        nearest=knowledge.name_of(match.suggestions[0]) if match and match.suggestions else None,
        score=score and round(score, 3),
        registry=knowledge.version,
        encoder=encoder,
        axis=window.axis(worst.channel.number),
    )
    assumed = turn.block.unit or settings.unit
    for judgement in judgements:
        if judgement.problem:
            verdict.problem = judgement.problem
        elif mm_per_s := severity.velocity(
            judgement.rms, judgement.integrated_rms, window.unit, assumed
        ):
            verdict.velocity = max(round(mm_per_s, 2), verdict.velocity or 0.0)
    if settings.machine_class and verdict.velocity is not None:
        verdict.zone = severity.ZONES[severity.zone(verdict.velocity, settings.machine_class)]
    return verdict


def _state(judgement: Judgement) -> State:
    if judgement.match:
        return "known" if judgement.match.fault else "novel"
    if judgement.score is not None:
        return "normal"
    return "sensor_fault" if judgement.problem else "stopped" if judgement.stopped else "learning"
