"""How far a window is from what was expected. Each group of features has a score of its own, so
that a fault in one cannot hide another. Above 1 is outside the gate."""

from functools import cache

import numpy as np

from ...embedding.features import Schema
from ...signals import Array
from ..tuning import TUNING

# The last is of the whole spectrum getting quieter. The others count only what is louder.
GROUPS = ("low bands", "high bands", "shaft orders", "bearing tones", "quantities", "fall")


def unexplained(rises: Array, directions: Array, leeway: Array) -> Array:
    """What is left of each rise, in spreads, once ordinary movement such as load is allowed for.

    That allowance can excuse a rise, but never make one.
    """
    rises = np.where(np.isnan(rises), 0, rises)
    along = (directions @ rises[..., None])[..., 0].clip(-leeway, leeway)
    left = rises - (along[..., None, :] @ directions)[..., 0, :]
    return np.maximum(np.minimum(left, rises), 0)


def size(excess: Array, known: Array | int) -> Array:
    """The fourth-power mean, so that one new tone counts as well as a broad rise."""
    squares = excess * excess
    return np.sqrt(np.sqrt(np.vecdot(squares, squares) / np.maximum(known, 1)))


def group_limits(schema: Schema, known: Array, threshold: Array) -> Array:
    """The sum of fourth powers at which each group leaves the gate: what all of its features
    come to in health, and one that stands out."""
    counts = known.astype(np.float32) @ _membership(schema)
    return (counts + TUNING.single_feature**4) * threshold[..., None] ** 4


def group_scores(schema: Schema, excess: Array, limits: Array) -> Array:
    squares = excess * excess
    return np.sqrt(np.sqrt((squares * squares) @ _membership(schema) / limits))


@cache
def _membership(schema: Schema) -> Array:
    groups = np.zeros(schema.size, int)
    groups[schema.bands] = schema.band_hz > TUNING.ambient_hz
    groups[schema.orders], groups[schema.envelope], groups[schema.others] = 2, 3, 4
    return np.eye(len(GROUPS) - 1, dtype=np.float32)[groups]
