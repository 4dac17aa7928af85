"""Breaks a running system in every way we know, then compares what came out with what went in."""

import argparse
import logging
import os
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

os.environ["OMP_NUM_THREADS"] = "1"

import embedded
import fleet
from traffic import Tally

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--short", action="store_true", help="fewer motors and faults")
parser.add_argument(
    "--acknowledge-early", action="store_true", help="break the workers, to show that this can fail"
)
options = parser.parse_args()
logging.getLogger("kafka").setLevel(logging.CRITICAL)

tally, random = Tally(), Random(options.seed)
with TemporaryDirectory() as scratch:
    try:
        fleet.run(Path(scratch), random, tally, options.short, options.acknowledge_early)
        if not options.acknowledge_early:
            embedded.run(Path(scratch), random, tally, options.short)
    except BaseException:
        for log in Path(scratch).glob("*.log"):
            print(log.name, log.read_text()[-3000:], sep="\n", file=sys.stderr)
        raise
print(
    *tally.problems,
    f"{tally.lost} windows lost, {tally.doubled} alerts doubled, {tally.muted} muted, {tally.labels_lost} labels lost",
    sep="\n",
)
sys.exit(bool(tally.lost or tally.doubled or tally.muted or tally.labels_lost or tally.problems))
