"""Motors per core, side by side; and how quickly a worker answers."""

import json
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import product

import confluent_kafka
import numpy as np
from kafka import TopicPartition

from judder.evaluation.bench.timing import copy_of, motors_per_core
from judder.evaluation.bench.workload import WARM_UP
from judder.monitor import Monitor
from judder.registry import Registry
from judder.signals import Block
from judder.stream import Kafka, Producer
from judder.stream.client import wire
from rig import wait_for

from .track import TIMED_ROUNDS, Track, per_core

PACKED_SECONDS = 8


def race(track: Track, runs: int) -> dict[str, list[float]]:
    """Each pipeline's rate in each run. A rival first gets the best of its settings."""
    backlog, changing = track.backlog(), track.backlog(changing=True)

    def best(name: str, *choices: tuple) -> Callable[[], float]:
        trials = (partial(track.rival, name, backlog, *choice) for choice in choices)
        return max(trials, key=lambda trial: trial())

    pipelines = {
        "judder": partial(track.ours, backlog),
        "quix_cnn": best("quix_cnn", *product((4, 16, 64), (True, False))),
        "quix_monitor": partial(track.rival, "quix_monitor", backlog, 1024),
        "judder_changing": partial(track.ours, changing, changing=True),
        "judder_packed": partial(track.ours, track.backlog(6, PACKED_SECONDS), PACKED_SECONDS),
        "literal": partial(track.rival, "literal", track.json_backlog(), seconds=512 / 12_000),
        "faust_limit": best("faust_limit", (1,), (1024,)),
        "monitor": lambda: motors_per_core(
            Monitor(Registry(copy_of(track.registry.store))), track.workload
        ),
    }
    results = [{key: run() for key, run in pipelines.items()} for _ in range(runs)]
    return {key: [result[key] for result in results] for key in pipelines}


def two_workers(track: Track) -> float:
    """Each one's motors per core. The warm-up is long enough for the second to have joined."""
    kafka = track.backlog(3 * TIMED_ROUNDS)
    track.fresh_redis()
    with ExitStack() as stack:
        workers = [stack.enter_context(track.worker(kafka).start(wait=False)) for _ in range(2)]
        rate = per_core(workers, lambda: track.count(kafka), track.count(kafka, "signal"))
        assert all("has 6 partitions" in worker.output for worker in workers)
        return rate


def _paced(kafka: Kafka, blocks: list[Block], rate: float) -> dict[tuple[str, int], float]:
    """When each was due. librdkafka sends them, since `Producer` would take half of a core that
    the worker and the servers need."""
    settings = {"bootstrap.servers": kafka.brokers, "partitioner": "murmur2_random"}
    producer, topic = confluent_kafka.Producer(settings | {"linger.ms": 10}), kafka.topic("signal")
    producer.list_topics(topic)
    messages, due, began = list(map(wire.encode, blocks)), {}, None
    for number, (block, message) in enumerate(zip(blocks, messages, strict=True)):
        began = began or time.time()
        at = due[block.motor, block.sequence] = began + number / rate
        if at > time.time():
            time.sleep(max(at - time.time(), 0.005))
        producer.produce(topic, message, block.motor)
    producer.flush()
    return due


def delays(track: Track, seconds: int = 10) -> dict[str, float]:
    """From send to verdict, and from a label to its use. The load is half of the motors per core
    that this same worker has just shown, since a virtual core's speed drifts within minutes."""
    kafka, registry = track.topics(), Registry(track.fresh_redis())
    with track.worker(kafka) as worker, Producer(kafka) as producer:
        began = time.monotonic()
        for block in next(track.workload.rounds(1))[:1000]:
            producer.send_block(block)
        wait_for(
            "the first verdicts", lambda: track.count(kafka) >= min(track.motors, 1000), every=0.02
        )
        takeover = time.monotonic() - began
        for blocks in track.workload.rounds(2 * WARM_UP, 1):
            for block in blocks:
                producer.send_block(block)
        producer.flush()
        rate = per_core([worker], lambda: track.count(kafka), track.count(kafka, "signal"), 0.6) / 2
        wait_for("the warm-up", lambda: track.count(kafka) == track.count(kafka, "signal"))

        rounds = track.workload.rounds(round(rate * seconds / track.motors) + 1, 2 * WARM_UP + 1)
        os.sync()  # or Redis waits behind the warm-up's signal, on its way to the same disk
        sent_at = _paced(kafka, [block for blocks in rounds for block in blocks], rate)

        def label_delay(number: int) -> float:
            version, began = (
                registry.rename(registry.log.follow().faults[0].name, f"name-{number}").version,
                time.monotonic(),
            )
            wait_for(
                "the label",
                lambda: worker.metrics()["judder_registry_version"] == version,
                every=0.02,
            )
            return time.monotonic() - began

        label = max(map(label_delay, range(5)))
        wait_for("the verdicts", lambda: track.count(kafka) == track.count(kafka, "signal"))
    waits = []
    with kafka.client("KafkaConsumer", auto_offset_reset="earliest") as consumer:
        consumer.assign([TopicPartition(kafka.topic("verdicts"), number) for number in range(12)])
        while sent_at:
            for record in (
                record for records in consumer.poll(1000, 5000).values() for record in records
            ):
                verdict = json.loads(record.value)
                if at := sent_at.pop((verdict["motor"], verdict["sequence"]), None):
                    waits.append(record.timestamp / 1000 - at)
    middle, tail = np.quantile(waits, [0.5, 0.99])
    return {"load": rate, "median": middle, "p99": tail, "label": label, "takeover": takeover}
