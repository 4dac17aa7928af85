"""Telling the columns that hold time from those that hold signal, and the rate that they give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..block import MAX_RATE, MIN_RATE
from ..errors import BadSignal
from ..formats.spelling import heading

_TIME_NAME = re.compile(
    r"(t|x_value|zeit|temps|tiempo|(\w+_)?(date)?time(stamps?)?|sec(ond)?s?)(_\w{1,2}s?)?"
)
_INDEX_NAME = re.compile(r"index|idx|sample(_?(no|number|index))?|(index_level|unnamed)_0")
_UNIT = re.compile(r"[(\[_ ](s|sec|ms|us|µs|ns)[)\]]?$", re.IGNORECASE)
_SECONDS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_CLOCK_PARTS = (3600.0, 60.0, 1.0, 1e-6)


@dataclass
class Clock:
    """Time in seconds is the sum of these columns, each times its weight."""

    columns: list[int]
    weights: list[float]
    rate: float | None = None
    start: float | None = None
    tick: float = 0.0  # the longest step from row to row that is not a gap

    def seconds(self, parts: Sequence[Array]) -> Array:
        return sum(
            (w * part.astype(float) for w, part in zip(self.weights, parts, strict=True)),
            np.zeros(1),
        )

    def check(self, seconds: Array) -> None:
        """A gap would put a step into the signal, and every later window at the wrong time."""
        steps = np.diff(seconds) % 86_400  # a time of day starts again at midnight
        # Time written with six digits gets coarser as it grows.
        rounding = 1e-5 * abs(seconds[-1]) if abs(seconds[-1]) < 86_400 else 1e-6
        if self.rate and len(gaps := np.flatnonzero(steps > self.tick + rounding)):
            before, after = seconds[gaps[0] : gaps[0] + 2]
            raise BadSignal(
                f"its time column jumps from {before:.10g} to {after:.10g} s: split it there, or "
                "give --sample-rate to ignore the column"
            )


def find_clock(names: Sequence[str], heads: Sequence[Array]) -> tuple[Clock | None, set[int]]:
    """The clock, if there is one, and every column that counts rows or time and so is no signal."""
    if len(heads) > 4 and _is_time_of_day(heads[:4]):
        return _measured(Clock([0, 1, 2, 3], list(_CLOCK_PARTS)), heads[:4]), {0, 1, 2, 3}
    clock, counting = None, set()
    for number, (name, head) in enumerate(zip(names, heads, strict=True)):
        title = heading(name)
        never_falls = len(head) > 2 and np.mean(np.diff(head.astype(float)) >= 0) > 0.99
        rising = never_falls and head[-1] > head[0]
        named = name.endswith("(time, s)") or _TIME_NAME.fullmatch(title)
        # A name alone is not enough: signals are often called something like DE_time.
        if not (rising or name.endswith("(time, s)") or (named and never_falls)):
            continue
        if not named and len(head) < 32 and np.ptp(np.diff(head)) > 1e-6 * np.ptp(head):
            continue  # so few values may rise by chance
        counting.add(number)
        unit = _UNIT.search(name)
        whole = bool((head == head.round()).all())
        if rising and not _INDEX_NAME.fullmatch(title) and (unit or not whole) and clock is None:
            clock = _measured(Clock([number], [_SECONDS[unit[1].lower()] if unit else 1.0]), [head])
    return clock, counting


def tidy_rate(rate: float, tolerance: float = 3e-6) -> float:
    """The roundest rate that a step, rounded as it was stored, could have come from.

    >>> tidy_rate(1 / 1.52588e-05), tidy_rate(25_600.2, 1e-4)
    (65536.0, 25600.0)
    """
    candidates = [2.0 ** round(np.log2(rate)), *(round(rate, digits) for digits in range(-3, 4))]
    return float(next((c for c in candidates if abs(c - rate) <= tolerance * rate), rate))


def _measured(clock: Clock, heads: Sequence[Array]) -> Clock:
    seconds = clock.seconds(heads)
    steps = np.diff(seconds) % 86_400
    usual = np.median(steps[steps > 0])
    even = steps[steps < 1.6 * usual] if (steps > 0).all() else steps[steps < 3 * usual]
    if len(even) and MIN_RATE <= (rate := 1 / even.mean()) <= MAX_RATE:
        clock.rate = tidy_rate(rate, max(np.ptp(even) / even.sum(), 3e-6))
        clock.tick = max(1.6 / rate, 1.1 * even.max())
        clock.start = float(seconds[0]) if seconds[0] > 0 else None
    return clock


def _is_time_of_day(heads: Sequence[Array]) -> bool:
    """Hours, minutes, seconds and microseconds, each in a column of its own."""
    limits = (24, 60, 61, 1e6 + 1)
    fits = all(((h >= 0) & (h < top)).all() for h, top in zip(heads, limits, strict=True))
    if not (fits and all((head == head.round()).all() for head in heads[:3]) and len(heads[0]) > 2):
        return False
    return bool(np.mean(np.diff(Clock([], list(_CLOCK_PARTS)).seconds(heads)) > 0) > 0.99)
