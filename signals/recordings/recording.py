"""A file of vibration, whatever its format. Every command that reads recordings comes here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..block import MAX_CHANNELS
from ..errors import BadSignal
from ..formats import Column, read_table
from ..formats.spelling import heading
from .clock import find_clock, tidy_rate

_HEAD = 20_000
_LISTED = 12
_SPEED_NAME = re.compile(r"((shaft|motor|speed|tacho?)[\W_]*)*rpm\W*", re.IGNORECASE)


@dataclass
class Channel:
    """A column of a recording that holds signal."""

    name: str
    rate: float | None
    unit: str
    head: Array  # its first values, as stored
    column: int


class Recording:
    """Reads a little at once and the rest in chunks, so a file may be larger than memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._table = table = read_table(path)
        heads = self._heads(table.columns)
        self._clock, counting = find_clock([column.name for column in table.columns], heads)
        self.time_columns = [table.columns[number].name for number in sorted(counting)]
        self.start = table.start or (self._clock.start if self._clock else None)
        self.rpm, self._rpm_column = table.rpm, None
        self.channels: list[Channel] = []
        for number, (column, head) in enumerate(zip(table.columns, heads, strict=True)):
            if number in counting:
                continue
            if _SPEED_NAME.fullmatch(column.name):
                self.rpm, self._rpm_column = float(np.median(head)), number
                continue
            stated = tidy_rate(column.rate) if column.rate and 0 < column.rate < np.inf else None
            rate = stated or (self._clock.rate if self._clock else None)
            self.channels.append(Channel(column.name, rate, column.unit, head, number))
        if not self.channels:
            raise BadSignal(
                f"{path.name} has time or speed, but no signal: no other column is numbers"
            )

    @property
    def format(self) -> str:
        return self._table.kind

    @property
    def rate(self) -> float | None:
        rates = {channel.rate for channel in self.channels}
        return rates.pop() if len(rates) == 1 else None

    def choose(self, wanted: Sequence[str] = ()) -> list[Channel]:
        """Channels by name. With no names, the only one, or x, y and z."""
        channels = self.channels
        names = ", ".join(repr(channel.name) for channel in channels[:_LISTED])
        names += f" and {len(channels) - _LISTED} more" * (len(channels) > _LISTED)
        if not wanted:
            if len(channels) == 1 or _are_axes([channel.name for channel in channels]):
                return channels
            raise BadSignal(
                f"{self.path.name} has several channels: pick from {names} with --channel"
            )
        chosen = []
        for name in wanted:
            found = [channel for channel in channels if channel.name == name] or [
                channel
                for channel in channels
                if heading(channel.name) in (heading(name), f"column_{name}", f"channel_{name}")
            ]
            if len(found) != 1:
                raise BadSignal(f"{self.path.name} has no single channel {name!r}: it has {names}")
            chosen += found
        if len(chosen) > MAX_CHANNELS or len({(c.rate, c.unit) for c in chosen}) > 1:
            raise BadSignal("a sensor has up to three channels, all with one rate and unit")
        return chosen

    def lengths(self) -> list[int]:
        lengths = [self._table.columns[channel.column].length for channel in self.channels]
        if None in lengths:
            chunks = self._table.chunks([channel.column for channel in self.channels])
            return [sum(len(chunk[0]) for chunk in chunks)] * len(lengths)
        return [length or 0 for length in lengths]

    def chunks(
        self, channels: Sequence[Channel], check_time: bool = True
    ) -> Iterator[tuple[Array, Array | None]]:
        """Samples as (channels, frames), and each frame's rpm if the file has that."""
        clock = self._clock if check_time else None
        speed = [] if self._rpm_column is None else [self._rpm_column]
        columns = (
            [channel.column for channel in channels] + speed + (clock.columns if clock else [])
        )
        last = np.empty(0)
        for chunk in self._table.chunks(columns):
            if clock:
                seconds = np.concatenate([last, clock.seconds(chunk[-len(clock.columns) :])])
                try:
                    clock.check(seconds)
                except BadSignal as error:
                    raise BadSignal(f"cannot read {self.path.name}: {error}") from None
                last = seconds[-1:]
            yield np.array(chunk[: len(channels)]), chunk[len(channels)] if speed else None

    def _heads(self, columns: list[Column]) -> list[Array]:
        heads: dict[int, Array] = {}
        for length in {column.length for column in columns}:
            alike = [number for number, column in enumerate(columns) if column.length == length]
            chunk = next(self._table.chunks(alike), None)
            if chunk is None:
                raise BadSignal(f"{self.path.name} holds no samples")
            heads |= {
                number: values[:_HEAD].copy() for number, values in zip(alike, chunk, strict=True)
            }
        return [heads[number] for number in range(len(columns))]


def _are_axes(names: list[str]) -> bool:
    """Whether names differ only in x, y and z."""
    titles = [heading(name) for name in names]
    if len(set(map(len, titles))) > 1:
        return False
    differing = ["".join(letters) for letters in zip(*titles, strict=True) if len(set(letters)) > 1]
    return differing in (["xy"], ["xyz"])
