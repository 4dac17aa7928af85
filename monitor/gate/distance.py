"""How far a window stands over a healthy prototype. Only what is louder counts."""

import numpy as np

from ...embedding.features import Schema
from ...signals import Array

SLIP_DROP_DB = 3.0


def widened(features: Array, schema: Schema, drop: float = SLIP_DROP_DB) -> Array:
    """Let each peak spill into its neighbours, since tones move as the speed does."""
    lowered = features - drop
    wide = features.copy()
    for view in (schema.bands, schema.envelope):
        left, right = slice(view.start, max(view.stop - 1, 0)), slice(view.start + 1, view.stop)
        np.fmax(wide[:, left], lowered[:, right], out=wide[:, left])
        np.fmax(wide[:, right], lowered[:, left], out=wide[:, right])
    return np.maximum(wide, features)  # what was unknown stays so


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
