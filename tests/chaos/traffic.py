"""Numbered windows and labels, with a record of all that was accepted."""

import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import confluent_kafka
from msgspec.structs import replace

from judder.registry import Registry
from judder.registry.errors import Conflict, StoreUnavailable
from judder.signals import Duty, SimulatedMotor
from judder.stream import DeliveryFailed, wire

LEARN_WINDOWS = 20
FAULTS = ("faulty_bearing", "unbalance", "inner_race")
CLOCKS = ("frozen", "ahead", "reboot", "right", "right", "right")
CODECS = ("lz4", "snappy", "zstd", "gzip")


@cache
def takes(model, condition):
    return list(
        SimulatedMotor(f"model-{model}", rate=6000).blocks(29, Duty(condition=condition), 0.5)
    )


class Plant:
    """Every other motor gets one fault, at a moment of its own, and keeps it.

    Half of all motors have a clock that goes wrong once they have learned, and no sequence numbers.
    """

    def __init__(self, motors):
        self.names = [f"motor-{number}" for number in range(motors)]
        self.faults = {
            name: FAULTS[number % 3] for number, name in enumerate(self.names) if number % 2
        }
        self.clocks = {name: CLOCKS[n // 2 % len(CLOCKS)] for n, name in enumerate(self.names)}
        self.sent = Counter()

    def block(self, number, faulty=False, step=0.5):
        name = self.names[number]
        sequence = self.sent[name]
        self.sent[name] += 1
        take = takes(number % 5, self.faults.get(name, "normal") if faulty else "normal")[
            sequence % 29
        ]
        samples = take.samples.copy()
        samples[0, 0] = sequence // 29 % 200  # so that no two are the same signal
        clock, start = self.clocks[name], 1.8e9 + sequence * step
        if sequence >= LEARN_WINDOWS:
            start = {
                "frozen": 1.8e9 + LEARN_WINDOWS * step,
                "ahead": start + 5 * 3600 * (sequence == LEARN_WINDOWS),
                "reboot": 1 + (sequence - LEARN_WINDOWS) * step,
            }.get(clock, start)
        sequence *= clock == "right"
        return replace(take, motor=name, samples=samples, sequence=sequence, start=start)


@dataclass
class Tally:
    lost: int = 0
    doubled: int = 0
    labels_lost: int = 0
    muted: int = 0
    problems: list = field(default_factory=list)

    def count_alerts(self, plant, opened):
        """`opened` has a (motor, kind, id) for each alert that anyone could have seen."""
        ids = defaultdict(set)
        for motor, kind, alert_id in opened:
            ids[motor, kind == "sensor"].add(alert_id)
        wanted = {(motor, False) for motor in plant.faults}
        wanted |= {(motor, True) for motor, clock in plant.clocks.items() if clock == "frozen"}
        self.doubled += sum(len(found) - (cause in wanted) for cause, found in ids.items())
        self.muted += len(wanted - ids.keys())


class OtherClient:
    """A gateway on librdkafka, with its own partitioner, and its batches compressed."""

    def __init__(self, kafka, codec):
        options = {"bootstrap.servers": kafka.brokers, "compression.type": codec, "log_level": 0}
        options |= {"enable.idempotence": True, "message.timeout.ms": 20_000}
        self.client, self.topic = confluent_kafka.Producer(options), kafka.topic("signal")
        self.errors = []

    def send_block(self, block):
        note = lambda error, _: error and self.errors.append(error)  # noqa: E731
        self.client.produce(self.topic, wire.encode(block), block.motor, on_delivery=note)

    def flush(self):
        self.client.flush()
        errors, self.errors = self.errors, []
        if errors:
            raise DeliveryFailed(errors[0], [])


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
                waiting = pending or self.registry.alerts.page(inbox=True, limit=None)
                pending = [alert for alert in waiting if alert.kind != "sensor"][:5]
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
