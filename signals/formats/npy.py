from pathlib import Path

from numpy.lib.format import open_memmap

from ..errors import BadSignal
from .table import Table, lines_of


def read(path: Path) -> Table:
    array = open_memmap(path, "r")
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise BadSignal(
            f"it holds {array.dtype} in shape {array.shape}, not 1-D or 2-D real numbers"
        )
    # Mapped anew for each chunk, or every page that was read would stay in memory.
    return Table.of(lines_of("", lambda: open_memmap(path, "r")))
