"""Numbered windows and labels, with a record of all that was accepted."""

import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from msgspec.structs import replace

from judder.registry import Registry
from judder.registry.errors import Conflict, StoreUnavailable
from judder.signals import Duty, SimulatedMotor
from judder.stream import DeliveryFailed

LEARN_WINDOWS = 20
FAULTS = ("faulty_bearing", "unbalance", "inner_race")


@cache
def takes(model, condition):
    return list(
        SimulatedMotor(f"model-{model}", rate=6000).blocks(29, Duty(condition=condition), 0.5)
    )


class Plant:
    """Every other motor gets one fault, at a moment of its own, and keeps it."""

    def __init__(self, motors):
        self.names = [f"motor-{number}" for number in range(motors)]
        self.faults = {
            name: FAULTS[number % 3] for number, name in enumerate(self.names) if number % 2
        }
        self.sent = Counter()

    def block(self, number, faulty=False, step=0.5):
        name = self.names[number]
        sequence = self.sent[name]
        self.sent[name] += 1
        take = takes(number % 5, self.faults.get(name, "normal") if faulty else "normal")[
            sequence % 29
        ]
        return replace(take, motor=name, sequence=sequence, start=1.8e9 + sequence * step)


@dataclass
class Tally:
    lost: int = 0
    doubled: int = 0
    labels_lost: int = 0
    problems: list = field(default_factory=list)

    def count_alerts(self, plant, opened):
        """`opened` has a (motor, id) for each alert that anyone could have seen."""
        ids = defaultdict(set)
        for motor, alert_id in opened:
            ids[motor].add(alert_id)
        self.doubled += sum(len(found) - (motor in plant.faults) for motor, found in ids.items())
        if missed := plant.faults.keys() - ids.keys():
            self.problems.append(f"{len(missed)} faults raised no alert")


def deliver(sink, blocks):
    """As a gateway should: again and again until they are accepted."""
    for _ in range(300):
        with suppress(DeliveryFailed):
            for block in blocks:
                sink.send_block(block)
            return sink.flush()
        time.sleep(0.3)
    raise TimeoutError("the blocks were never accepted")


class Operator(threading.Thread):
    """Labels each alert, and tries again with the same key when the store is away."""

    def __init__(self, place, plant):
        super().__init__(daemon=True)
        self.registry, self.plant = Registry(place), plant
        self.acknowledged, self.finish = {}, threading.Event()

    def run(self):
        pending = []
        while not self.finish.wait(0.2) or pending:
            with suppress(StoreUnavailable):
                pending = pending or self.registry.alerts.page(inbox=True, limit=5)
                while pending:
                    alert = pending[0]
                    with suppress(Conflict):
                        name = self.plant.faults.get(alert.motor, "false alarm")
                        self.acknowledged[alert.id] = self.registry.label(
                            alert.id, "fault", name, key=alert.id, force=True
                        ).version
                    pending.pop(0)

    def labels_lost(self, place):
        """Or applied twice, as a newcomer to the store sees it."""
        self.finish.set()
        self.join(60)
        entries = Registry(place).log.history(limit=10**6)
        applied = defaultdict(list)
        for entry in entries:
            applied[entry.key].append(entry.version)
        return sum(applied[key] != [version] for key, version in self.acknowledged.items())
