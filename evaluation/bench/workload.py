"""Fleets to time: every motor different, one in twenty faulty, and many faults taught."""

from collections.abc import Iterator
from dataclasses import replace as with_changes

import numpy as np
from msgspec.structs import replace

from ...monitor import Monitor
from ...monitor.commissioning import Commissioning, take_shots
from ...registry import Registry
from ...signals import CONDITIONS, Block, Duty, SimulatedMotor

FAULTY_ONE_IN = 20
LEARNED = 8  # seconds that each motor is learned from
WARM_UP = 14  # rounds, by when every alert of a steady fleet is open and has its shots


class Workload:
    """A steady fleet, commissioned in a registry. Each motor then repeats three seconds."""

    def __init__(self, registry: Registry, motors: int = 2000, faults: int = 100) -> None:
        self.takes: list[list[Block]] = []
        self._monitor = Monitor(registry)
        self._commissioning = Commissioning(self._monitor)
        spacing = max(motors // max(faults, 1), 1)
        for number in range(motors):
            motor = SimulatedMotor(f"motor-{number}")
            self.takes.append(self._prepare(motor, number))
            if number % spacing == 0 and number // spacing < faults:
                shots = take_shots(registry, [list(motor.blocks(3, _fault(number)))])
                registry.teach(f"fault-{number}", shots, force=True)

    def rounds(self, count: int, first: int = 0, seconds: int = 1) -> Iterator[list[Block]]:
        """A block from every motor, `count` times. Their minutes turn over at different moments."""
        for turn in range(first, first + count):
            yield [self._block(number, turn, seconds) for number in range(len(self.takes))]

    def _block(self, number: int, turn: int, seconds: int) -> Block:
        takes = [self._take(number, turn * seconds + second) for second in range(seconds)]
        samples = np.hstack([take.samples for take in takes]) if takes[1:] else takes[0].samples
        start = 1000.0 + number % 60 + turn * seconds
        return replace(takes[0], samples=samples, start=start, sequence=1000 + turn)

    def _prepare(self, motor: SimulatedMotor, number: int) -> list[Block]:
        self._commission(list(motor.blocks(LEARNED)))
        return list(motor.blocks(3, None if number % FAULTY_ONE_IN else _fault(number)))

    def _take(self, number: int, second: int) -> Block:
        return self.takes[number][second % 3]

    def _commission(self, blocks: list[Block]) -> None:
        self._commissioning.add(blocks)
        self._commissioning.finish(blocks[0].motor)


class ChangingWorkload(Workload):
    """A fleet in which nothing stands still. Each motor goes round three speeds and loads, of which
    it has learned two. A third send no rpm. A tenth are learning, each so far along that baselines
    are fitted at their natural rate. Faults begin one after another, so alerts keep opening.
    """

    DUTIES = (Duty(1.0, 0.8), Duty(0.85, 0.6), Duty(0.7, 0.4))
    HOLD = 6  # seconds at each, of which the first is the ramp to it
    FAULTS_BEGIN_WITHIN = 2 * WARM_UP

    def _prepare(self, motor: SimulatedMotor, number: int) -> list[Block]:
        def heard(seconds: int, duty: Duty) -> list[Block]:
            blocks = motor.blocks(seconds, duty)
            return [replace(block, rpm=block.rpm if number % 3 else None) for block in blocks]

        if number % 10 == 5:
            self._monitor.process(heard(number // 10 % 120, self.DUTIES[0]))
        else:
            learned = (heard(1 + LEARNED, duty)[1:] for duty in self.DUTIES[::2])
            self._commission([block for blocks in learned for block in blocks])
        conditions = ["normal"] if number % FAULTY_ONE_IN else ["normal", _fault(number).condition]
        duties = (with_changes(duty, condition=c) for c in conditions for duty in self.DUTIES)
        return [block for duty in duties for block in heard(3, duty)]

    def _take(self, number: int, second: int) -> Block:
        takes, (duty, held) = self.takes[number], divmod(number + second, self.HOLD)
        has_begun = second >= number // FAULTY_ONE_IN % self.FAULTS_BEGIN_WITHIN
        own = takes[-9:] if has_begun else takes[:9]
        return own[3 * (duty % 3) + (held and 1 + held % 2)]


def _fault(number: int) -> Duty:
    return Duty(condition=CONDITIONS[1 + number // FAULTY_ONE_IN % (len(CONDITIONS) - 1)])
