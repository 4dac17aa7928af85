"""`judder worker`, with ways to break it at exact moments. A file in CHAOS_FOLDER arms each one."""

import os
import signal
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

from judder.cli import main
from judder.embedding.encoders.encoder import Encoder
from judder.monitor.gate.learning import Health
from judder.monitor.state.fleet import FleetState
from judder.stream.kafka.faust_app import _BatchConsumer
from judder.stream.kafka.worker import Worker

FOLDER = Path(os.environ["CHAOS_FOLDER"])


def die_if_armed(moment):
    try:
        (FOLDER / moment).unlink()
    except FileNotFoundError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


def around(owner, name):
    original = getattr(owner, name)
    return lambda wrapper: setattr(
        owner, name, lambda *arguments, **named: wrapper(original, *arguments, **named)
    )


@around(Health, "fitted")
def _(fitted, *arguments):
    die_if_armed("while-learning")
    return fitted(*arguments)


@around(Worker, "_deliver")
def _(deliver, worker, output):
    opening = any(event.interrupts for event in output.results.events)
    if opening:
        die_if_armed("alert-stored")
    deliver(worker, output)
    if opening:
        die_if_armed("alert-published")


@around(FleetState, "checkpoint")
def _(checkpoint, state):
    checkpoint(state)
    die_if_armed("checkpointed")


@around(Encoder, "read")
def _(read, encoder, windows, *schema):
    if any(window.motor == "poison" for window in windows):
        raise RuntimeError("the encoder choked")
    return read(encoder, windows, *schema)


if os.environ.get("CHAOS_ACKNOWLEDGE_EARLY"):

    @around(_BatchConsumer, "_handle")
    async def _(handle, consumer, assignment, fetch):
        assignment.advance(assignment.moved(fetch))
        await consumer._acknowledge(assignment)
        return await handle(consumer, assignment, fetch)


main()
