"""Finding the frequencies whose harmonics stand highest."""

from functools import reduce

import numpy as np

from ...signals import Array
from .spectra import Spectra

_FINE = np.linspace(-0.8, 0.8, 9)  # in points


def comb_heights(heights: Array, harmonics: int, points: int) -> Array:
    """For each of the first points, the mean height of its harmonics, give or take half a point."""
    points = min(points, heights.shape[1])
    padded = np.zeros((len(heights), harmonics * (points + 1)), np.float32)
    shared = min(heights.shape[1], harmonics * points)
    padded[:, harmonics : harmonics + shared] = heights[:, :shared]
    total = np.zeros((len(heights), points), np.float32)
    for k in range(1, harmonics + 1):
        firsts = range(harmonics - k // 2, harmonics + k // 2 + 1)
        total += reduce(np.maximum, (padded[:, first::k][:, :points] for first in firsts))
    return total / harmonics


def strongest(spectra: Spectra, combs: Array, low: Array, high: Array, count: int) -> Array:
    """The frequencies of the highest peaks of each row's combs, between its `low` and `high`.

    Where there are too few peaks, the highest is repeated.
    """
    hz = np.arange(combs.shape[1], dtype=np.float32) * spectra.step_hz
    half = spectra.step_hz / 2
    inside = np.where((hz >= low[:, None] - half) & (hz <= high[:, None] + half), combs + 1, 0)
    peaks = inside.copy()
    peaks[:, 1:] *= inside[:, 1:] > inside[:, :-1]
    peaks[:, :-1] *= inside[:, :-1] >= inside[:, 1:]
    rows, found = np.arange(len(combs)), np.empty((len(combs), count))
    for place in range(count):
        best = peaks.argmax(1)
        found[:, place] = np.where(peaks[rows, best] > 0, hz[best], found[:, 0] if place else low)
        peaks[rows, best] = 0
    return found


def refined(spectra: Spectra, heights: Array, hz: Array, harmonics: int) -> Array:
    """Each of `hz` (rows, n), moved by up to a point to where its harmonics are highest."""
    tried = np.maximum(hz[..., None] + _FINE * spectra.step_hz, spectra.step_hz)
    teeth = spectra.at(heights, tried[..., None] * np.arange(1, harmonics + 1))
    combs = teeth.mean(-1)
    weights = np.exp(combs - combs.max(-1, keepdims=True))
    return (tried * weights).sum(-1) / weights.sum(-1)


def fitted(spectra: Spectra, heights: Array, hz: Array, harmonics: int) -> Array:
    """Each of `hz`, moved to fit the peaks of its harmonics by least squares."""
    numbers = np.arange(1, harmonics + 1)
    off, height = spectra.off_peak(heights, hz[..., None] * numbers)
    weights = height**3 + 1  # a peak in the noise says little
    return hz + spectra.step_hz * (weights * off) @ numbers / (weights @ numbers**2)


def misfits(spectra: Spectra, heights: Array, hz: Array) -> Array:
    """How far the peaks are from `hz`, counting for less as they sink into the noise."""
    off, height = spectra.off_peak(heights, hz)
    return off * (height / 15).clip(max=1)


def off_multiple(hz: Array, of: Array | float, seconds: float) -> Array:
    """How surely a frequency is no multiple of another: 0 on one, and 1 from three bins away, or if
    the other is not known."""
    apart = np.abs(hz - of * np.maximum(np.rint(hz / of), 1))
    return np.fmin(np.sqrt(apart * seconds / 3), 1)


def side_by_side(*features: Array | float, shape: tuple[int, ...]) -> Array:
    """Features of that shape, or with one more axis, or that broadcast to it, as one table."""
    columns = [f if f.ndim > len(shape) else f[..., None] for f in map(np.asarray, features)]
    table, end = np.empty((*shape, sum(c.shape[-1] for c in columns)), np.float32), 0
    for column in columns:
        table[..., end : (end := end + column.shape[-1])] = column
    return table
