"""Putting a name to a deviation. A wrong name is worse than none."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..embedding.shot import Shot
from ..signals import Array
from .index import VectorIndex
from .knowledge import Knowledge
from .likeness import OTHER_TONES, Looks, unlikeness
from .records import Fault, Metric, Prototype

SHORTLIST = 16
SUGGESTIONS = 3
# Away from where it was taught, a fault must be this alike, and this far ahead of so many rivals.
CLEAR_UNLIKENESS, CLEAR_LEAD, CLEAR_RIVALS = 0.42, 0.08, 2
# Light and heavy damage share their tones, so on a like machine the spectrum must agree by this
# lead. The further apart the machines are, the less say it has.
TONES_LEAD, TONES_LEAD_DB = 0.28, (4.0, 8.0)


class Match(NamedTuple):
    fault: str | None  # None is novel
    suggestions: list[str]  # the likeliest first


class Recogniser:
    """Built whole from one version of the faults, and replaced whole when they change."""

    def __init__(self, knowledge: Knowledge, metric: Metric, gpu: int | None = None) -> None:
        self._sources = knowledge.table(Prototype), knowledge.table(Fault)
        self._metric = metric
        self.prototypes = list(knowledge.table(Prototype).values())
        self.device = "cpu"
        if not self.prototypes:
            return
        self._faults = [knowledge.fault(p.fault).id for p in self.prototypes]
        self._fault_count = len(set(self._faults))
        self._looks = Looks.of_prototypes(self.prototypes)
        self._weighted = self._looks.vector * np.array([p.weights for p in self.prototypes])
        self._reach = np.array([p.reach for p in self.prototypes])
        self._by_vector = VectorIndex(self._weighted, metric, gpu)
        self._by_signature = VectorIndex(self._looks.signature, "cosine", gpu)
        self.device = self._by_vector.device

    def is_current(self, knowledge: Knowledge) -> bool:
        prototypes, faults = self._sources
        return knowledge.table(Prototype) is prototypes and knowledge.table(Fault) is faults

    def match(self, shots: Sequence[Shot], embed: Callable[[Sequence[Shot]], Array]) -> list[Match]:
        if not self.prototypes:
            return [Match(None, []) for _ in shots]
        vectors = embed(shots)
        looks = Looks.of_shots(shots, vectors)
        rows = np.hstack(
            [
                self._by_vector.nearest(vectors, SHORTLIST),
                self._by_signature.nearest(looks.signature, SHORTLIST // 4),
            ]
        )
        asked, listed = looks[:, None], self._looks[rows]
        apart = unlikeness(asked.vector, self._weighted[rows], self._metric)
        in_reach = unlikeness(asked.vector, listed.vector, self._metric) <= self._reach[rows]
        machines_apart = asked.machines_apart(listed)
        elsewhere = asked.elsewhere(listed, machines_apart)
        tones_lead = np.interp(machines_apart, TONES_LEAD_DB, (TONES_LEAD, 0))
        tones = np.where(elsewhere, asked.tones_match(listed), np.nan)
        columns = apart, rows, in_reach, elsewhere, tones, tones_lead
        return [
            self._decide(sorted(zip(*shortlist, strict=True)))
            for shortlist in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _decide(self, shortlist: list[tuple[float, int, bool, bool, float, float]]) -> Match:
        """The shortlist is nearest first. Only its first fault can be named."""
        nearest: dict[str, float] = {}
        in_reach = same_tones = tones_of_another = False
        best, first, _, elsewhere, first_tones, tones_lead = shortlist[0]
        for apart, row, reached, _, tones, _ in shortlist:
            fault = self._faults[row]
            nearest.setdefault(fault, apart)
            if fault == self._faults[first]:
                in_reach, same_tones = in_reach or reached, same_tones or tones >= 0
            else:
                tones_of_another = tones_of_another or tones >= 0
        lead = [*nearest.values(), np.inf][1] - best
        stands_out = self._fault_count > CLEAR_RIVALS and best <= CLEAR_UNLIKENESS
        named = in_reach
        if elsewhere:
            named = (in_reach or stands_out) and lead >= CLEAR_LEAD
            named = named and not first_tones < -OTHER_TONES
        named = named or (same_tones and not tones_of_another and lead >= tones_lead)
        ranked = list(nearest)[:SUGGESTIONS]
        return Match(ranked[0] if named else None, ranked)
