"""Turning shots into knowledge, inside a draft entry."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...embedding.shot import Shot, rows_by_kind
from ...signals import Array
from ...signals.arrays import mean_of_known
from ...signals.block import digest
from ..decisions.knowledge import Knowledge
from ..decisions.log import Draft
from ..decisions.records import NORMAL, NOVEL, Fault, Normal, Prototype, Setup
from ..errors import Refused
from ..storage.codec import decode, encode
from ..storage.store import Store
from .prototypes import fit_prototype, group_shots
from .recognition import Recogniser
from .similarity import Appearances, distance
from .sme import fit_weights

if TYPE_CHECKING:
    from ...embedding.encoders.encoder import Encoder

MAX_SHOTS_TAUGHT = 240
MAX_SHOTS_A_PROTOTYPE = 24
MAX_PROTOTYPES_A_FAULT = 500
MAX_NORMALS_A_MOTOR = 1000
SME_RIVALS = 16


class Teacher:
    """Fits prototypes with one encoder, and says what shots would be called."""

    def __init__(self, store: Store, encoder: "Encoder", setup: Setup) -> None:
        self._store, self._encoder = store, encoder
        self._setup, self._metric = setup, setup.metric

    def opinion(self, knowledge: Knowledge, shots: Sequence[Shot]) -> str:
        """What most of these shots would be called today: NORMAL, NOVEL or a fault's id."""
        flagged = _flagged(shots)
        if not flagged:
            return NORMAL
        matches = Recogniser(knowledge, self._metric).match(flagged, self._encoder.embed)
        return Counter(match.fault or NOVEL for match in matches).most_common(1)[0][0]

    def teach(self, draft: Draft, fault: Fault, shots: Sequence[Shot]) -> None:
        shots = _flagged(shots) or list(shots)
        for rows in rows_by_kind(shots).values():
            self._teach_one_kind(draft, fault, [shots[row] for row in rows])
        if len(draft.knowledge.prototypes_by_fault[fault.id]) > MAX_PROTOTYPES_A_FAULT:
            raise Refused(
                f"{fault.name!r} already has {MAX_PROTOTYPES_A_FAULT} appearances: "
                "remove some of its shots, or teach this under another name"
            )

    def add(self, draft: Draft, fault_id: str, shots: Sequence[Shot]) -> None:
        """Fit one prototype, and keep its shots so that it can be fitted again."""
        vectors = self._encoder.embed(shots)
        weights = None
        if self._metric == "cosine":
            weights = fit_weights(
                vectors, _rivals(draft.knowledge, fault_id, shots[0].kind, vectors)
            )
        draft.put(fit_prototype(fault_id, shots, vectors, self._setup, weights))
        draft.writes.put.update({f"shot/{shot.id}": encode(shot) for shot in shots})

    def shots_of(self, prototype: Prototype, draft: Draft) -> list[Shot]:
        keys = [f"shot/{shot_id}" for shot_id in prototype.shots]
        found = zip(map(draft.writes.put.get, keys), self._store.get(keys), strict=True)
        return [decode(data, Shot) for new, old in found if (data := new or old)]

    def _teach_one_kind(self, draft: Draft, fault: Fault, shots: Sequence[Shot]) -> None:
        vectors = self._encoder.embed(shots)
        for rows in group_shots(shots, vectors, self._metric):
            group = [shots[row] for row in rows]
            fresh = fit_prototype(fault.id, group, vectors[rows], self._setup)
            if twin := self._twin(draft.knowledge.prototypes_by_fault[fault.id], fresh):
                draft.drop(twin)
                group = self.shots_of(twin, draft) + group
            self.add(draft, fault.id, evenly(list({s.id: s for s in group}.values())))

    def _twin(self, prototypes: list[Prototype], fresh: Prototype) -> Prototype | None:
        """The appearance that these shots repeat, if there is one."""
        prototypes = [prototype for prototype in prototypes if prototype.kind == fresh.kind]
        if not prototypes:
            return None
        known, new = Appearances.of_prototypes(prototypes), Appearances.of_prototypes([fresh])
        apart = distance(new.vector, known.vector, self._metric)
        row = int(np.where(new.elsewhere(known), np.inf, apart).argmin())
        repeats = apart[row] <= prototypes[row].reach / 2 and not new.elsewhere(known[row])
        return prototypes[row] if repeats else None


def mark_normal(draft: Draft, shots: Sequence[Shot]) -> None:
    """Add the operating point that these shots show to each of their channels' baselines."""
    places = defaultdict(list)
    for shot in shots:
        if shot.score > 1:
            tenths = np.nan_to_num(np.log(shot.shaft_hz) * 10).round()
            places[shot.window.motor, shot.window.sensor, shot.channel, tenths].append(shot)
    for (motor, sensor, channel, _), group in places.items():
        features = mean_of_known(np.array([shot.healthy + shot.deviation for shot in group]), 0)
        shaft_hz, level = np.median([(shot.shaft_hz, shot.level) for shot in group], 0).tolist()
        normal_id = digest(f"{draft.version}{group[0].id}")
        draft.put(Normal(normal_id, motor, sensor, channel, features, shaft_hz, level))
    for motor in {motor for motor, *_ in places}:
        if len(draft.knowledge.normals_by_motor[motor]) > MAX_NORMALS_A_MOTOR:
            raise Refused(
                f"{motor} already has {MAX_NORMALS_A_MOTOR} conditions that were called normal: "
                "have it learn again"
            )


def evenly(shots: Sequence[Shot], most: int = MAX_SHOTS_A_PROTOTYPE) -> list[Shot]:
    rows = np.linspace(0, len(shots) - 1, min(most, len(shots))).round().astype(int)
    return [shots[row] for row in rows]


def _flagged(shots: Sequence[Shot]) -> list[Shot]:
    """The shots that show a condition; none if too few windows do for it to be more than noise."""
    flagged = [shot for shot in shots if shot.score > 1]
    windows = {shot.window.stamp for shot in shots}
    return flagged if 4 * len({shot.window.stamp for shot in flagged}) >= len(windows) else []


def _rivals(knowledge: Knowledge, fault_id: str, kind: str, vectors: Array) -> Array:
    own = knowledge.fault(fault_id).id
    others = [
        prototype.vector * prototype.weights
        for fault, prototypes in knowledge.prototypes_by_fault.items()
        if fault != own
        for prototype in prototypes
        if prototype.kind == kind
    ]
    rivals = np.array(others, np.float32).reshape(-1, vectors.shape[1])
    apart = distance(mean_of_known(vectors, 0), rivals, "cosine")
    return rivals[np.argsort(apart)[:SME_RIVALS]]
