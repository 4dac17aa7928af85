"""Putting a name to a deviation. A wrong name is worse than none."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..embedding.shot import Shot
from ..signals import Array
from .index import VectorIndex
from .knowledge import Knowledge
from .likeness import Looks, unlikeness
from .records import Fault, Metric, Prototype

SHORTLIST = 16
SUGGESTIONS = 3
# Away from where it was taught, a fault must be this alike, and this far ahead of so many rivals.
CLEAR_UNLIKENESS, CLEAR_LEAD, CLEAR_RIVALS = 0.38, 0.1, 2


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
        self._weights = np.array([p.weights for p in self.prototypes])
        self._reach = np.array([p.reach for p in self.prototypes])
        self._by_vector = VectorIndex(self._looks.vector * self._weights, metric, gpu)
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
        apart = unlikeness(asked.vector, listed.vector, self._weights[rows], self._metric)
        elsewhere = asked.elsewhere(listed)
        columns = (apart, rows, apart <= self._reach[rows], elsewhere, asked.same_tones(listed))
        return [
            self._decide(sorted(zip(*shortlist, strict=True)))
            for shortlist in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _decide(self, shortlist: list[tuple[float, int, bool, bool, bool]]) -> Match:
        nearest: dict[str, float] = {}
        reached, by_tones = [], {}
        for apart, row, in_reach, elsewhere, same_tones in shortlist:
            fault = self._faults[row]
            nearest.setdefault(fault, apart)
            if in_reach:
                reached.append(fault)
            if elsewhere and same_tones:
                by_tones[fault] = None
        ranked = list(nearest)
        best, runner_up = [*nearest.values(), shortlist[-1][0]][:2]
        _, _, _, best_is_elsewhere, _ = shortlist[0]
        name = None
        if ranked[0] in reached:
            name = ranked[0]
        elif len(by_tones) == 1:
            (name,) = by_tones
        elif (
            best_is_elsewhere
            and self._fault_count > CLEAR_RIVALS
            and best <= CLEAR_UNLIKENESS
            and runner_up - best >= CLEAR_LEAD
        ):
            name = ranked[0]
        order = [name] if name else list(by_tones)
        return Match(name, list(dict.fromkeys(order + ranked))[:SUGGESTIONS])
