"""How fast the shaft turns: as reported, unless the signal says otherwise."""

import numpy as np

from ...embedding.features import Readings
from ...embedding.features.speed import SPEEDS, comb_near, pitch
from ...signals import Array

STANDSTILL_HZ = 0.5
CLEAR_COMB_DB = 10.0
STALE_SUPPORT = 0.55
STILL_THERE, FADED = 0.8, 0.6
BEARING_RATIO = 2.7  # a comb this far above the shaft's is a bearing's


def shaft_speeds(
    readings: Readings, learned_hz: Array, by_rpm: Array, healthy_comb: Array
) -> tuple[Array, Array]:
    """Each row's speed, NaN if unknown, and whether that is the reported one."""
    reported, tonal = readings.shaft_hz, healthy_comb > 0
    strength, heard = pitch(readings.combs)
    stale = tonal & _is_stale(readings, strength, heard, learned_hz, healthy_comb)
    trusted = by_rpm & (reported > STANDSTILL_HZ) & ~stale
    speeds = np.where(trusted, reported, np.nan)
    if len(rows := np.flatnonzero(tonal & ~trusted)):
        combs, strength, heard = readings.combs[rows], strength[rows, None], heard[rows, None]
        learned = learned_hz[rows]
        # A fault adds combs of its own, so a learned speed that is still heard wins.
        needed = np.where(
            heard > BEARING_RATIO * learned,
            np.minimum(strength, healthy_comb[rows, None]),
            strength,
        )
        present = (comb_near(combs, learned)[0] >= STILL_THERE * needed) & (heard > 0.9 * learned)
        # The slowest, since a multiple of the true speed shares its harmonics.
        likeliest = np.where(present, learned, SPEEDS[-1]).min(1, keepdims=True)
        speeds[rows] = np.where(present.any(1)[:, None], comb_near(combs, likeliest, 5)[1], heard)[
            :, 0
        ]
    return speeds, trusted


def _is_stale(
    readings: Readings, strength: Array, heard: Array, learned_hz: Array, healthy_comb: Array
) -> Array:
    """Whether the harmonics of the reported speed are missing, and another speed's are plain."""
    reported = readings.shaft_hz
    support = comb_near(readings.combs, reported[:, None])[0][:, 0]
    doubtful = (
        (strength > CLEAR_COMB_DB) & (support < STILL_THERE * strength) & (reported <= SPEEDS[-1])
    )
    if not doubtful.any():
        return doubtful
    # A comb far above the reported speed is a bearing's, unless the motor is known to run there,
    # or the report is of no speed that it runs at.
    usual = _is_learned(heard, learned_hz) | ~_is_learned(reported, learned_hz)
    possible = (heard < BEARING_RATIO * reported) | (
        usual & (heard < 1.3 * np.fmax.reduce(learned_hz, 1))
    )
    # At half the reported speed, every other harmonic still supports it; but more faintly.
    halved = (heard < 0.6 * reported) & (support < 0.7 * healthy_comb)
    return doubtful & (halved | (possible & (support < STALE_SUPPORT * strength)))


def _is_learned(hz: Array, learned_hz: Array) -> Array:
    return (np.abs(hz[:, None] - learned_hz) < 0.03 * learned_hz).any(1)
