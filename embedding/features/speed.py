"""Shaft speed by ear: a comb is how far one speed's harmonics stand above the noise, in dB."""

import numpy as np

from ...signals import Array

SPEEDS = np.geomspace(6, 110, 192).astype(np.float32)  # those listened for, in Hz
_STEP = float(np.log(SPEEDS[1] / SPEEDS[0]))


def comb_near(combs: Array, hz: Array, steps: int = 2) -> tuple[Array, Array]:
    """The strongest comb within a few percent of each of `hz` (rows, n), and its speed."""
    with np.errstate(divide="ignore"):
        middle = np.nan_to_num(np.log(hz / SPEEDS[0]) / _STEP, nan=-99, neginf=-99).round()
    places = middle.astype(int)[..., None] + np.arange(-steps, steps + 1)
    inside = places.clip(0, len(SPEEDS) - 1)
    strengths = combs[np.arange(len(combs))[:, None, None], inside] * (places == inside)
    best = strengths.argmax(-1)[..., None]
    return strengths.max(-1), SPEEDS[np.take_along_axis(inside, best, -1)[..., 0]]


def pitch(combs: Array) -> tuple[Array, Array]:
    """The strongest comb in each row, and its speed."""
    best = combs.argmax(1)
    return combs[np.arange(len(combs)), best], SPEEDS[best]
