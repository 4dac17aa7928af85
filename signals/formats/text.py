"""Delimited text, as instruments and spreadsheets write it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import BadSignal, JudderError
from ..units import find_unit
from .spelling import encoding_of, parse_number, parse_time
from .table import MAX_COLUMNS, Column, Table

_HEAD_BYTES, _CHUNK_CHARACTERS = 2**17, 2**21
_MINUS = "\N{MINUS SIGN}"
_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf)", re.IGNORECASE)
_CLOCK = re.compile(r"(.*?)(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)(Z|[+-]\d\d:?\d\d)?")
_QUOTED_COMMA = re.compile(r'"([^",\n]*),(\d[^",\n]*)"')
_STATED_RATE = re.compile(
    r"\b(?:fs|sampl\w*[ _]?(?:rate|freq\w*))\b\W*(k?hz)?\W*(\d[\d.,]*\d)\W*(k?hz)?", re.IGNORECASE
)


@dataclass
class _Layout:
    delimiter: str | None  # None is any run of blanks
    first_line: int = 0  # of data, counted from 0

    def cells(self, line: str) -> list[str]:
        cells = next(csv.reader([line], delimiter=self.delimiter or " ", skipinitialspace=True), [])
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def kinds(self, line: str) -> str:
        """A letter for each cell: number, clock time, or text."""
        return "".join(
            "n"
            if _NUMBER.fullmatch(cell)
            else "c"
            if _CLOCK.fullmatch(cell)
            else "t"
            if cell
            else " "
            for cell in self.cells(line)
        )

    def plain(self, text: str) -> str:
        """With decimal points for decimal commas."""
        return (
            _QUOTED_COMMA.sub(r"\1.\2", text) if self.delimiter == "," else text.replace(",", ".")
        )


def read(path: Path) -> Table:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    encoding = encoding_of(head)
    lines = re.split("\r\n?|\n", head.decode(encoding, "replace").replace(_MINUS, "-"))
    if len(head) == _HEAD_BYTES:
        lines.pop()  # it may be cut
    layout, kinds = _find_layout(lines)
    places = [place for place, kind in enumerate(kinds) if kind in "nc"]
    above = [line for line in lines[: layout.first_line] if _has_content(line)]
    rate = _stated_rate(above)
    names = _names(layout, above, kinds)
    columns = [Column(names[p] + " (time, s)" * (kinds[p] == "c"), rate=rate) for p in places]

    def reader(chosen: Sequence[int]) -> Iterator[list[Array]]:
        wanted = [places[i] for i in chosen]
        clocks: Any = {place: _clock_seconds for place in wanted if kinds[place] == "c"}

        def parse(rows: list[str]) -> Array:
            return np.loadtxt(
                rows,
                delimiter=layout.delimiter,
                usecols=wanted,
                ndmin=2,
                quotechar='"',
                comments=None,  # or a spreadsheet's #N/A would vanish
                converters=clocks or None,
            )

        for number, rows in _chunks(path, encoding, layout):
            try:
                yield list(parse(rows).T)
            except ValueError:
                yield list(_parse_with_care(rows, number, parse).T)

    return Table(columns, reader)


def _find_layout(lines: list[str]) -> tuple[_Layout, str]:
    """The delimiter under which the last lines are numbers, and where such lines begin."""
    filled = [line for line in lines if _has_content(line)]
    last = filled[-min(len(filled) // 2 + 1, 60) :]
    if any(len(line) > 32 * MAX_COLUMNS for line in last) or not last:
        raise BadSignal(f"it has no rows of up to {MAX_COLUMNS} numbers; time must run downwards")
    for delimiter in ("\t", ";", "|", ",", None):
        layout = _Layout(delimiter)
        if delimiter and sum(delimiter in line for line in last) * 2 <= len(last):
            continue
        rows = list(map(layout.kinds, last))
        kinds, count = Counter(rows).most_common(1)[0]
        glued = delimiter == "," and any(re.search(r"\d\s+[+-]?\d+,", line) for line in last)
        if "n" in kinds and 3 * count > len(last) and not (glued and "c" not in kinds):
            break
    else:
        raise BadSignal("it has no columns of numbers")
    # A column that is partly numbers is signal with a fault in it, which must not go unnoticed.
    kinds = "".join(
        "n" if 5 * sum(row[place : place + 1] == "n" for row in rows) > len(rows) else kind
        for place, kind in enumerate(kinds)
    )
    if delimiter == "," and kinds == "nn" and _is_one_column(filled):
        layout, kinds = _Layout(None), "n"
    # A first row may have more cells than the rest, but what it shares with them is alike.
    for layout.first_line, line in enumerate(lines):
        if _is_data(layout.kinds(line), kinds):
            _check_commas(layout, lines[layout.first_line :])
            return layout, kinds
    raise BadSignal("its rows do not agree on which columns hold numbers")


def _is_data(kinds: str, usual: str) -> bool:
    return kinds.startswith(usual) or (
        "n" in kinds and "t" not in kinds and len(kinds) * 2 > len(usual) > 1
    )


def _is_one_column(lines: list[str]) -> bool:
    """Whether "0,125" is one number with a decimal comma, and not two."""
    if any(re.search(r"\.|, |,-|\"", line) for line in lines[-20:]):
        return False
    return (
        any(re.fullmatch(r"-0,\d+|-?\d+,0\d+.*", line.strip()) for line in lines)
        or "," not in lines[0]
    )


def _check_commas(layout: _Layout, lines: list[str]) -> None:
    """Counts such as 987 and 1,234 must not be read as if the second were the smaller."""
    for column in zip(
        *(layout.cells(line) for line in lines[:500] if _has_content(line)), strict=False
    ):
        marked = [cell for cell in column if "," in cell]
        large = any(re.fullmatch(r"-?\d{2,3}", cell) for cell in column)
        if marked and large and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in marked):
            raise BadSignal(f"{marked[0]!r} is ambiguous: save it without thousands separators")


def _names(layout: _Layout, above: list[str], kinds: str) -> list[str]:
    """From the header, and from a row of units under it."""
    rows = [layout.cells(line.lstrip("#% ")) for line in above[-2:]]
    if len(kinds) == 1 and layout.delimiter is None:
        rows = [[line.strip('#%" ')] for line in above[-2:] if not _STATED_RATE.search(line)]
    rows = [row for row in rows if len(row) >= len(kinds)]
    names = rows[-1] if rows else [""] * len(kinds)
    if len(rows) == 2 and any(
        find_unit(cell.strip("()[]")) or cell in ("s", "ms") for cell in names
    ):
        names = [f"{name} ({unit.strip('()[]')})" for name, unit in zip(*rows, strict=False)]
    return [name or f"column {place}" for place, name in enumerate(names)]


def _stated_rate(lines: list[str]) -> float | None:
    for line in lines:
        if stated := _STATED_RATE.search(line):
            kilo = (stated[1] or stated[3] or "").lower() == "khz"
            try:
                return parse_number(stated[2]) * (1000 if kilo else 1)
            except JudderError:
                return None
    return None


def _chunks(path: Path, encoding: str, layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    """Whole lines, and the number of the first."""
    with path.open(encoding=encoding, errors="replace") as file:
        for _ in range(layout.first_line):
            file.readline()
        number = layout.first_line + 1
        while text := file.read(_CHUNK_CHARACTERS):
            text += file.readline(_CHUNK_CHARACTERS)
            rows = layout.plain(text.replace(_MINUS, "-")).removesuffix("\n").split("\n")
            if any(map(_is_row, rows)):
                yield number, rows
            number += len(rows)


def _parse_with_care(
    rows: list[str], first_number: int, parse: Callable[[list[str]], Array]
) -> Array:
    """Skip remarks and rows that hold only delimiters, and name the line that is at fault."""
    filled = [(number, row) for number, row in enumerate(rows, first_number) if _is_row(row)]
    with suppress(ValueError):
        return parse([row for _, row in filled])
    while len(filled) > 1:
        half = filled[: len(filled) // 2]
        try:
            parse([row for _, row in half])
            filled = filled[len(half) :]
        except ValueError:
            filled = half
    number, row = filled[0]
    raise BadSignal(f"line {number} lacks a number where the others have one: {row[:60]!r}")


def _has_content(line: str) -> bool:
    return bool(line.strip(' \t;,|."\x1a'))


def _is_row(line: str) -> bool:
    return _has_content(line) and line.split()[:1] != ["#"]


def _clock_seconds(cell: str) -> float:
    clock = _CLOCK.fullmatch(cell.strip())
    if clock is None:
        raise ValueError(cell)
    return _midnight(clock[1]) + 3600 * int(clock[2]) + 60 * int(clock[3]) + float(clock[4])


@lru_cache(maxsize=8)
def _midnight(date: str) -> float:
    try:
        return parse_time(date.strip("T ")) if date.strip() else 0.0
    except JudderError:  # the time of day is enough to give the rate
        return 0.0
