"""Current: how the three phases compare, and what rides on the supply's frequency."""

import numpy as np

from ...signals.units import AMPERES
from ..devices import Device
from .schema import FrontEnd, Schema

HARMONICS = (2, 3, 5, 7)
# Each feature is a share of the fundamental, in dB once this floor is added to it. Without one,
# shares too small to matter would swing the most.
FLOORS = {"unbalance": 0.02, "shortfall": 0.05, "rotor-bar sidebands": 0.002}
FLOORS |= {f"harmonic {number}": 0.02 for number in HARMONICS}
# The most that a sound motor shows.
_SOUND = {"unbalance": 0.03, "shortfall": 0.05, "rotor-bar sidebands": 0.003}


def share(name: str, decibels: float) -> float:
    """Of the fundamental, from its feature."""
    return max(10 ** (decibels / 20) - FLOORS[name], 0.0) if decibels == decibels else np.nan


def _front_end(device: Device, frames: int, rate: float, unit: str, channels: int) -> FrontEnd:
    from .phases import PhaseFrontEnd

    return PhaseFrontEnd(device, frames, rate, channels)


CURRENT = Schema(
    "current",
    accepts=lambda block: block.unit == AMPERES,
    front_end=_front_end,
    quantities=tuple(FLOORS),
    sound=20 * np.log10([floor + _SOUND.get(name, np.inf) for name, floor in FLOORS.items()]),
)
