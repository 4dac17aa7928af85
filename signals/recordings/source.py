"""A recording or a folder of snapshots, with what the user says of it, as windows."""

import heapq
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..block import MAX_FRAMES, MAX_RATE, MAX_RPM, MIN_RATE, MIN_WINDOW, Block, rate_problem
from ..errors import BadSignal
from ..formats.spelling import heading
from ..values import value_block
from .opening import open_recording
from .recording import Channel, Recording

_STAMP = re.compile(r"((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)(?:\D?(\d\d)\D?(\d\d)(?:\D?(\d\d))?)?")
_NOTES = re.compile(
    r"\..*|readme.*|thumbs\.db|desktop\.ini|.*\.(md|pdf|html|tdms_index)", re.IGNORECASE
)


@dataclass(frozen=True)
class Source:
    """What is given here wins over what the file says.

    >>> np.save(path := folder / "pump.npy", np.random.default_rng(0).normal(size=3000))
    >>> [window.start for window in Source(path, rate=1000).windows("pump", seconds=1)]
    [0.0, 1.0, 2.0]
    """

    path: Path
    rate: float | None = None
    rpm: float | None = None
    unit: str = ""  # as it is written, such as mg or 100 mV/g
    channels: Sequence[str] = ()
    start: float | None = None
    burst_samples: int | None = None  # the file is bursts laid end to end
    burst_interval: float | None = None
    short_is_whole: bool = False  # a recording that is shorter than a window is one window

    def check(self, seconds: float) -> None:
        """Raise whatever can be known to go wrong without reading it all."""
        if self.rpm is not None and not 0 <= self.rpm <= MAX_RPM:
            raise BadSignal(f"rpm {self.rpm:g} is not between 0 and {MAX_RPM:.0f}")
        if self.burst_samples and not self.burst_interval:
            raise BadSignal(
                "bursts need the time between them: give --burst-interval (burst_interval_s)"
            )
        if self.burst_interval is not None and not 0 < self.burst_interval < 1e8:
            raise BadSignal("the burst interval must be a positive number of seconds")
        if next(self.blocks("any", seconds), None) is None:
            raise BadSignal(f"{self.path.name} holds no values")

    def windows(
        self,
        motor: str,
        seconds: float,
        start: float = 0.0,
        sequence: int = 0,
        sensor: str = "main",
    ) -> Iterator[Block]:
        """Whole windows. They begin at `start` unless the source has a time of its own."""
        for recording, first in self._recordings(start):
            channels, _ = self._chosen(recording)
            if not channels:
                raise BadSignal(f"{recording.path.name} holds single values, and no waveform")
            for block in self._windows(recording, channels, motor, sensor, seconds, first):
                block.sequence, sequence = sequence, sequence + 1
                yield block

    def blocks(
        self,
        motor: str,
        seconds: float,
        start: float = 0.0,
        sequence: int = 0,
        sensor: str = "main",
    ) -> Iterator[Block]:
        """Its windows and its single values, in order of time."""
        numbers = defaultdict[str, Iterator[int]](lambda: count(sequence))
        for recording, first in self._recordings(start):
            channels, valued = self._chosen(recording)
            prefix = f"{sensor} " * (sensor != "main")
            runs = [_values(recording, c, motor, prefix, seconds, first) for c in valued]
            if channels:
                runs.append(self._windows(recording, channels, motor, sensor, seconds, first))
            for block in heapq.merge(*runs, key=lambda block: block.start):
                block.sequence = next(numbers[block.sensor])
                yield block

    def _recordings(self, start: float) -> Iterator[tuple[Recording, float]]:
        """Each with the time at which it begins."""
        for path, offset, stamp in self._files():
            recording = open_recording(path, self.rate)
            dated = recording.start if path == self.path else None
            own = stamp or dated or start + offset
            yield recording, own if self.start is None else self.start + offset

    def _chosen(self, recording: Recording) -> tuple[list[Channel], list[Channel]]:
        """The channels of its waveform, and those of single values."""
        named = [channel for name in self.channels for channel in recording.choose([name])]
        valued = [c for c in named or recording.channels if c.quantity and (c.slow or not named)]
        waves = [channel.name for channel in named if channel not in valued]
        channels = recording.choose(waves) if waves or not named else []
        if valued and not named and all(channel.slow for channel in channels):
            for channel in channels:
                _warn(f"{channel.name!r} is left out: its heading has no known quantity or unit")
            return [], valued
        for channel in channels:
            if not (self.unit or channel.is_understood):
                _warn(f"the unit {channel.unit!r} is not understood: zones need --unit")
        for channel in (c for c in valued if channels and not (c.rate or c.slow)):
            _warn(f"{channel.name!r} is left out: it has no times of its own")
        return channels, [c for c in valued if c.rate or c.slow or not channels]

    def _windows(
        self,
        recording: Recording,
        channels: list[Channel],
        motor: str,
        sensor: str,
        seconds: float,
        start: float,
    ) -> Iterator[Block]:
        path, rate = recording.path, _checked_rate(recording.path, channels[0])
        unit, scale, _ = channels[0].scaled(self.unit)
        rpm = recording.rpm if self.rpm is None else self.rpm
        size = self.burst_samples or max(round(seconds * rate), MIN_WINDOW)
        step = self.burst_interval if self.burst_samples and self.burst_interval else size / rate
        whole = path != self.path  # a snapshot
        pieces = _cut(
            recording.chunks(channels), None if whole else size, path, self.short_is_whole
        )
        for number, (samples, speeds) in enumerate(pieces):
            if speeds is not None and self.rpm is None:
                mean = abs(float(speeds.mean()))
                rpm = mean if np.isfinite(mean) else None
            yield Block(
                motor, samples, rate, start + number * step, 0, sensor, rpm, unit, scale, True
            )

    def _files(self) -> list[tuple[Path, float, float | None]]:
        """Each file in order, with seconds since the first, and its time if that is known."""
        if not self.path.is_dir():
            return [(self.path, 0.0, None)]
        paths = [p for p in self.path.iterdir() if p.is_file() and not _NOTES.fullmatch(p.name)]
        if not paths:
            raise BadSignal(f"{self.path} has no recordings in it")
        stamps = {path: stamp for path in paths if (stamp := _time_in(path.name)) is not None}
        if len(set(stamps.values())) == len(paths):
            first = min(stamps.values())
            return [
                (p, stamps[p] - first, stamps[p]) for p in sorted(paths, key=stamps.__getitem__)
            ]
        if not self.burst_interval:
            odd = min(set(paths) - stamps.keys() or paths)
            raise BadSignal(
                f"{odd.name} has no time of its own in its name, such as 2027-01-31_14-00-00: "
                "give --burst-interval to take the files in order of name"
            )
        paths.sort(
            key=lambda p: [s.zfill(20) if s.isdigit() else s for s in re.split(r"(\d+)", p.name)]
        )
        return [(path, number * self.burst_interval, None) for number, path in enumerate(paths)]


@lru_cache(maxsize=64)
def _warn(text: str) -> None:
    """Once, though a file is opened often."""
    logging.getLogger(__name__).warning(text)


def _checked_rate(path: Path, channel: Channel) -> float:
    if channel.slow:
        raise BadSignal(
            f"{path.name} is sampled at under 50 Hz, too slowly for a waveform. If it holds "
            "single values, give each heading its unit, as in 'bearing (°C)'"
        )
    if channel.rate is None:
        raise BadSignal(
            f"{path.name} does not say its sample rate: give --sample-rate (sample_rate)"
        )
    if not MIN_RATE <= channel.rate <= MAX_RATE:
        raise BadSignal(rate_problem(channel.rate))
    return channel.rate


def _values(
    recording: Recording, channel: Channel, motor: str, prefix: str, seconds: float, start: float
) -> Iterator[Block]:
    """Each of a log's; and of a column beside a waveform, the first in each window."""
    sensor = prefix + (heading(channel.name).replace("_", " ") or channel.quantity)
    last = -1.0
    for values, times in recording.timed(channel):
        turns = times // seconds
        wanted = np.isfinite(times) & (channel.slow | (np.diff(turns, prepend=last) > 0))
        last = turns[-1] if len(turns) else last
        for value, time in zip(values[wanted].tolist(), times[wanted].tolist(), strict=True):
            yield value_block(motor, channel.quantity, value, start + time, channel.unit, sensor)


def _time_in(name: str) -> float | None:
    if unix := re.search(r"(?<!\d)(1\d{9})(\d{3})?(?!\d)", name):
        return float(unix[1])
    found = _STAMP.search(name)
    if found is None:
        return None
    try:
        return datetime.fromisoformat("{}{}{}T{}{}{}Z".format(*found.groups("00"))).timestamp()
    except ValueError:
        return None


def _cut(
    chunks: Iterator[tuple[Array, Array | None]], size: int | None, path: Path, short_is_whole: bool
) -> Iterator[tuple[Array, Array | None]]:
    """Pieces of `size` frames, or all as one."""
    if size is not None and not MIN_WINDOW <= size <= MAX_FRAMES:
        raise BadSignal(
            f"a window would be {size} samples, and must be {MIN_WINDOW} to {MAX_FRAMES}"
        )
    held, speeds, total = None, None, 0
    for samples, rpm in chunks:
        total += samples.shape[1]
        held = samples if held is None else np.hstack([held, samples])
        speeds = rpm if speeds is None or rpm is None else np.hstack([speeds, rpm])
        if size is None and total > MAX_FRAMES:
            raise BadSignal(
                f"{path.name} is too long for a snapshot, which is up to {MAX_FRAMES} samples"
            )
        while size and held.shape[1] >= size:
            yield held[:, :size], None if speeds is None else speeds[:size]
            held, speeds = held[:, size:], None if speeds is None else speeds[size:]
    if short_is_whole and size and total < size:
        size = None
    if held is None or total < (size or MIN_WINDOW):
        raise BadSignal(
            f"{path.name} has {total} samples, and one window needs {size or MIN_WINDOW}"
        )
    if size is None:
        yield held, speeds
