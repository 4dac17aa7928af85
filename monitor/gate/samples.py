"""The healthy windows that a baseline is fitted on."""

from collections.abc import Sequence

import msgspec
import numpy as np

from ...embedding.features import Schema
from ...signals import Array
from ...signals.units import TO_SI, VELOCITY_UNITS
from .checks import is_quantisation_noise
from .reading import Reading
from .speed import CLEAR_COMB_DB, STANDSTILL_HZ

IDLE_DB = 20.0  # this far under a motor's running level, it is not running
NOISE_FLOOR = 0.1  # m/s² RMS: above any accelerometer's own noise
NOISE_COUNTS = 12


class Sample(msgspec.Struct, array_like=True, gc=False):
    """What is kept of one channel of a window that is learned from."""

    channel: int
    clock: float  # the channel's running time
    seconds: float
    features: Array
    level: float
    reported_hz: float
    support: float  # the comb at the reported speed
    heard_hz: float
    strength: float  # the comb at the heard speed

    @classmethod
    def of(cls, reading: Reading, clock: float) -> "Sample":
        batch, row = reading.batch, reading.row
        features, level = batch.features[row].astype(np.float16), float(batch.level[row])
        seconds = reading.window.seconds
        return cls(reading.channel, clock, seconds, features, level, *batch.speeds[row].tolist())


def is_featureless(features: Array, schema: Schema) -> bool:
    """Whether a spectrum is as flat as a sensor's own noise."""
    bands = features[schema.bands].astype(np.float32)
    broad = np.sort(bands[np.isfinite(bands) & (schema.band_hz > 300)])
    if len(broad) < 10:
        return False
    low, middle, high = broad[[len(broad) // 10, len(broad) // 2, -len(broad) // 10]]
    return bool(high - low < 3.5 and np.nanmax(bands) - middle < 25)


def is_idle(reading: Reading, earlier: Sequence[Sample]) -> bool:
    """Whether a motor is standing still, when there is no baseline yet to go by."""
    sample, window = Sample.of(reading, 0), reading.window
    signal = window.samples[sample.channel]
    if is_quantisation_noise(signal):
        return True
    rms = 10 ** (sample.level / 20)
    faint = (window.unit and window.unit not in VELOCITY_UNITS and rms < NOISE_FLOOR) or (
        signal.dtype.kind == "i" and rms < NOISE_COUNTS * window.scale * TO_SI[window.unit]
    )
    if faint and is_featureless(sample.features, reading.batch.schema):
        return True
    if earlier:
        usual = sorted(earlier, key=lambda other: other.level)[len(earlier) // 2]
        comb_is_gone = sample.strength < min(0.6 * usual.strength, 1.2 * CLEAR_COMB_DB)
        if sample.level < usual.level - IDLE_DB and comb_is_gone:
            return True
    # A tachometer that reads zero under plain shaft harmonics is broken.
    return sample.reported_hz <= STANDSTILL_HZ and sample.strength < 1.5 * CLEAR_COMB_DB


def running(samples: Sequence[Sample]) -> list[Sample]:
    """Without the stops that could only be told from hindsight."""
    speeds = np.array([_speed(sample) for sample in samples])
    levels = np.array([sample.level for sample in samples])
    loud = np.argsort(levels)[int(0.9 * (len(levels) - 1) + 0.5)]
    # At a lower speed, a motor may be that much quieter and still be running.
    floor = levels[loud] - IDLE_DB + 40 * np.log10(np.fmin(speeds / speeds[loud], 1))
    return [sample for sample, keep in zip(samples, levels > floor, strict=True) if keep]


def _speed(sample: Sample) -> float:
    if sample.reported_hz > STANDSTILL_HZ:
        return sample.reported_hz
    return sample.heard_hz if sample.strength > CLEAR_COMB_DB else np.nan
