"""Putting a name to a deviation. A wrong name is worse than none."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...embedding.shot import Shot, rows_by_kind
from ...signals import Array
from ...signals.machine.causes import CAUSES, causes_named
from ..decisions.knowledge import Knowledge
from ..decisions.records import Fault, Metric, Prototype
from .similarity import OTHER_TONES, Appearances, distance, leading_causes

SHORTLIST = 16
SUGGESTIONS = 3
# Away from where it was taught, a fault must be this alike, and this far ahead of so many rivals.
CLEAR_DISTANCE, CLEAR_LEAD, CLEAR_RIVALS = 0.42, 0.08, 2
# Light and heavy damage share their tones, so on a like machine the spectrum must agree by this
# lead. The further apart the machines are, the less say it has.
TONES_LEAD, TONES_LEAD_DB = 0.28, (4.0, 8.0)
CAUSE_WEIGHT = 0.2  # how much nearer the same cause is than another, away from where it was taught

Embed = Callable[[Sequence[Shot]], Array]


class Match(NamedTuple):
    """What a shot is called."""

    fault: str | None  # None is novel
    suggestions: list[str]  # the likeliest first


class _Listed(NamedTuple):
    """One prototype on a shot's shortlist."""

    rank: float
    apart: float
    row: int
    in_reach: bool
    elsewhere: bool
    tones: float  # this and `causes` are at least 0 if they match, and NaN if they cannot say
    tones_lead: float
    causes: float
    spoken: bool  # its fault's name speaks of the shot's cause


class Recogniser:
    """Built whole from one version of the faults, and replaced whole when they change."""

    def __init__(self, knowledge: Knowledge, metric: Metric, gpu: int | None = None) -> None:
        self._sources = knowledge.table(Prototype), knowledge.table(Fault)
        by_kind = defaultdict(list)
        # By id, so that a tie falls the same way after an undo has reordered the table.
        for _, prototype in sorted(knowledge.table(Prototype).items()):
            by_kind[prototype.kind].append(prototype)
        self._searches = {
            kind: _Search(knowledge, prototypes, metric, gpu)
            for kind, prototypes in by_kind.items()
        }
        self.device = max((search.device for search in self._searches.values()), default="cpu")

    def is_current(self, knowledge: Knowledge) -> bool:
        prototypes, faults = self._sources
        return knowledge.table(Prototype) is prototypes and knowledge.table(Fault) is faults

    def match(self, shots: Sequence[Shot], embed: Embed) -> list[Match]:
        matches: dict[int, Match] = {}
        for kind, rows in rows_by_kind(shots).items():
            if search := self._searches.get(kind):
                some = [shots[row] for row in rows]
                matches.update(zip(rows, search.match(some, embed(some)), strict=True))
        return [matches.get(row) or Match(None, []) for row in range(len(shots))]


class _Search:
    """The prototypes of one kind of signal."""

    def __init__(
        self, knowledge: Knowledge, prototypes: list[Prototype], metric: Metric, gpu: int | None
    ) -> None:
        from .index import VectorIndex  # FAISS is slow to import, and needless with no faults

        self._metric = metric
        self._faults = [knowledge.fault(p.fault).id for p in prototypes]
        self._fault_count = len(set(self._faults))
        spoken = {
            f: np.isin(CAUSES, [*causes_named(knowledge.fault(f).name)]) for f in set(self._faults)
        }
        self._spoken_of = np.array([spoken[fault] for fault in self._faults])
        self._known = Appearances.of_prototypes(prototypes)
        self._weighted = self._known.vector * np.array([p.weights for p in prototypes])
        self._reach = np.array([p.reach for p in prototypes])
        self._by_vector = VectorIndex(self._weighted, metric, gpu)
        self._by_signature = VectorIndex(self._known.travelling, "cosine", gpu)
        self.device = self._by_vector.device

    def match(self, shots: Sequence[Shot], vectors: Array) -> list[Match]:
        seen = Appearances.of_shots(shots, vectors)
        rows = np.hstack(
            [
                self._by_vector.nearest(vectors, SHORTLIST),
                self._by_signature.nearest(seen.travelling, SHORTLIST // 4),
            ]
        )
        asked, listed = seen[:, None], self._known[rows]
        apart = distance(asked.vector, self._weighted[rows], self._metric)
        in_reach = distance(asked.vector, listed.vector, self._metric) <= self._reach[rows]
        machines_apart = asked.machines_apart(listed)
        elsewhere = asked.elsewhere(listed, machines_apart)
        rank = apart + elsewhere * CAUSE_WEIGHT * asked.causes_apart(listed)
        tones_lead = np.interp(machines_apart, TONES_LEAD_DB, (TONES_LEAD, 0))
        tones = np.where(elsewhere, asked.tones_match(listed), np.nan)
        causes = np.where(elsewhere, asked.causes_match(listed, self._spoken_of[rows]), np.nan)
        spoken = (leading_causes(asked.causes) * self._spoken_of[rows]).any(-1)
        columns = rank, apart, rows, in_reach, elsewhere, tones, tones_lead, causes, spoken
        return [
            self._decide(sorted(map(_Listed._make, zip(*shortlist, strict=True))))
            for shortlist in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _decide(self, shortlist: list[_Listed]) -> Match:
        """The shortlist is nearest first. Only its first fault can be named."""
        first, faults = shortlist[0], [self._faults[listed.row] for listed in shortlist]
        own = [x for x, fault in zip(shortlist, faults, strict=True) if fault == faults[0]]
        others = [x for x, fault in zip(shortlist, faults, strict=True) if fault != faults[0]]
        lead = min((listed.apart for listed in others), default=np.inf) - first.apart
        named = any(listed.in_reach for listed in own)
        if first.elsewhere:
            stands_out = self._fault_count > CLEAR_RIVALS and first.apart <= CLEAR_DISTANCE
            named = (named or stands_out) and lead >= CLEAR_LEAD and not first.tones < -OTHER_TONES
        if lead >= first.tones_lead:
            named |= any(x.tones >= 0 for x in own) and not any(x.tones >= 0 for x in others)
        only_one_so_named = first.spoken and not any(listed.spoken for listed in others)
        if only_one_so_named or not first.tones_lead or lead >= first.tones_lead:
            named |= any(x.causes >= 0 for x in own) and not any(x.causes >= 0 for x in others)
        ranked = list(dict.fromkeys(faults))[:SUGGESTIONS]
        return Match(ranked[0] if named and not first.causes < 0 else None, ranked)
