"""The `judder` command. Commands import what they need when they run, so that --help is quick."""

import gc
import os
import sys

import typer

from ..stream.gateway.command import run_command
from .app import app
from .commands import (
    accounts,
    alerts,
    diagnosis,
    faults,
    learning,
    motors,
    recordings,
    reporting,
    running,
    upkeep,
)

__all__ = [
    "accounts",
    "alerts",
    "app",
    "diagnosis",
    "faults",
    "learning",
    "main",
    "motors",
    "recordings",
    "reporting",
    "running",
    "upkeep",
]


def main() -> None:
    if sys.argv[1:2] not in (["train"], ["evaluate"]):
        # Batches are small, and idle threads spin: more processes scale better than more threads.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        run_command(_run, "judder")
    finally:
        gc.freeze()  # or every library is walked once more on the way out


def _run() -> object:
    try:
        return app(sys.argv[1:] or ["--help"], prog_name="judder", standalone_mode=False)
    except typer.Abort:
        return 130
