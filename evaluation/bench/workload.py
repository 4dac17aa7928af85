"""A fleet in its steady state: every motor different, one in twenty faulty, many faults taught."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from ...monitor import Monitor
from ...monitor.commissioning import Commissioning, take_shots
from ...registry import Registry
from ...signals import CONDITIONS, Block, Duty, SimulatedMotor

FAULTY_ONE_IN = 20
LEARNED, TAKES = 8, 3  # seconds that each motor is learned from, and that it then repeats
WARM_UP = 14  # rounds, by when every alert is open and has its shots


def _duty(number: int) -> Duty:
    return Duty(condition=CONDITIONS[1 + number % (len(CONDITIONS) - 1)])


class Workload:
    """Commissions its motors in a registry, and keeps the signal that they will repeat."""

    def __init__(self, registry: Registry, motors: int = 2000, faults: int = 100) -> None:
        self.takes: list[list[Block]] = []
        commissioning = Commissioning(Monitor(registry))
        for number in range(motors):
            motor = SimulatedMotor(f"motor-{number}")
            commissioning.add(list(motor.blocks(LEARNED)))
            commissioning.finish(motor.name)
            faulty = number % FAULTY_ONE_IN == 0
            self.takes.append(
                list(motor.blocks(TAKES, _duty(number // FAULTY_ONE_IN) if faulty else None))
            )
            if (
                number % max(motors // faults, 1) == 0
                and len(registry.log.knowledge.faults) < faults
            ):
                shots = take_shots(
                    registry, [list(motor.blocks(3, _duty(number // FAULTY_ONE_IN)))]
                )
                registry.teach(f"fault-{number}", shots, force=True)

    def rounds(self, count: int, first: int = 0, seconds: int = 1) -> Iterator[list[Block]]:
        """A block from every motor, `count` times. Their minutes turn over at different moments."""
        for turn in range(first, first + count):
            yield [
                replace(
                    takes[0],
                    samples=takes[turn % TAKES].samples
                    if seconds == 1
                    else np.hstack([takes[s % TAKES].samples for s in range(seconds)]),
                    start=1000.0 + number % 60 + turn * seconds,
                    sequence=100 + turn,
                )
                for number, takes in enumerate(self.takes)
            ]
