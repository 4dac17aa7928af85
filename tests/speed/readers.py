"""How each reader's time and memory grow with its file."""

import json
import multiprocessing
import re
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import h5py
import nptdms
import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pyuff
import soundfile
from scipy.io import savemat

from judder.signals.recordings.source import Source

RATE = 12_000
COLUMNS = ["Format", "Signal", "Read in", "Ten times the file takes", "And more memory by"]


def _text(row: str, head: str = ""):
    def write(path: Path, samples: np.ndarray) -> None:
        with path.open("w") as file:
            file.write(head)
            file.writelines(row.format(n / RATE, x) for n, x in enumerate(samples.tolist()))

    return write


def _workbook(path: Path, samples: np.ndarray) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [["fs", RATE], *zip(samples.tolist())]:
        sheet.append(row)
    book.save(path)


def _hdf5(path: Path, samples: np.ndarray) -> None:
    with h5py.File(path, "w") as file:
        file["x"], file["fs"] = samples, RATE


def _parquet(path: Path, samples: np.ndarray) -> None:
    table = pyarrow.table({"t": np.arange(len(samples)) / RATE, "x": samples})
    pyarrow.parquet.write_table(table, path)


def _tdms(path: Path, samples: np.ndarray) -> None:
    with nptdms.TdmsWriter(path) as writer:
        for second in samples.reshape(-1, RATE):
            writer.write_segment(
                [nptdms.ChannelObject("a", "x", second, {"wf_increment": 1 / RATE})]
            )


def _uff(path: Path, samples: np.ndarray) -> None:
    record = dict.fromkeys(
        ["func_type", "abscissa_spacing", "rsp_node", "rsp_dir", "ref_node", "ref_dir"], 1
    )
    record |= dict.fromkeys(
        ["binary", *(f"{part}_spec_data_type" for part in ("abscissa", "ordinate", "orddenom"))], 0
    )
    record |= {"type": 58, "data": samples, "x": np.arange(len(samples)) / RATE}
    pyuff.UFF(str(path)).write_sets([record], "overwrite")


_LVM = (
    "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t.\nX_Columns\tOne\n***End_of_Header***\t\n\t\n"
    f"Channels\t1\t\nDelta_X\t{1 / RATE}\t\n***End_of_Header***\t\t\nX_Value\tx\tComment\n"
)
# Each with its file's name, its writer, and the seconds of the smaller file.
FORMATS = {
    "CSV with a clock": ("a.csv", _text("{:.7f},{}\n"), 60),
    "Text with labels": ("a.txt", _text("[{:.7f}] x={} g\n"), 60),
    "Parquet with a clock": ("a.parquet", _parquet, 60),
    "FLAC": ("a.flac", lambda path, x: soundfile.write(path, x / 8, RATE), 60),
    "TDMS": ("a.tdms", _tdms, 60),
    "HDF5": ("a.h5", _hdf5, 60),
    "MAT v5, read whole": ("a.mat", lambda path, x: savemat(path, {"x": x, "fs": RATE}), 60),
    "JSON, read whole": (
        "a.json",
        lambda path, x: path.write_text(json.dumps({"fs": RATE, "x": x.tolist()})),
        60,
    ),
    "UFF as text, read whole": ("a.uff", _uff, 20),
    "LabVIEW, read whole": ("a.lvm", _text("{:.7f}\t{}\n", _LVM), 20),
    "Workbook, read whole": ("a.xlsx", _workbook, 5),
}


def _read(path: Path, seconds: int) -> tuple[float, float]:
    began = time.perf_counter()
    assert sum(1 for _ in Source(path).windows("motor", 1.0)) == seconds
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return time.perf_counter() - began, int(peak[1]) / 1000


def _apart(path: Path, seconds: int) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_read, path, seconds).result()


def growth(folder: Path) -> Iterator[list[str]]:
    for kind, (name, write, seconds) in FORMATS.items():
        costs = []
        for length in (seconds, 10 * seconds):
            write(folder / name, np.random.default_rng(0).normal(size=length * RATE).round(4))
            costs.append(min(_apart(folder / name, length) for _ in range(2)))
        (folder / name).unlink()
        (short, little), (long, much) = costs
        yield [
            kind,
            f"{seconds} s",
            f"{short:.2f} s",
            f"{long / short:.1f}x",
            f"{max(much - little, 0):.0f} MB",
        ]
