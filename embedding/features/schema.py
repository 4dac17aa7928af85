"""What the features of one kind of signal mean. The other layers ask this, and assume nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ...signals import Array, Block
from ..devices import Device, Tensor

USABLE = 0.42  # of the sample rate: anti-alias filters bend the rest
SWAY_HZ = 3  # under this, a sensor hears mostly its own drift
_NONE = partial(np.empty, 0)

# From (signal, gain, shaft_hz) to `Readings.columns`. A window's channels are rows in a run.
FrontEnd = Callable[[Tensor, Array, Array], Tensor]


@dataclass(frozen=True, eq=False)
class Schema:
    """A kind of signal. Its features are in dB, in up to four groups, in the order given here.

    Stored baselines depend on a schema, so a change to a released one is a new format.

    >>> from judder.embedding.features import VIBRATION
    >>> VIBRATION.size, VIBRATION.orders, VIBRATION.shaft_orders[:3].tolist()
    (240, slice(128, 144, None), [0.5, 1.0, 1.5])
    """

    name: str
    accepts: Callable[[Block], bool]  # asked of a sensor's first block
    front_end: Callable[[Device, int, float, str, int], FrontEnd]  # frames, rate, unit, channels
    band_edges: Array = field(default_factory=_NONE)  # of the spectrum, in Hz
    shaft_orders: Array = field(default_factory=_NONE)
    envelope_orders: Array = field(default_factory=_NONE)  # heights over the envelope's floor
    quantities: tuple[str, ...] = ()  # anything else, by name
    sound: Array | float = np.inf  # the most that each of those is on any sound machine

    @cached_property
    def bands(self) -> slice:
        return slice(0, len(self.band_hz))

    @cached_property
    def orders(self) -> slice:
        return _after(self.bands, len(self.shaft_orders))

    @cached_property
    def envelope(self) -> slice:
        return _after(self.orders, len(self.envelope_orders))

    @cached_property
    def others(self) -> slice:
        return _after(self.envelope, len(self.quantities))

    @cached_property
    def size(self) -> int:
        return self.others.stop

    @cached_property
    def levels(self) -> slice:
        """The features that follow the sensor's gain."""
        return slice(0, self.orders.stop)

    @cached_property
    def by_speed(self) -> slice:
        """The features that mean nothing without the shaft's true speed."""
        return slice(self.orders.start, self.envelope.stop)

    @cached_property
    def band_hz(self) -> Array:
        return ((self.band_edges[1:] + self.band_edges[:-1]) / 2).astype(np.float32)

    @cached_property
    def band_widths(self) -> Array:
        return np.diff(self.band_edges)

    @cached_property
    def between_orders(self) -> Array:
        """Weighs the envelope 0 at whole orders, where any rotor modulates the signal, and 1
        between them, where only bearings do. Slip makes the gap wider at higher orders."""
        orders = self.envelope_orders
        gaps = np.abs(orders - orders.round()) / (0.06 + 0.01 * orders)
        return np.clip(gaps - 0.5, 0, 1).astype(np.float32)


def _after(group: slice, count: int) -> slice:
    return slice(group.stop, group.stop + count)
