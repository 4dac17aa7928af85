"""The front end for current. Each phase is a row, and is measured against the others."""

import math

import numpy as np

from ...signals import Array
from ..devices import Device, Tensor
from .current import CURRENT, FLOORS, HARMONICS
from .readings import Readings
from .schema import USABLE
from .spectral import TINY

LOBE = 4  # bins on either side of a tone, with this taper
SIDEBAND_SECONDS, SIDEBAND_REACH = 4.0, 0.14  # twice the most slip, as a share of the supply
# Nuttall's taper. Its leakage is 92 dB down, and sidebands that matter are 50 dB down.
_COSINES = (0.3635819, -0.4891775, 0.1365995, -0.0106411)
_TURN = complex(-0.5, math.sqrt(3) / 2)
_SEQUENCES = np.array([[1, _TURN, _TURN**2], [1, _TURN**2, _TURN], [1, 1, 1]])


class PhaseFrontEnd:
    """Its `level` is the strongest phase's, and its `rms` each phase's own fundamental.

    `sway` is the share of power that is not in the fundamental, and `integrated_rms` is what the
    phases add up to, over the strongest: nothing, if every clamp is on its wire the right way.
    """

    def __init__(self, device: Device, frames: int, rate: float, phases: int) -> None:
        self.device, self.xp, self.phases, put = device, device.xp, phases, device.put
        self.hears_sidebands = frames / rate >= 0.97 * SIDEBAND_SECONDS
        taper = np.cos(2 * np.pi * np.outer(np.arange(frames) / frames, range(4))) @ _COSINES
        self.taper = put(taper * np.sqrt(2 / frames / (taper**2).sum()))
        self.bins, self.sequences = put(np.arange(int(USABLE * frames))), put(_SEQUENCES)
        self.floors, self.harmonics = put(np.array([*FLOORS.values()])), put(np.r_[1, HARMONICS])

    def __call__(self, signal: Tensor, gain: Array, shaft_hz: Array) -> Tensor:
        xp, device, bins = self.xp, self.device, self.bins
        gain, shaft_hz = device.stack([gain, shaft_hz])[..., None]
        signal = signal * gain
        spectrum = device.fft.rfft((signal - signal.mean(1)[:, None]) * self.taper)[:, : len(bins)]
        power = (abs(spectrum) ** 2).reshape(-1, self.phases, len(bins))
        # From here on, a row for each window.
        together = power.sum(1)
        peak = together.argmax(1)[:, None]
        lobe = together * (abs(bins - peak) <= LOBE)
        supply = (lobe @ bins / (lobe.sum(1) + TINY))[:, None]
        centres = (supply * self.harmonics)[:, None]
        tones = xp.sqrt(power @ device.cast(abs(bins[:, None] - centres) <= LOBE, xp.float32))
        own = tones[..., 0]
        strongest = xp.amax(own, 1)[:, None] + TINY
        is_heard = (centres + LOBE < len(bins)) & (supply[..., None] > 2 * LOBE)
        peaks = xp.tile(peak, (1, self.phases)).reshape(-1, 1)
        unbalance, residual = self._sequences(device.gather(spectrum, peaks).reshape(own.shape))
        purity = (own**2).sum(1) / (together.sum(1) + TINY)

        table = device.full((*own.shape, Readings.columns(CURRENT)), 0)
        shares = table[..., : CURRENT.size]
        shares[..., 0], shares[..., 1] = unbalance, 1 - own / strongest
        shares[..., 2] = self._sidebands(together, supply)[:, None]
        shares[..., 3:] = xp.where(is_heard, tones / strongest[..., None], math.nan)[..., 1:]
        shares[...] = 20 * xp.log10(shares + self.floors)
        facts = 20 * xp.log10(strongest), 1 - purity[:, None], own, residual
        for column, fact in enumerate([*facts, shaft_hz.reshape(own.shape)], -5):
            table[..., column] = fact
        return table.reshape(len(signal), -1)

    def _sidebands(self, power: Tensor, supply: Tensor) -> Tensor:
        """The strongest line a little under the supply's, as a share of it."""
        xp, under = self.xp, supply - self.bins
        near = (under > LOBE + 0.5) & (under < SIDEBAND_REACH * supply)
        share = xp.sqrt(xp.amax(power * near, 1) / (xp.amax(power, 1) + TINY))
        return xp.where(near.any(1) & self.hears_sidebands, share, math.nan)

    def _sequences(self, phasors: Tensor) -> tuple[Tensor, Tensor]:
        """The negative sequence over the positive, whichever way they turn; and their sum."""
        xp = self.xp
        if self.phases == 1:
            return phasors.real * math.nan, phasors.real * 0
        if self.phases == 2:  # the third carries what these do not
            phasors = xp.hstack([phasors, -phasors.sum(1)[:, None]])
        one_way, other_way, residual = abs(self.sequences @ phasors.T)[..., None]
        unbalance = xp.minimum(one_way, other_way) / (xp.maximum(one_way, other_way) + TINY)
        return unbalance, residual / (xp.amax(abs(phasors), 1)[:, None] + TINY)
