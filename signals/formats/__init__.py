"""One reader for each kind of file. Each finds the columns, and leaves their meaning to others."""

from importlib import import_module
from pathlib import Path

from ..errors import BadSignal
from .table import Column, Table, blaming

__all__ = ["Column", "Table", "read_table"]

# By extension: the name that people know it by, and the module that reads it. The rest is text.
_READERS = {
    ".npy": ("NumPy", "npy"),
    ".wav": ("WAV", "sound"),
    ".flac": ("FLAC", "sound"),
    ".mat": ("MATLAB", "matlab"),
    ".tdms": ("TDMS", "tdms"),
    ".uff": ("UFF", "uff"),
    ".unv": ("UFF", "uff"),
    ".lvm": ("LabVIEW", "lvm"),
    ".parquet": ("Parquet", "parquet"),
    ".pq": ("Parquet", "parquet"),
}


def read_table(path: Path) -> Table:
    kind, module = _READERS.get(path.suffix.lower(), ("delimited text", "text"))
    read = import_module(f".{module}", __name__).read
    if not path.is_file():
        raise BadSignal(f"there is no file {path}")
    with blaming(path, kind):
        if not path.stat().st_size:
            raise BadSignal("the file is empty")
        table: Table = read(path)
        if not table.columns:
            raise BadSignal("it holds no signal")
    table.path, table.kind = path, kind
    return table
