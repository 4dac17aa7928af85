"""Adding up one channel's windows, for and against an alert."""

import numpy as np
from msgspec.structs import replace

from ...registry.decisions.alerts import MAX_SHOTS
from ..gate.judging import Judgement
from .records import Evidence, RecentShots


def evidence_after(
    evidence: Evidence | None, judgement: Judgement, pressure: float, weight: float
) -> Evidence | None:
    """`pressure` is above 1 for a window that speaks for an alert. None once nothing does."""
    if pressure > 1:
        return with_window(evidence, judgement, weight * min(pressure - 0.5, 1))
    left = evidence.weight - weight * min(0.25 + 3 * (1 - pressure), 1) if evidence else 0
    return replace(evidence, weight=left) if evidence and left > 0 else None


def with_window(evidence: Evidence | None, judgement: Judgement, weight: float) -> Evidence:
    shot, fault = judgement.shot(keep=True), judgement.match and judgement.match.fault
    old = evidence or Evidence(shot.deviation, judgement.excess, shot.score)
    share = max(1 / (old.windows + 1), 0.2)
    mean = old.deviation + np.float32(share) * (shot.deviation - old.deviation)
    return Evidence(
        deviation=np.where(np.isnan(mean), shot.deviation, mean),
        excess=old.excess + np.float32(share) * (judgement.excess - old.excess),
        score=old.score + share * (shot.score - old.score),
        weight=old.weight + weight,
        windows=old.windows + 1,
        votes=old.votes | {fault: old.votes.get(fault, 0) + 1} if fault else old.votes,
        recent=RecentShots([*old.recent.shots[1 - MAX_SHOTS // 2 :], shot]),
    )


def agreed_fault(evidence: Evidence) -> str | None:
    """The one that at least half of the windows were named as."""
    fault = max(evidence.votes, key=evidence.votes.__getitem__, default=None)
    return fault if fault and 2 * evidence.votes[fault] >= evidence.windows else None
