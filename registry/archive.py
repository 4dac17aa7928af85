"""Files of records: a header, length-prefixed MessagePack frames and an end mark, gzipped."""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ..signals import JudderError
from .codec import decode, encode
from .log import FORMAT, check_format

MAX_FRAME = 2**29


def write_archive(path: Path, what: str, frames: Iterable[object]) -> None:
    """The file appears whole or not at all, readable by its owner alone."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as raw:
            # Signal and spectra hardly compress: gzip is here for its checksum.
            with gzip.GzipFile("", "wb", 0, raw) as file:
                file.write(f"judder {what} {FORMAT}\n".encode())
                for frame in map(encode, frames):
                    file.write(len(frame).to_bytes(4, "little") + frame)
                file.write(bytes(4))
            raw.flush()
            os.fsync(raw.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def read_archive(path: Path, what: str, kind: Any) -> Iterator[Any]:
    try:
        with gzip.open(path) as file:
            title, _, version = file.readline(100).rpartition(b" ")
            if title != f"judder {what}".encode():
                raise ValueError("its header says otherwise")
            check_format(path.name, int(version))
            while (mark := file.read(4)) != bytes(4):
                if not 0 < (size := int.from_bytes(mark, "little")) <= MAX_FRAME:
                    raise ValueError("it is cut short or damaged")
                yield decode(file.read(size), kind)
            file.read(1)  # reaching the end checks the sum
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error, msgspec.MsgspecError) as error:
        raise JudderError(f"{path.name} is not a whole Judder {what}: {error}") from None
