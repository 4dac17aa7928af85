"""The spectral front end: bands in Hz, shaft orders, envelope orders, and shaft speed by ear."""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.fft import next_fast_len

from ...signals import Array
from ..devices import Device, Tensor
from .schema import SWAY_HZ, USABLE, Schema
from .speed import SPEEDS

ENVELOPE_HZ = (1000, 8400)  # where impacts ring a housing
BAND_OVERLAP = 0.25  # so that a tone does not jump from band to band as slip changes
# A long window suffers most from leakage, and a short one from noise, so it keeps more of itself.
SHORT_SECONDS, SHORT_TAPER = 0.08, 0.25
COMB_STEP_HZ, COMB_HARMONICS, COMB_REACH = 2.0, 8, 10
COMB_HZ = np.arange(0, SPEEDS[-1] * COMB_HARMONICS + 20, COMB_STEP_HZ)
ORDER_REACH = 0.03  # a nameplate speed is off by the slip
TINY = 1e-30


class SpectralFrontEnd:
    """Reads windows of one length and rate. Its output's columns are those of `Readings`."""

    def __init__(
        self,
        device: Device,
        schema: Schema,
        envelope_edges: Array,
        frames: int,
        rate: float,
        velocity: bool,
    ) -> None:
        self.device, self.xp, put = device, device.xp, device.put
        self.bin_hz = bin_hz = rate / frames
        self.bins = int(USABLE * frames) + 2
        low = min(ENVELOPE_HZ[0], USABLE * rate / 2)
        self.ringing = slice(int(low / bin_hz), min(int(ENVELOPE_HZ[1] / bin_hz), self.bins))
        self.envelope_frames = _quick_length(self.ringing.stop - self.ringing.start)
        self.highest_order = max(schema.shaft_orders[-1] * (1 + ORDER_REACH), envelope_edges[-1])

        taper = _taper(frames, SHORT_TAPER if frames / rate < SHORT_SECONDS else 1)
        # Scaled so that the spectrum's squares add up to the signal's mean square.
        self.taper = put(taper * math.sqrt(2 / frames / (taper**2).sum()))
        hz = np.arange(self.bins) * bin_hz
        self.slope = put(2 * np.pi * hz) if velocity else None

        edges, widths = schema.band_edges, schema.band_widths
        heard = (edges[1:] <= USABLE * rate) & (edges[1:] > bin_hz)
        self.band_widths = put(np.where(heard, widths * (1 + 2 * BAND_OVERLAP), np.nan))
        lows = np.r_[edges[:-1] - BAND_OVERLAP * widths, COMB_HZ - COMB_STEP_HZ / 2, 0]
        highs = np.r_[edges[1:] + BAND_OVERLAP * widths, COMB_HZ + COMB_STEP_HZ / 2, SWAY_HZ]
        self.spans = device.put_sparse(_span_sums(lows / bin_hz, highs / bin_hz, self.bins))
        iso = np.clip((hz - 10) / bin_hz + 1.5, 0, 1) * (hz > 0) * (hz <= 1000 + bin_hz / 1e3)
        whole = np.where(hz > 0, 1, 0.5)  # half of the first bin is below 0 Hz
        self.totals = put(np.array([whole, iso, iso / (2 * np.pi * hz.clip(1)) ** 2]))

        self.orders, self.envelope_edges = put(schema.shaft_orders), put(envelope_edges)
        self.envelope_floor = put(moving_mean(len(envelope_edges) - 2, reach=16))
        self.comb_shares = put(moving_mean(len(COMB_HZ), COMB_REACH).diagonal())[:, None]
        self.comb_teeth = put(_comb_teeth() * (USABLE * rate - 20 > COMB_HZ)[:, None]).T

    def __call__(self, signal: Tensor, gain: Array, shaft_hz: Array) -> Tensor:
        """`signal` is (rows, frames), and is overwritten. `shaft_hz` may be NaN."""
        xp, device = self.xp, self.device
        turning = np.flatnonzero(shaft_hz > 0).tolist()
        # Orders reach only so far, so most of a spectrum need not be summed for them.
        reach = int(np.fmax.reduce(shaft_hz, initial=0) / self.bin_hz * self.highest_order) + 3
        gain, shaft_hz = device.stack([gain, shaft_hz])[..., None]

        signal -= signal.mean(1)[:, None]
        signal *= self.taper
        spectrum = device.fft.rfft(signal)[:, : self.bins]
        if self.slope is not None:
            spectrum *= self.slope
        amplitude = abs(spectrum)
        power = amplitude * amplitude
        spans, totals = self.spans @ power.T, power @ self.totals.T
        bands, lines, sway = spans[: -1 - len(COMB_HZ)], spans[-1 - len(COMB_HZ) : -1], spans[-1]

        gain_db, shaft = 20 * xp.log10(gain), xp.nan_to_num(shaft_hz) / self.bin_hz
        envelope = device.full((len(signal), len(self.envelope_floor)), math.nan)
        if turning:
            rows = turning if len(turning) < len(signal) else slice(None)
            ringing = spectrum[rows, self.ringing], amplitude[rows, self.ringing]
            envelope[rows] = self._envelope_orders(self._modulation(*ringing, reach), shaft[rows])
        columns = [
            self._decibels(bands.T / self.band_widths) + gain_db,
            self._shaft_orders(power[:, :reach], shaft) + gain_db,
            envelope,
            self._combs(lines),
            self._decibels(totals[:, :1]) + gain_db,
            sway[:, None] / (totals[:, :1] + TINY),
            xp.sqrt(totals[:, 1:]) * gain,
            shaft_hz,
        ]
        return xp.hstack(columns)

    def _shaft_orders(self, power: Tensor, shaft: Tensor) -> Tensor:
        centres = shaft * self.orders
        reach = (ORDER_REACH * centres).clip(min=1)
        sums = self._sums_up_to(power, self.xp.hstack([centres - reach, centres + reach]))
        levels = self._decibels(self._spanned(sums, len(self.orders)))
        return self.xp.where((centres > 1.5) & (centres + reach < self.bins), levels, math.nan)

    def _modulation(self, spectrum: Tensor, amplitude: Tensor, reach: int) -> Tensor:
        """The power spectrum of the envelope."""
        xp, fft, width = self.xp, self.device.fft, spectrum.shape[1]
        # Half-whitened, so that neither a drive's tones nor the loudest resonance drowns impacts.
        flattened = xp.empty(
            (len(spectrum), self.envelope_frames), dtype=xp.complex64, device=self.device.name
        )
        flattened[:, width:] = 0
        xp.multiply(spectrum, 1 / xp.sqrt(amplitude + TINY**0.5), out=flattened[:, :width])
        envelope = abs(fft.fft(flattened))  # backwards in time, which is no matter
        modulation = abs(fft.rfft(envelope)[:, : min(reach, int(self._envelope_bins) + 3)]) ** 2
        modulation[:, :2] = modulation[:, 2:3]  # these two bins hold the taper itself
        return modulation

    def _envelope_orders(self, modulation: Tensor, shaft: Tensor) -> Tensor:
        """How far each order of the envelope stands above its neighbours."""
        xp, edges = self.xp, shaft * self.envelope_edges
        width = self.envelope_edges[2:] - self.envelope_edges[:-2]
        heard = (edges[:, 1:-1] > 2) & (edges[:, 2:] < self._envelope_bins)
        counted = self.device.cast(heard, xp.float32)
        density = self._spanned(self._sums_up_to(modulation, edges), 2) / width
        log_density = xp.log(density + TINY) * counted
        floor = (log_density @ self.envelope_floor) / (counted @ self.envelope_floor + TINY)
        return xp.where(heard, self._decibels(1 + xp.exp(log_density - floor) / 2), math.nan)

    @property
    def _envelope_bins(self) -> float:
        return (self.envelope_frames // 2 + 1) / 2

    def _combs(self, lines: Tensor) -> Tensor:
        """`lines` has a column for each window."""
        levels = self._decibels(lines)
        margin = self.device.full((COMB_REACH + 1, levels.shape[1]), 0)
        sums = self.xp.vstack([margin, levels, margin[1:]]).cumsum(0)
        floor = (sums[2 * COMB_REACH + 1 :] - sums[: len(levels)]) * self.comb_shares
        return (self.comb_teeth @ (levels - floor).clip(min=0)).T

    def _sums_up_to(self, power: Tensor, places: Tensor) -> Tensor:
        """Each row's own places, which may fall inside a bin. The sums are in double precision,
        since quiet orders lie 100 dB under loud ones."""
        xp, device, size = self.xp, self.device, power.shape[1]
        power, places = device.cast(power, xp.float64), (places + 0.5).clip(0, size)
        bins = device.cast(places, xp.int64).clip(max=size - 1)
        return device.gather(power.cumsum(1), bins) - (bins + 1 - places) * device.gather(
            power, bins
        )

    def _spanned(self, sums: Tensor, apart: int) -> Tensor:
        return self.device.cast(sums[:, apart:] - sums[:, :-apart], self.xp.float32).clip(min=0)

    def _decibels(self, power: Tensor) -> Tensor:
        return self.xp.log(power + TINY) * (10 / math.log(10))


def _span_sums(lows: Array, highs: Array, bins: int) -> Any:
    """A sparse matrix that sums a spectrum over each span. Their ends may fall inside a bin."""
    lows, highs = (np.clip(ends + 0.5, 0, bins) for ends in (lows, highs))
    counts = (np.ceil(highs) - np.floor(lows)).astype(int)
    span = np.repeat(np.arange(len(lows)), counts)
    column = np.arange(len(span)) + (lows.astype(int) - counts.cumsum() + counts)[span]
    shares = np.minimum(column + 1, highs[span]) - np.maximum(column, lows[span])
    return sparse.csr_array((shares, (span, column)), (len(lows), bins))


def _quick_length(least: int) -> int:
    """For an FFT. A power of two is twice as quick, if it is not much longer."""
    power = 1 << (least - 1).bit_length()
    return power if power < 1.5 * least else next_fast_len(least, real=True)


def _taper(frames: int, share: float) -> Array:
    """A Tukey window, which for a share of 1 is Hann's."""
    from_edge = np.minimum(np.arange(frames), frames - np.arange(frames)) / frames
    return np.sin(np.pi * np.minimum(from_edge / share, 0.5)) ** 2


@cache
def moving_mean(size: int, reach: int) -> Array:
    near = np.abs(np.arange(size)[:, None] - np.arange(size)) <= reach
    return near / near.sum(0)


@cache
def _comb_teeth() -> Array:
    """For each speed, weights that average a spectrum over its harmonics, the low ones most."""
    harmonics = np.arange(1, COMB_HARMONICS + 1)
    weights = harmonics**-0.5 / (harmonics**-0.5).sum()
    offsets = np.abs(COMB_HZ[:, None, None] - SPEEDS[:, None] * harmonics) / COMB_STEP_HZ
    return (1 - offsets).clip(0) @ weights
