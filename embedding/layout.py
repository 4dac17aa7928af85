"""What each feature means. Stored baselines depend on this, so a change here is a new format."""

from dataclasses import dataclass

import numpy as np

from ..signals import Array


def _warped(low: float, high: float, knee: float, count: int) -> Array:
    """Points that are evenly spaced below the knee and a constant ratio apart above it."""
    return knee * np.expm1(np.linspace(np.log1p(low / knee), np.log1p(high / knee), count))


# Bands are in Hz, so that sensors of any rate can be compared.
BAND_EDGES = _warped(5, 20_000, knee=120, count=129)
BAND_HZ = ((BAND_EDGES[1:] + BAND_EDGES[:-1]) / 2).astype(np.float32)
SHAFT_ORDERS = np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9, 10, 11, 12])
ENVELOPE_EDGES = _warped(0.22, 13, knee=5.5, count=98)
ENVELOPE_ORDERS = ENVELOPE_EDGES[1:-1]

BANDS, ORDERS, ENVELOPE = slice(0, 128), slice(128, 144), slice(144, 240)
LEVELS = slice(0, 144)  # the features that follow the sensor's gain
FEATURES = 240

# Shaft speeds that the front end listens for, in Hz.
SPEEDS = np.geomspace(6, 110, 192).astype(np.float32)

# Weighs 0 at whole orders, where any rotor modulates the signal, and 1 between them, where
# only bearings do. Slip makes the gap wider at higher orders.
BETWEEN_ORDERS = np.clip(
    np.abs(ENVELOPE_ORDERS - ENVELOPE_ORDERS.round()) / (0.06 + 0.01 * ENVELOPE_ORDERS) - 0.5, 0, 1
).astype(np.float32)


@dataclass
class Readings:
    """What the front end heard: one row for each channel of each window."""

    features: Array  # dB; NaN where the rate, the window's length or a missing rpm rules one out
    combs: Array  # how far the harmonics of each of SPEEDS stand above the noise, in dB
    level: Array  # overall, in dB
    sway: Array  # the share of power below the first band
    rms: Array  # over 10 to 1000 Hz
    integrated_rms: Array  # of the signal's integral, over the same range
    shaft_hz: Array  # as reported; NaN where it was not

    def take(self, rows: Array | list[int]) -> "Readings":
        return Readings(*(column[rows] for column in vars(self).values()))
