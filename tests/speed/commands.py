"""Whole commands, on small inputs and large."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from judder.signals import CONDITIONS, Duty, SimulatedMotor
from rig import JUDDER, Process

from .spread import RUNS, spread
from .track import Track

LARGE_BYTES = 2 * 10**9
AS_INSTALLED = {"PYTHONDONTWRITEBYTECODE": ""}


def timed(folder: Path, *arguments: object) -> tuple[float, float]:
    """Seconds taken, and peak memory in MB."""
    began, peak = time.perf_counter(), 0
    with Process([*JUDDER, *arguments], folder / "command.log", variables=AS_INSTALLED) as process:
        while process.alive:
            with suppress(IndexError, OSError):  # it may end just now
                peak = process.memory(peak=True)
            time.sleep(0.005)
        if process.stop():
            raise RuntimeError(process.output[-2000:])
    return time.perf_counter() - began, peak / 1e6


def commands(track: Track) -> Iterator[tuple[str, str]]:
    folder, motor = track.folder, SimulatedMotor("motor-1")
    yield "`judder --help`", f"{min(timed(folder, '--help')[0] for _ in range(5)):.2f} s"
    minute = motor.block(seconds=60).samples[0]
    text = "".join(f"{value:.6f}\n" for value in minute / 2048).encode()
    for kind, size in (("wav", minute.nbytes), ("csv", len(text))):
        paths, minutes = (
            [folder / f"{name}.{kind}" for name in ("small", "large")],
            LARGE_BYTES // size + 1,
        )
        for path, count in zip(paths, (1, minutes), strict=True):
            with (
                soundfile.SoundFile(path, "w", 12_000, 1)
                if kind == "wav"
                else path.open("wb") as file
            ):
                for _ in range(count):
                    file.write(minute if kind == "wav" else text)
        for command in ("inspect", "diagnose", "replay"):
            small, large = (
                partial(timed, folder, command, path, "--sample-rate", 12_000, "--rpm", 1475)
                for path in paths
            )
            small()  # which leaves the bytecode that an installation has
            (times, (little, *_)), (long, much) = (
                zip(*(small() for _ in range(RUNS)), strict=True),
                large(),
            )
            yield (
                f"`{command}` of a {kind.upper()}: a minute; 2 GB ({minutes / 60:.1f} h)",
                f"{spread(times, '.1f', ' s')}; {long:.0f} s, with {max(much - little, 0):.0f} MB more",
            )
        paths[1].unlink()

    rows = ["file,motor,label,sample_rate,rpm"]
    for condition in CONDITIONS:
        np.save(
            folder / f"{condition}.npy",
            motor.block(Duty(condition=condition), seconds=10).samples * 9.80665 / 2048,
        )
        rows.append(f"{condition}.npy,motor-1,{condition},12000,1475")
    (folder / "manifest.csv").write_text("\n".join(rows))
    trainings = [
        timed(folder, "train", "manifest.csv", "--encoder", kind, "--replace")[0]
        for kind in ("spectral", "cnn")
    ]
    yield "`train` on 90 s of signal: spectral; CNN", "{:.1f} s; {:.1f} s".format(*trainings)

    redis = "--redis", track.fresh_redis()
    teach = (
        "teach",
        "new",
        "unbalance.npy",
        "--motor",
        "motor-1",
        "--rate",
        12_000,
        "--rpm",
        1475,
        "--force",
    )
    yield "`teach` from 10 s of signal", f"{timed(folder, *teach, *redis)[0]:.1f} s"
    saving, loading = (
        timed(folder, "backup", "backup", *redis),
        timed(folder, "restore", "backup", "--data-dir", "restored"),
    )
    megabytes = (folder / "backup").stat().st_size / 1e6
    yield (
        f"`backup`; `restore`, of {track.motors:,} motors ({megabytes:.0f} MB)",
        f"{saving[0]:.1f} s; {loading[0]:.1f} s",
    )
