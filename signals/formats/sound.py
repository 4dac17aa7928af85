import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import soundfile

from ..arrays import Array
from ..errors import BadSignal
from .table import CHUNK, Column, Table

# The type to read as, and the shift that gives back the stored integers.
_STORED = {"PCM_16": ("int16", 0), "PCM_24": ("int32", 8), "PCM_32": ("int32", 0)}
_STORED |= {"PCM_S8": ("int16", 8), "PCM_U8": ("int16", 8)}
_UNFINISHED = (0, 2**32 - 1)  # lengths that a recorder writes while it is still streaming


def read(path: Path) -> Table:
    info = soundfile.info(path)
    short = re.search(r"^data : (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
    if short and int(short[1]) > int(short[2]) and int(short[1]) not in _UNFINISHED:
        raise BadSignal(f"it is cut short: {short[2]} of {short[1]} bytes of signal are there")
    dtype, shift = _STORED.get(info.subtype, ("float64", 0))

    def reader(chosen: Sequence[int]) -> Iterator[list[Array]]:
        for chunk in soundfile.blocks(path, CHUNK, dtype=dtype, always_2d=True):
            yield [chunk[:, i] >> shift if shift else chunk[:, i] for i in chosen]

    names = [f"channel {number + 1}" for number in range(info.channels)]
    return Table([Column(name, info.frames, info.samplerate) for name in names], reader)
