"""Where the pipelines race: real Kafka and Redis, with the same backlog for each."""

import itertools
import json
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from kafka import TopicPartition

from judder.evaluation.bench.timing import copy_of
from judder.evaluation.bench.workload import WARM_UP, ChangingWorkload, Workload
from judder.registry import Registry, open_store
from judder.registry.errors import Conflict
from judder.registry.storage.store import Store
from judder.stream import Kafka, Producer
from judder.stream.allocator import KEEP_MEMORY
from judder.stream.client.cluster import Topic
from rig import JudderProcess, KafkaServer, Process, RedisServer, wait_for

TIMED_ROUNDS, TIMED_SECONDS = 16, 5.0


class Track:
    def __init__(self, folder: Path, stack: ExitStack, motors: int) -> None:
        self.folder, self.motors = folder, motors
        self.broker = stack.enter_context(KafkaServer(folder / "kafka"))
        self.redis = stack.enter_context(RedisServer(folder / "redis"))
        self.registry = Registry()
        self.workload = Workload(self.registry, motors)
        self.changing_registry = Registry()
        self._watcher = stack.enter_context(Kafka(self.broker.address).client("KafkaConsumer"))
        self._numbers = itertools.count()

    @cached_property
    def changing(self) -> Workload:
        return ChangingWorkload(self.changing_registry, self.motors)

    def topics(self) -> Kafka:
        kafka = Kafka(self.broker.address, f"bench-{next(self._numbers)}")
        kafka.create_topics(partitions=12)
        return kafka

    def backlog(
        self, rounds: int = WARM_UP + TIMED_ROUNDS, seconds: int = 1, changing: bool = False
    ) -> Kafka:
        workload = self.changing if changing else self.workload
        with Producer(kafka := self.topics()) as producer:
            for block in itertools.chain.from_iterable(workload.rounds(rounds, seconds=seconds)):
                producer.send_block(block)
        return kafka

    def json_backlog(self, count: int = 30_000) -> Kafka:
        kafka, block = self.topics(), self.workload.takes[1][0]
        message = json.dumps(
            {"motor": "m", "samples": (block.samples[0, :512] * block.scale).tolist()}
        ).encode()
        with kafka.client("KafkaProducer", linger_ms=20, batch_size=2**19) as producer:
            for number in range(count):
                producer.send(kafka.topic("signal"), message, b"motor-%d" % (number % self.motors))
            producer.flush()
        return kafka

    def fresh_redis(self, source: Store | None = None) -> str:
        open_store(self.redis.url).client.flushall()
        copy_of(source or self.registry.store, self.redis.url)
        return self.redis.url

    def count(self, kafka: Kafka, name: Topic = "verdicts") -> int:
        return sum(
            self._watcher.end_offsets(
                [TopicPartition(kafka.topic(name), n) for n in range(12)]
            ).values()
        )

    def worker(self, kafka: Kafka, **settings: Any) -> JudderProcess:
        log = self.folder / f"worker-{next(self._numbers)}.log"
        return JudderProcess(
            "worker",
            log,
            kafka=kafka.brokers,
            topic_prefix=kafka.prefix,
            redis=self.redis.url,
            **settings,
        )

    def ours(self, kafka: Kafka, seconds: int = 1, changing: bool = False) -> float:
        """Longer messages have their verdicts packed. A changing fleet's alerts get labels."""
        self._rewind(kafka)
        registry = Registry(self.fresh_redis(self.changing_registry.store if changing else None))
        before, total = self.count(kafka), self.count(kafka, "signal") * seconds
        with self.worker(kafka, pack_verdicts=seconds > 1) as worker, labelling(registry, changing):
            if seconds > 1:
                return per_core(
                    [worker],
                    lambda: worker.metrics()["judder_signal_seconds_total"],
                    total,
                    every=0.4,
                )
            return per_core([worker], lambda: self.count(kafka) - before, total)

    def _rewind(self, kafka: Kafka) -> None:
        if kafka.has_been_read():
            with kafka.client("KafkaAdminClient") as admin:
                wait_for(
                    "its workers to leave",
                    lambda: admin.delete_groups([kafka.prefix]) and not kafka.has_been_read(),
                )

    def rival(
        self,
        name: str,
        kafka: Kafka,
        option: int = 1,
        keep_memory: bool = True,
        seconds: float = 1.0,
    ) -> float:
        results = self.topics()
        stateful = [self.fresh_redis()] if name == "quix_monitor" else []
        arguments = [
            name,
            kafka.brokers,
            kafka.topic("signal"),
            results.topic("verdicts"),
            option,
            *stateful,
        ]
        variables = {"OMP_NUM_THREADS": "1"} | {
            name: str(value) for name, value in KEEP_MEMORY.items() if keep_memory
        }
        command = [sys.executable, "-m", "speed.rivals", *arguments]
        with Process(command, self.folder / f"{name}.log", variables=variables) as rival:
            total = self.count(kafka, "signal")
            return seconds * per_core(
                [rival], lambda: self.count(results), total, 0.5 if stateful else 0.04
            )


@contextmanager
def labelling(registry: Registry, wanted: bool) -> Iterator[None]:
    """An operator who names an alert every second."""
    stop = threading.Event()

    def label() -> int:
        labels = 0
        while wanted and not stop.wait(1):
            for alert in registry.alerts.page(limit=1, inbox=True):
                with suppress(Conflict):  # it has escalated since
                    registry.label(alert.id, "fault", f"fault of {alert.motor}", force=True)
                    labels += 1
        return labels

    with ThreadPoolExecutor(1) as operator:
        labels = operator.submit(label)
        try:
            yield
        finally:
            stop.set()
        assert labels.result() or not wanted


def per_core(
    processes: Sequence[Process],
    done: Callable[[], float],
    total: float,
    warm_up: float = 0.5,
    every: float = 0.1,
) -> float:
    """Work done for each CPU second, in all threads: the slope of the one against the other."""

    def is_warm() -> bool:
        if dead := [process for process in processes if not process.alive]:
            raise RuntimeError(dead[0].output[-3000:])
        return done() >= warm_up * total

    wait_for("the warm-up", is_warm, 180, every)
    samples: list[tuple[float, float]] = []
    while (work := done()) < total:
        samples.append((sum(process.cpu_seconds() for process in processes), work))
        if samples[-1][0] > samples[0][0] + TIMED_SECONDS:
            break
        time.sleep(every)
    seconds, amounts = np.transpose(samples)
    return float(np.polyfit(seconds, amounts, 1)[0])
