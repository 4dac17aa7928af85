"""Vibration: bands in Hz, so that sensors of any rate can be compared, and orders of the shaft."""

import numpy as np

from ...signals import Array
from ...signals.units import VELOCITY_UNITS
from ..devices import Device
from .schema import FrontEnd, Schema


def _warped(low: float, high: float, knee: float, count: int) -> Array:
    """Points that are evenly spaced below the knee and a constant ratio apart above it."""
    return knee * np.expm1(np.linspace(np.log1p(low / knee), np.log1p(high / knee), count))


def _front_end(device: Device, frames: int, rate: float, unit: str, channels: int) -> FrontEnd:
    from .spectral import SpectralFrontEnd  # it brings SciPy, which few readers of a schema need

    return SpectralFrontEnd(
        device, VIBRATION, _ENVELOPE_EDGES, frames, rate, unit in VELOCITY_UNITS
    )


_ENVELOPE_EDGES = _warped(0.22, 13, knee=5.5, count=98)

VIBRATION = Schema(
    "vibration",
    accepts=lambda block: True,
    front_end=_front_end,
    band_edges=_warped(5, 20_000, knee=120, count=129),
    shaft_orders=np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9, 10, 11, 12]),
    envelope_orders=_ENVELOPE_EDGES[1:-1],
)
