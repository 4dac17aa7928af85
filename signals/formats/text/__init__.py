"""Delimited text, as instruments, loggers and spreadsheets write it. Every line and every column is
data, a heading, a unit, a clock or a remark, and the table says which."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ...arrays import Array
from ..remarks import stated_rate, stated_sensitivity, stated_unit
from ..spelling import encoding_of
from ..table import CLOCK_TIME, Account, Column, Table
from .frame import Frame
from .layout import MINUS, find_layout
from .rows import Rows

_HEAD_BYTES, _TAIL_BYTES, _CHUNK_CHARACTERS = 2**17, 2**15, 2**21
_REMEMBERED_BYTES = 2**25


def read(path: Path) -> Table:
    return read_from(lambda: path.open("rb"))


def read_from(opened: Callable[[], BinaryIO]) -> Table:
    with opened() as file:
        encoding, head, tail = _ends(file)
        size = file.tell()
    layout, account = find_layout(head), Account()
    frame = Frame(layout, head, tail, account)

    def parsed() -> Iterator[list[Array]]:
        rows = Rows(frame, account)
        with io.TextIOWrapper(opened(), encoding, errors="replace") as text:
            for number, lines in _chunks(text, frame):
                yield rows.parse(lines, number)
        rows.finish()

    # Its clock and each of its columns may be read in turn, so a short file is parsed only once.
    chunks = _remembered(parsed()) if size <= _REMEMBERED_BYTES else parsed

    def reader(chosen: Sequence[int]) -> Iterator[list[Array]]:
        for columns in chunks():
            yield [columns[number] for number in chosen]

    rate, unit = stated_rate(frame.remarks), stated_unit(frame.remarks)
    columns = [
        Column(name + CLOCK_TIME * (layout.kinds[place] == "c"), rate=rate, unit=own_unit)
        for place, name, own_unit in zip(layout.places, frame.names, frame.units, strict=True)
    ]
    sensitivity = stated_sensitivity(frame.remarks)
    return Table(columns, reader, unit=unit, sensitivity=sensitivity, account=account)


def _remembered[T](items: Iterator[T]) -> Callable[[], Iterator[T]]:
    """Any number of passes over them. Unlike with `tee`, each meets an error that the first met."""
    seen: list[T | Exception] = []

    def again() -> Iterator[T]:
        for place in count():
            if place == len(seen):
                try:
                    seen.append(next(items))
                except StopIteration:
                    return
                except Exception as error:
                    seen.append(error)
            if isinstance(item := seen[place], Exception):
                raise item
            yield item

    return again


def _ends(file: BinaryIO) -> tuple[str, list[str], list[str]]:
    """Its encoding, its first whole lines, and its last. A final line end gives an empty one."""
    start = file.read(_HEAD_BYTES)
    encoding = encoding_of(start)
    head = _lines(start.decode(encoding, "replace"))
    if len(start) < _HEAD_BYTES:
        return encoding, head, head
    file.seek(file.seek(0, io.SEEK_END) // 2 * 2 - _TAIL_BYTES)
    return encoding, head[:-1], _lines((start[:4] + file.read()).decode(encoding, "replace"))[3:]


def _lines(text: str) -> list[str]:
    return re.split("\r\n?|\n", text.replace(MINUS, "-"))


def _chunks(file: io.TextIOWrapper, frame: Frame) -> Iterator[tuple[int, list[str]]]:
    """Whole lines from the first of data to the last, and the number of each chunk's first."""
    for _ in range(frame.first_line):
        file.readline()
    number, held = frame.first_line + 1, [""]
    while text := file.read(_CHUNK_CHARACTERS):
        lines = held[:-1] + (held[-1] + text.replace(MINUS, "-")).split("\n")
        is_last = len(text) < _CHUNK_CHARACTERS
        ready = max(len(lines) - len(frame.closing) - (not is_last), 0)
        lines, held = lines[:ready], lines[ready:] or [""]
        if len(held[-1]) > _CHUNK_CHARACTERS:
            raise ValueError(f"line {number + ready} has no end")
        yield number, lines
        number += ready
        if is_last:
            return
    yield number, held[: len(held) - len(frame.closing)]
