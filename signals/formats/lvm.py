from pathlib import Path

import lvm_read
import numpy as np

from ..errors import BadSignal
from .spelling import encoding_of
from .table import Column, Table

MAX_BYTES = 200 * 2**20  # its library holds every number as a Python object


def read(path: Path) -> Table:
    if path.stat().st_size > MAX_BYTES:
        raise BadSignal("this format is read whole, so its limit is 200 MB: use TDMS")
    with path.open("rb") as raw:
        encoding = encoding_of(raw.read(4096))
    # Not lvm_read.read, which loads any pickle that lies beside the file, whatever it is told.
    lines = path.read_text(encoding, "replace").splitlines(keepends=True)
    file = lvm_read.read_lines(
        lines, "," if any(x.startswith("Separator,") for x in lines[:20]) else "\t"
    )
    segments = [file[n] for n in range(file["Segments"]) if len(file[n].get("data", ()))]
    if not segments:
        raise BadSignal("it holds no signal")
    first = segments[0]
    if any(segment["Channel names"] != first["Channel names"] for segment in segments):
        raise BadSignal("its segments have different channels")
    data = np.concatenate([segment["data"] for segment in segments])
    found = []
    # The header's lists skip the first X column, and no other.
    offset = first["Channel names"][0] == "X_Value"
    for number, name in enumerate(first["Channel names"][: data.shape[1]]):
        if name not in ("X_Value", "Comment"):
            step = dict(enumerate(first.get("Delta_X", ()))).get(number - offset, 0)
            unit = dict(enumerate(first.get("Y_Unit_Label", ()))).get(number - offset, "")
            column = Column(name, len(data), 1 / step if 0 < step < 1 else None, unit)
            found.append((column, data[:, number]))
    return Table.of(found)
