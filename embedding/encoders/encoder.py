"""Encoders: windows to readings for the gate, and shots to vectors for the fleet's index."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from hashlib import blake2b
from typing import ClassVar, Literal

import numpy as np

from ...signals import Array, Block
from ...signals.arrays import mean_of_known
from ...signals.units import TO_SI
from ..devices import CPU, Device
from ..features import VIBRATION, Readings, Schema
from ..features.schema import FrontEnd
from ..features.spectral import moving_mean
from ..features.stacks import stacks
from ..shot import Shot


class Encoder:
    """Every encoder shares the front end, so baselines outlive a change of encoder."""

    kind: ClassVar[str]
    metric: ClassVar[Literal["cosine", "euclidean"]] = "cosine"  # unless one is asked for

    def __init__(self, weights: dict[str, Array], device: Device = CPU) -> None:
        self.weights, self.device = weights, device
        # glibc keeps as much spare memory as the largest array that it has seen freed. Without
        # this, half of a front end's time goes on faulting the same pages in again.
        np.empty(31 * 2**20, np.uint8)

    @cached_property
    def fingerprint(self) -> str:
        """Names this encoder and its weights. Vectors of two encoders are never compared."""
        digest = blake2b(digest_size=6)
        for name, values in sorted(self.weights.items()):
            digest.update(name.encode() + values.tobytes())
        return f"{self.kind}-{digest.hexdigest()}"

    @np.errstate(all="ignore")  # signal that is not a number is the sensor checks' to report
    def read(self, windows: Sequence[Block], schema: Schema = VIBRATION) -> Readings:
        device = self.device
        table = np.empty((sum(len(w.samples) for w in windows), Readings.columns(schema)), "f4")
        pending = []
        for rate, rows, owners, channels in stacks(windows, device.samples_a_call):
            shape = len(channels[0]), rate, owners[0].unit, len(owners[0].samples)
            gain = np.array([w.scale for w in owners]) * TO_SI[owners[0].unit]
            shaft_hz = np.array([w.rpm for w in owners], float) / 60
            front_end = _front_end(schema, device, shape)
            pending.append((rows, front_end(device.stack(channels), gain, shaft_hz)))
        for rows, result in pending:
            table[rows] = device.fetch(result)
        return Readings.of(schema, table)

    def embed(self, shots: Sequence[Shot]) -> Array:
        """A vector for each shot, all of one schema, with NaN where one has nothing to say."""
        raise NotImplementedError


class SpectralEncoder(Encoder):
    """The default: a fault is the shape of its deviation from the motor's own normal.

    >>> from judder.signals import SimulatedMotor
    >>> SpectralEncoder().read([SimulatedMotor("pump", channels=3).block()]).features.shape
    (3, 240)
    """

    kind = "spectral"

    def __init__(self, weights: dict[str, Array] | None = None, device: Device = CPU) -> None:
        super().__init__({"weights": _untrained()} if weights is None else weights, device)
        if self.weights["weights"].shape != (VIBRATION.size,):
            raise ValueError("there must be a weight for each feature")

    def embed(self, shots: Sequence[Shot]) -> Array:
        return shapes(shots) * (self.weights["weights"] if shots[0].schema is VIBRATION else 1)


def shapes(shots: Sequence[Shot]) -> Array:
    """What the spectral encoder's weights apply to."""
    schema = shots[0].schema
    shape = np.array([shot.deviation for shot in shots], np.float32)
    # Overall loudness and slope say how bad a fault is and where the sensor sits, more than which
    # fault it is.
    bands, orders = shape[:, schema.bands], shape[:, schema.orders]
    bands -= mean_of_known(bands, 1)[:, None]
    bands -= 0.5 * np.nan_to_num(bands) @ _smoothing(bands.shape[1])
    if orders.size:
        middle = np.maximum(np.isfinite(orders).sum(1, keepdims=True) - 1, 0) // 2
        orders -= 0.75 * np.take_along_axis(np.sort(orders), middle, 1)
    shape[:, schema.envelope] = np.maximum(shape[:, schema.envelope] - 0.7, 0)
    return shape / np.array([shot.spread for shot in shots], np.float32) ** 0.6


def _untrained() -> Array:
    weights = np.ones(VIBRATION.size, np.float32)
    # Wide bands change least with speed.
    weights[VIBRATION.bands] = (VIBRATION.band_hz / 1000) ** 0.08
    weights[VIBRATION.orders], weights[VIBRATION.envelope] = 1.25, 2.4
    return weights.round(2)  # so that the fingerprint is the same on every processor


@lru_cache(maxsize=128)
def _front_end(schema: Schema, device: Device, shape: tuple[int, float, str, int]) -> FrontEnd:
    return schema.front_end(device, *shape)


@cache
def _smoothing(bands: int) -> Array:
    return moving_mean(bands, reach=15).astype(np.float32)
