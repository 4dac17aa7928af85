"""Spectra at full resolution, as heights over their own floor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from ...signals import Array
from ..devices import CPU

USABLE, HIGHEST_HZ = 0.45, 16_000.0  # of the sample rate, and at any rate
BANDS = (0.06, 0.3, 0.6, 1)  # the edges of those whose envelopes are taken, as shares of that
MODULATION = 0.2  # the highest frequency of an envelope, likewise: less than any band is wide
WHITENING = 0.7  # so that neither a drive's tones nor the loudest resonance drowns impacts
FLOOR_STRIDES = (1, 3, 9, 27)  # sums of three, each of the last, make a running mean of 81 points
POINTS_A_BIN = 2
_DB = np.float32(10 / np.log(10))
_TINY = np.float32(1e-30)


@dataclass(eq=False)
class Spectra:
    """Of windows of one length and rate, a row each, at a point for every `step_hz`."""

    step_hz: float
    bandwidth_hz: float
    levels: Array  # of the signal itself, in dB, where a tone reads as its mean square
    lines: Array  # the same, in dB over its floor
    envelopes: Array  # (rows, bands, points), in dB over their floors

    @classmethod
    def of(cls, samples: Array, rate: float, whole: bool = False) -> "Spectra":
        """The signal's own spectrum goes as far as the envelopes', unless it is wanted `whole`."""
        frames = samples.shape[1]
        signal = samples.astype(np.float32)
        signal -= signal.mean(1, keepdims=True)
        gain = np.abs(signal).max(1, keepdims=True) + _TINY  # so that no unit overflows
        bins = int(min(USABLE * frames, HIGHEST_HZ * frames / rate))
        spectrum = fft.rfft(signal / gain)[:, :bins]
        kept = int(MODULATION * bins)
        levels = _decibels(spectrum if whole else spectrum[:, :kept])
        envelopes = _decibels(_envelope_spectra(spectrum, kept))
        return cls(
            step_hz=rate / frames / POINTS_A_BIN,
            bandwidth_hz=bins * rate / frames,
            levels=levels + 20 * np.log10(gain * np.float32(np.sqrt(3) / frames)),
            lines=_over_floor(levels),
            envelopes=_over_floor(envelopes),
        )

    @cached_property
    def envelope(self) -> Array:
        """Each point's greatest height in any band."""
        return self.envelopes.max(1)

    @property
    def seconds(self) -> float:
        return 1 / (POINTS_A_BIN * self.step_hz)

    def at(self, heights: Array, hz: Array) -> Array:
        """For each row of `heights`, its values at that row of `hz`; 0 beyond either end."""
        return _at_points(heights, np.rint(hz / self.step_hz).astype(int))

    def off_peak(self, heights: Array, hz: Array) -> tuple[Array, Array]:
        """How far above each of `hz` the peak there is, in points; and its height. It is the top of
        the parabola through three points, and so far finer than a bin."""
        nearest = np.rint(hz / self.step_hz).astype(int)
        before, here, after = (_at_points(heights, nearest + step) for step in (-1, 0, 1))
        top = (after - before) / (2 * np.maximum(2 * here - before - after, 1))
        return (nearest - hz / self.step_hz + top).clip(-2, 2), here


def _at_points(heights: Array, points: Array) -> Array:
    flat = points.reshape(len(points), -1)
    inside = (flat > POINTS_A_BIN) & (flat < heights.shape[1])
    return (CPU.gather(heights, flat * inside) * inside).reshape(points.shape)


def _envelope_spectra(spectrum: Array, kept: int) -> Array:
    """Of each band, and of them all together."""
    whitened = spectrum * np.exp(np.log(_power(spectrum) + _TINY) * (-WHITENING / 2))
    edges = (np.array(BANDS) * spectrum.shape[1]).astype(int)
    spectra = np.empty((len(spectrum), len(BANDS), kept), np.complex64)
    for band, part in enumerate(np.split(whitened, edges[:-1], 1)[1:]):
        size = fft.next_fast_len(part.shape[1] + kept, real=True)
        spectra[:, band] = fft.rfft(_power(fft.ifft(part, size)))[:, :kept] * size
    spectra[:, -1] = spectra[:, :-1].sum(1)
    spectra[..., 0] = 0
    return spectra


def _decibels(spectrum: Array) -> Array:
    """At each bin and between each two, tapered. A spectrum's second difference is that of a Hann
    window, and its third that of a slightly narrower one, half a bin on."""
    second = np.diff(spectrum, 2)
    power = np.empty((*spectrum.shape[:-1], POINTS_A_BIN * (spectrum.shape[-1] - 2)), np.float32)
    power[..., 2::2] = _power(second[..., :-1]) / 6
    power[..., 3::2] = _power(np.diff(second)) / 20
    power[..., :2] = power[..., 2:3]
    return np.log(power + _TINY) * _DB


def _over_floor(levels: Array) -> Array:
    """The floor is a running mean, taken again with the peaks cut off."""
    floor = _running_mean(np.minimum(levels, _running_mean(levels) + 4))
    return np.maximum(levels - floor - 3, 0)  # a mean of decibels is about 3 under the mean power


def _running_mean(values: Array) -> Array:
    """Mirrored at the ends, as by SciPy's uniform_filter1d, which takes three times as long."""
    reach = sum(FLOOR_STRIDES)
    sums = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(reach, reach)], "symmetric")
    for stride in FLOOR_STRIDES:
        sums = sums[..., : -2 * stride] + sums[..., stride:-stride] + sums[..., 2 * stride :]
    return sums / (2 * reach + 1)


def _power(values: Array) -> Array:
    return np.abs(values) ** 2
