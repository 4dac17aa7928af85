from pathlib import Path

import numpy as np
import pyuff

from ..errors import BadSignal
from .table import Column, Table, check_fits_memory

_FUNCTION, _TIME_RESPONSE = 58, 1


def read(path: Path) -> Table:
    check_fits_memory(path)
    file = pyuff.UFF(str(path))
    with path.open("rb") as raw:
        raw.seek(max(path.stat().st_size - 200, 0))
        if len(file.get_set_types()) and not raw.read().rstrip(b" \r\n\0\x1a").endswith(b"-1"):
            raise BadSignal("it is cut short")
    found = []
    for number in np.flatnonzero(file.get_set_types() == _FUNCTION):
        record = file.read_sets(int(number))
        if record["func_type"] != _TIME_RESPONSE:
            continue
        step = record["abscissa_inc"] if record["abscissa_spacing"] else 0
        name = record["id1"].strip() or f"set {number + 1}"
        unit = record["ordinate_axis_units_lab"].removesuffix("NONE")  # the format's blank
        found.append(
            (Column(name, len(record["data"]), 1 / step if step else None, unit), record["data"])
        )
    return Table.of(found)
