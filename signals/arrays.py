"""Arrays, in which NaN marks what is not known."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


def mean_of_known(values: Array, axis: int) -> Array:
    """Like np.nanmean, which warns where nothing is known."""
    known = np.isfinite(values)
    count = known.sum(axis, dtype=np.float32)
    return np.where(known, values, 0).sum(axis) / np.where(count, count, np.nan)
