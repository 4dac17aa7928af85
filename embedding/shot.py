import msgspec

from ..signals import Array, Block
from ..signals.block import digest


class Shot(msgspec.Struct, gc=False):
    """One channel of one window, beside what was normal for it: enough to recognise or teach."""

    window: Block
    channel: int
    score: float  # above 1 is outside the gate
    shaft_hz: float  # NaN when it is neither reported nor heard
    level: float
    deviation: Array  # each feature's dB over `healthy`
    healthy: Array  # this motor's features at this operating point
    spread: Array  # how much each of them varies in health

    @property
    def id(self) -> str:
        # The signal counts too: recordings that are taught from files carry no time of their own.
        return digest(f"{self.window.id}{self.channel}{self.window.samples[0, :256].tolist()}")
