"""python -m speed [--all | --only TABLE ...] [--write-docs]"""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np

from judder.evaluation.page import fill, table

from . import commands, intake, race, readers, scale, upgrade
from .spread import RUNS, spread
from .track import Track

PAGE, RESULTS = Path("docs/performance.md"), Path("build/bench.json")
PIPELINES = {
    "judder": "Our worker with its defaults, one second a message",
    "judder_changing": "The same, on a fleet that changes",
    "literal": "Faust, one 512-sample JSON window a message, a CNN call and a FAISS search each",
    "quix_cnn": "Quix Streams, one second a message, the paper's CNN batched, FAISS",
    "faust_limit": "A Faust agent that reads the same messages and answers each, with no work",
    "quix_monitor": "Quix Streams around our `Monitor`, on Redis",
    "judder_packed": f"Our worker, {race.PACKED_SECONDS} seconds a message, with `--pack-verdicts`",
    "monitor": "`Monitor` alone, with no transport",
}


def side_by_side(track: Track) -> str:
    runs = race.race(track, RUNS)
    rates = {key: float(np.median(own)) for key, own in runs.items()}
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps({"motors_per_core": rates, "runs": runs}, indent=2))
    rows = [
        [f"`{key}`", text, spread(runs[key]), spread(np.divide(runs["judder"], runs[key]), ".2f")]
        for key, text in PIPELINES.items()
    ]
    return table(["Key", "Pipeline", "Motors per core", "`judder` over it"], rows)


def promptness(track: Track) -> Iterator[tuple[str, str]]:
    rate = json.loads(RESULTS.read_text())["motors_per_core"]["judder"]
    runs = [race.delays(track) for _ in range(RUNS)]
    yield "Half load, in motors", spread([run["load"] for run in runs])
    for key, text in {
        "median": "Send to verdict at half load, median",
        "p99": "The same, p99",
        "label": "From a label to its use on a worker, worst of five",
        "takeover": "A new worker's first verdicts for 1,000 motors",
    }.items():
        yield text, spread([1000 * run[key] for run in runs], unit=" ms")
    yield "Each of two workers, against one", f"{race.two_workers(track) / rate:.0%}"


WAYS_IN = intake.senders, intake.http, intake.mqtt_bridge, intake.opcua_bridge
TABLES = {
    "race": side_by_side,
    "scale": lambda track: table(
        ["Measure", "Result"], [*promptness(track), *scale.growth(track), *scale.console(track)]
    ),
    "intake": lambda track: table(
        ["Interface", "Motors per core"], [row for way in WAYS_IN for row in way(track)]
    ),
    "commands": lambda track: table(
        ["Command", "Takes"], [*commands.commands(track), *upgrade.migration(track)]
    ),
    "readers": lambda track: table(readers.COLUMNS, list(readers.growth(track.folder))),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Motors per core, side by side.")
    parser.add_argument("--motors", type=int, default=2000)
    parser.add_argument("--all", action="store_true", help="every table, and not only the race")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=["race"])
    parser.add_argument("--write-docs", action="store_true", help=f"put the tables in {PAGE}")
    options = parser.parse_args()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        track = Track(Path(folder), stack, options.motors)
        for name in TABLES if options.all else options.only:
            if options.write_docs:
                fill(PAGE, name, TABLES[name](track))
            else:
                print(TABLES[name](track), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
