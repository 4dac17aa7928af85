"""From shots to prototypes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from ...embedding.shot import Shot
from ...signals import Array
from ...signals.arrays import mean_of_known
from ...signals.block import digest
from ..decisions.records import Metric, Prototype, Setup
from .similarity import distance, signatures

# Reach is this many times the shots' own scatter, but never much more than that scatter.
REACH_TIMES, REACH_PLUS = 3.0, 0.08
MIN_REACH, MAX_REACH = 0.025, 0.45
ONE_SHOT_SCATTER = 0.03
OTHER_APPEARANCE = 0.5


def group_shots(shots: Sequence[Shot], vectors: Array, metric: Metric) -> list[list[int]]:
    """Group shots that one prototype can stand for, leaving out strays such as a knock."""
    places = defaultdict(list)
    for row, shot in enumerate(shots):
        places[shot.window.motor, shot.window.sensor, shot.channel].append(row)
    groups = []
    for rows in places.values():
        labels = np.zeros(1, int)
        if len(rows) > 1:
            apart = distance(vectors[rows, None], vectors[rows], metric).clip(0)
            pairs = squareform(np.minimum(apart, apart.T), checks=False)
            labels = fcluster(linkage(pairs, "average"), OTHER_APPEARANCE, "distance")
        sizes = np.bincount(labels)
        for label in np.flatnonzero(sizes >= min(2, int(sizes.max()))):
            groups.append([rows[i] for i in np.flatnonzero(labels == label)])
    return groups


def fit_prototype(
    fault: str, shots: Sequence[Shot], vectors: Array, setup: Setup, weights: Array | None = None
) -> Prototype:
    weights = np.ones(vectors.shape[1], np.float32) if weights is None else weights
    centre = mean_of_known(vectors, 0)
    scatter = ONE_SHOT_SCATTER
    if len(shots) > 1:
        others = (len(shots) * centre - vectors) / (len(shots) - 1)
        scatter = float(distance(vectors, others, setup.metric).mean())
    reach = np.clip(min(REACH_TIMES * scatter, scatter + REACH_PLUS), MIN_REACH, MAX_REACH)
    deviation = mean_of_known(np.array([shot.deviation for shot in shots]), 0)
    ids, schema = tuple(shot.id for shot in shots), shots[0].schema
    return Prototype(
        id=digest(fault + "".join(ids)),
        fault=fault,
        space=setup.space,
        vector=centre,
        weights=weights,
        reach=float(reach),
        signature=signatures(deviation[None], schema)[0],
        background=mean_of_known(np.array([shot.healthy[schema.bands] for shot in shots]), 0),
        shaft_hz=float(np.median([shot.shaft_hz for shot in shots])),
        shots=ids,
        motors=tuple(shot.window.motor for shot in shots),
        kind=schema.name,
        causes=np.mean([shot.causes for shot in shots], 0),
    )
