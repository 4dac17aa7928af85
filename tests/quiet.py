"""How often does a healthy, simulated plant raise an alert, and how soon does a fault?

python -m quiet bursts|continuous
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from judder.monitor import Monitor
from judder.signals import CONDITIONS, Block, Duty, SimulatedMotor
from judder.stream.playback import batched

DAY, SHIFT = 86_400, 28_800
RAMP_SECONDS = 20
PATIENCE = 30


class WorkingMotor:
    """A motor in a plant: shifts, stops, ramps, a neighbour, and the heat of the day.

    By its number it runs on a drive or at one speed, and has true, stale or no rpm.
    """

    def __init__(self, number: int, interval: float, seed: int) -> None:
        self._motor = SimulatedMotor(f"motor-{number}", seed)
        self._random = random = np.random.default_rng([seed, number])
        self._interval = interval
        self._tachometer = ("true", "stale", "none")[number % 3]
        self._set_points = [1.0] if number % 4 == 3 else [1.0, *random.uniform(0.55, 0.95, 2)]
        self._works_nights = random.random() < 0.6
        self._reported: tuple[float, float | None] = (-math.inf, None)
        self._change_at = self._neighbour_at = 0.0
        self._speed = self._target = self._load = self._neighbour = 0.0

    def blocks(self, count: int, fault: str = "normal") -> Iterator[Block]:
        for _ in range(count):
            block = self._motor.block(replace(self._duty(), condition=fault))
            if self._tachometer == "none":
                block.rpm = None
            elif self._tachometer == "stale":  # polled each minute; a burst may get the last one's
                if block.start >= self._reported[0] + 60 and self._random.random() < 0.8:
                    self._reported = block.start, block.rpm
                block.rpm = self._reported[1]
            if self._interval > 1:
                self._motor.wait(self._interval - 1)
            yield block

    def settle_into_work(self) -> None:
        """Run at one of its usual speeds from now on."""
        self._speed = self._target = self._random.choice(self._set_points)
        self._change_at = math.inf

    def _duty(self) -> Duty:
        now, random = self._motor.time, self._random
        if now >= self._change_at:
            night = now % DAY >= 2 * SHIFT and not self._works_nights
            stop = night or (now > 0 and random.random() < 0.1)
            unusual = len(self._set_points) > 1 and random.random() < 0.15
            self._target = (
                0
                if stop
                else random.uniform(0.5, 1.05)
                if unusual
                else random.choice(self._set_points)
            )
            self._load = random.uniform(0.4, 1.0)
            self._change_at = min(now + random.exponential(7200), (now // SHIFT + 1) * SHIFT)
        if now >= self._neighbour_at:
            self._neighbour = random.uniform(0.3, 1) * (random.random() < 0.4)
            self._neighbour_at = now + random.exponential(10_800)
        # A burst mostly finds the ramp over, and now and then lands in it.
        reach = (
            1 / RAMP_SECONDS
            if self._interval == 1
            else random.uniform(0, self._interval / RAMP_SECONDS)
        )
        self._speed += np.clip(self._target - self._speed, -reach, reach)
        load = self._load + 0.05 * math.sin(now / 200)
        return Duty(
            self._speed, load, warmth=math.sin(2 * math.pi * now / DAY), neighbour=self._neighbour
        )


@dataclass
class Quietness:
    motor_days: float = 0.0
    false_alerts: list[str] = field(default_factory=list)
    windows_to_alert: dict[str, list[float]] = field(default_factory=dict)


def measure(motors: int, days: float, interval: float, seed: int = 0) -> Quietness:
    """Each motor starts unknown, works for `days`, and then gets one fault."""
    found, monitor = Quietness(), Monitor()
    for number in range(motors):
        motor = WorkingMotor(number, interval, seed)
        for blocks in batched(motor.blocks(round(days * DAY / interval))):
            found.false_alerts += [
                f"{event.alert.motor} on day {event.alert.updated_at / DAY:.2f}: {event.alert.why}"
                for event in monitor.process(blocks).events
                if event.interrupts
            ]
        found.motor_days += days
        motor.settle_into_work()
        monitor.process(list(motor.blocks(10)))
        fault = CONDITIONS[1 + number // 3 % (len(CONDITIONS) - 1)]
        results = monitor.process(list(motor.blocks(PATIENCE, fault)))
        alerted = {event.verdict for event in results.events if event.interrupts}
        waits = [
            count for count, verdict in enumerate(results.verdicts, 1) if verdict.id in alerted
        ]
        found.windows_to_alert.setdefault(fault, []).append(min(waits, default=math.inf))
    return found


def main(arguments: list[str]) -> None:
    kind, seed = arguments[0], int(arguments[1]) if len(arguments) > 1 else 7
    found = measure(
        *{"bursts": (100, 10, 600), "continuous": (5, 2, 1), "brief": (24, 4, 600)}[kind], seed
    )
    print(*found.false_alerts, sep="\n")
    print(f"{len(found.false_alerts)} false alerts in {found.motor_days:g} motor-days (simulated)")
    for fault, waits in found.windows_to_alert.items():
        print(f"{fault}: windows to alert {sorted(waits)}")


if __name__ == "__main__":
    main(sys.argv[1:])
