"""The healthy windows that a baseline is fitted on."""

from collections.abc import Sequence

import msgspec
import numpy as np

from ..embedding.layout import BAND_HZ, BANDS
from ..signals import Array, Block
from ..signals.units import TO_SI, VELOCITY_UNITS
from .checks import is_quantisation_noise
from .speed import CLEAR_COMB_DB, STANDSTILL_HZ

IDLE_DB = 20.0  # this far under a motor's running level, it is not running
NOISE_FLOOR = 0.1  # m/s² RMS: above any accelerometer's own noise
NOISE_COUNTS = 12


class Sample(msgspec.Struct, array_like=True, gc=False):
    channel: int
    clock: float  # the channel's running time
    seconds: float
    features: Array
    level: float
    reported_hz: float
    support: float  # the comb at the reported speed
    heard_hz: float
    strength: float  # the comb at the heard speed


def is_featureless(features: Array) -> bool:
    """Whether a spectrum is as flat as a sensor's own noise."""
    bands = features[BANDS].astype(np.float32)
    broad = np.sort(bands[np.isfinite(bands) & (BAND_HZ > 300)])
    if len(broad) < 10:
        return False
    low, middle, high = broad[[len(broad) // 10, len(broad) // 2, -len(broad) // 10]]
    return bool(high - low < 3.5 and np.nanmax(bands) - middle < 25)


def is_idle(sample: Sample, window: Block, earlier: Sequence[Sample]) -> bool:
    """Whether a motor is standing still, when there is no baseline yet to go by."""
    signal = window.samples[sample.channel]
    if is_quantisation_noise(signal):
        return True
    rms = 10 ** (sample.level / 20)
    faint = (window.unit and window.unit not in VELOCITY_UNITS and rms < NOISE_FLOOR) or (
        signal.dtype.kind == "i" and rms < NOISE_COUNTS * window.scale * TO_SI[window.unit]
    )
    if faint and is_featureless(sample.features):
        return True
    if earlier:
        usual = sorted(earlier, key=lambda other: other.level)[len(earlier) // 2]
        if sample.level < usual.level - IDLE_DB and sample.strength < 0.6 * usual.strength:
            return True
    # A tachometer that reads zero under plain shaft harmonics is broken.
    return sample.reported_hz <= STANDSTILL_HZ and sample.strength < 1.5 * CLEAR_COMB_DB


def running(samples: Sequence[Sample]) -> list[Sample]:
    """Without the stops that could only be told from hindsight."""
    speeds = np.array([sample.reported_hz for sample in samples])
    speeds = speeds if (speeds > STANDSTILL_HZ).all() else np.ones(len(samples))
    levels = np.array([sample.level for sample in samples])
    # At a reported speed that is lower, a motor may be that much quieter and still be running.
    loud = np.argsort(levels)[int(0.9 * (len(levels) - 1) + 0.5)]
    floor = levels[loud] - IDLE_DB + 40 * np.log10(np.minimum(speeds / speeds[loud], 1))
    return [sample for sample, keep in zip(samples, levels > floor, strict=True) if keep]
