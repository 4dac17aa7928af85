import msgspec

from ..signals import Block

RESTART_AFTER, RESENDS_SECONDS = 8, 900.0
LONGEST_STEP = 86_400.0


class Timeline(msgspec.Struct, array_like=True, gc=False):
    """A sensor's own time, proof against repeats, wrong clocks and sequence resets."""

    start: float = -1.0
    sequence: int = -1
    interval: float = 0.0  # its usual time from block to block
    behind: int = 0

    def advance(self, block: Block) -> float | None:
        """Seconds since the block before, or None for a block that is late or repeated.

        A block is news if either its time or its number is. If both have gone far back, block
        after block, then the gateway has restarted.
        """
        if block.start <= self.start and block.sequence <= self.sequence:
            self.behind += self.start - block.start > max(RESENDS_SECONDS, 100 * self.interval)
            if self.behind < RESTART_AFTER:
                return None
        gap, first = block.start - self.start, self.sequence < 0
        self.start, self.sequence, self.behind = block.start, block.sequence, 0
        if first or not 0 < gap <= LONGEST_STEP:
            return max(self.interval, block.seconds)
        usual = self.interval or gap
        self.interval = usual * min(max(gap / usual, 0.1), 4) ** 0.3
        return min(gap, 3 * usual)
