from fractions import Fraction

import numpy as np

from .arrays import Array


def resample(samples: Array, rate: float, to: float) -> Array:
    """Along the last axis, with an anti-alias filter."""
    ratio = Fraction(to / rate).limit_denominator(1000)
    if ratio != 1:
        from scipy.signal import resample_poly  # takes half a second to import

        samples = resample_poly(
            samples, ratio.numerator, ratio.denominator, axis=-1, padtype="mean"
        )
    return samples.astype(np.float32)
