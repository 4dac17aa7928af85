"""Recordings or the simulator, sent as a gateway would send them."""

import itertools
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..signals import Block, Duty, SimulatedMotor
from ..signals.plan import Step
from .producer import Producer
from .tape import Tape


def send_steps(producer: Producer, steps: Sequence[Step], seconds: float, live: bool) -> int:
    """Teach rows go to the shots topic. A worker learns from whatever it is sent first."""
    tape, count = Tape(seconds, start=time.time()), 0
    for step in steps:
        with step.blamed():
            for block in _paced(tape.play(step), live):
                if step.role == "teach":
                    producer.teach(step.label, block, force=True)
                else:
                    producer.send_block(block)
                count += 1
    return count


def simulate(
    motors: int, seconds: int | None, faults: Mapping[str, Duty], fault_after: int, seed: int = 0
) -> Iterator[Block]:
    """A second from each of motor-1, motor-2 and so on in turn, for `seconds` or for ever."""
    start = time.time()
    fleet = [SimulatedMotor(f"motor-{number + 1}", seed, start=start) for number in range(motors)]
    for second in itertools.count() if seconds is None else range(seconds):
        for motor in fleet:
            yield motor.block(faults.get(motor.name) if second >= fault_after else None)


def send_blocks(producer: Producer, blocks: Iterable[Block], live: bool) -> int:
    count = 0
    for block in _paced(blocks, live):
        producer.send_block(block)
        count += 1
    return count


def _paced(blocks: Iterable[Block], live: bool) -> Iterator[Block]:
    ahead = None
    for block in blocks:
        if live:
            ahead = block.start - time.monotonic() if ahead is None else ahead
            time.sleep(max(block.start - ahead - time.monotonic(), 0))
        yield block
