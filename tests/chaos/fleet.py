"""Chaos in the fleet mode."""

import json
import signal
import sys
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

from backups import Backups
from kafka import TopicPartition
from msgspec.structs import replace
from traffic import CODECS, FAULTS, LEARN_WINDOWS, Operator, OtherClient, Plant, deliver, takes

from judder.registry import Registry
from judder.registry.storage.backup import restore
from judder.stream import Kafka, Producer
from judder.stream.client import wire
from judder.stream.kafka.dead_letters import read_dead_letters
from rig import JudderProcess, KafkaServer, RedisServer, wait_for

SABOTEUR = (sys.executable, str(Path(__file__).with_name("saboteur.py")))
MOMENTS = ("while-learning", "alert-stored", "alert-published", "checkpointed")
MEMORY_GROWTH = 300 * 2**20


class Fleet:
    def __init__(self, folder: Path, stack: ExitStack, random, motors, acknowledge_early=False):
        self.folder, self.stack, self.random = folder, stack, random
        self.broker = stack.enter_context(KafkaServer(folder / "kafka"))
        self.redis = stack.enter_context(RedisServer(folder / "redis"))
        self.kafka = Kafka(self.broker.address)
        self.kafka.create_topics(partitions=6)
        self.variables = {
            "CHAOS_FOLDER": str(folder),
            "CHAOS_ACKNOWLEDGE_EARLY": "1" * acknowledge_early,
        }
        self.workers = [self.worker(number) for number in range(2)]
        self.plant = Plant(motors)
        gateways = [Producer(self.kafka, timeout=20)] * 7
        gateways += [OtherClient(self.kafka, codec) for codec in CODECS]
        self.gateways = dict(zip(self.plant.names, cycle(gateways)))
        self.accepted, self.garbage = set(), set()
        self.started, self.onsets = 0, {}
        self.stream_lock, self.streaming = threading.Lock(), True

    def worker(self, number):
        settings = {
            "kafka": self.broker.address,
            "redis": self.redis.url,
            "learn_windows": LEARN_WINDOWS,
            "settle_hours": 0,
        }
        worker = JudderProcess("worker", self.folder / f"worker-{number}.log", SABOTEUR, **settings)
        worker.variables |= self.variables
        self.stack.callback(worker.stop, signal.SIGKILL)
        return worker.start(wait=False)

    def send_round(self, rounds=1):
        with self.stream_lock:
            names = self.plant.names
            blocks = [
                self.plant.block(
                    n, self.plant.sent[names[n]] >= self.onsets.get(names[n], float("inf"))
                )
                for _ in range(rounds)
                for n in range(self.started)
            ]
            for gateway in set(self.gateways.values()):
                deliver(gateway, [b for b in blocks if self.gateways[b.motor] is gateway])
            self.accepted.update(block.id for block in blocks)

    def stream(self):
        while self.streaming:
            self.send_round()
            time.sleep(0.4)

    def add_motors(self, count):
        """They learn, and then half of them fail."""
        with self.stream_lock:
            for name in self.plant.names[self.started : self.started + count]:
                self.onsets[name] = LEARN_WINDOWS + self.random.randint(2, 12)
            self.started = min(self.started + count, len(self.plant.names))

    def revive(self):
        for worker in self.workers:
            if not worker.alive:
                worker.start(wait=False)
        wait_for(
            "the workers",
            lambda: all(w.answers("/readyz") or not w.alive for w in self.workers),
            180,
        )
        if not all(worker.alive for worker in self.workers):
            self.revive()

    # The faults.

    def die_at(self, moment):
        (self.folder / moment).touch()
        self.send_round(LEARN_WINDOWS + 20)
        wait_for(
            f"a death at {moment}", lambda: not all(worker.alive for worker in self.workers), 90
        )

    def kill(self):
        self.random.choice(self.workers).stop(signal.SIGKILL)

    def terminate(self):
        self.send_round(LEARN_WINDOWS)
        assert self.random.choice(self.workers).stop() == 0

    def join_and_leave(self):
        third = self.worker(2)
        wait_for("a third worker", lambda: third.answers("/readyz"), 120)
        self.send_round(LEARN_WINDOWS + 20)
        third.stop()

    def freeze(self):
        worker = self.random.choice(self.workers)
        self.send_round(LEARN_WINDOWS)
        worker.send(signal.SIGSTOP)
        time.sleep(16)
        worker.send(signal.SIGCONT)

    def kill_broker(self):
        self.broker.stop(signal.SIGKILL)
        time.sleep(3)
        self.broker.start()

    def kill_redis(self, away=1):
        self.send_round(LEARN_WINDOWS + 5)
        self.redis.stop(signal.SIGKILL)
        time.sleep(away)
        self.redis.start()

    def send_garbage(self):
        good = wire.encode(take := takes(0, "normal")[0])
        messages = [
            b"",
            self.random.randbytes(500),
            good[:-7],
            good[:4] + b"\x63" + good[5:],
            good + bytes(wire.MAX_BYTES),
        ]
        with self.kafka.client("KafkaProducer", max_request_size=2**24) as raw:
            for value in (*messages, wire.encode(replace(take, motor="poison"))):
                place = raw.send(self.kafka.topic("signal"), value, b"poison").get()
                self.garbage.add(f"{place.topic}/{place.partition}/{place.offset}")

    def flood(self, windows):
        """They pile up while the workers stand still, which is faster than any producer."""
        before = [worker.memory() for worker in self.workers]
        with self.stream_lock:
            for worker in self.workers:
                worker.send(signal.SIGSTOP)
        while windows > 0:
            self.send_round(10)
            windows -= 10 * self.started
        for worker in self.workers:
            worker.send(signal.SIGCONT)
        self.drain()
        growth = max(
            w.memory(peak=True) - rss
            for w, rss in zip(self.workers, before, strict=True)
            if w.alive
        )
        assert growth < MEMORY_GROWTH, f"a flood took {growth >> 20} MB"
        print(f"  the flood took {growth >> 20} MB more")

    def empty_redis(self):
        Registry(self.redis.url).store.client.flushall()
        for worker in self.workers:
            assert (
                worker.child.wait(60) == 1
                and "restore it from a backup" in worker.output.splitlines()[-1]
            )
            worker.start(wait=False)
            assert worker.child.wait(60) == 1 and "judder restore" in worker.output.splitlines()[-1]

    def restore_and_fail_the_rest(self, file):
        """Every motor that was healthy gets a fault, which its restored baseline must catch."""
        for worker in self.workers:
            worker.stop()
        restore(Registry(self.redis.url).store, file, replace=True)
        for number, name in enumerate(self.plant.names):
            if name not in self.plant.faults:
                self.plant.faults[name], self.onsets[name] = FAULTS[number % 3], 0
        self.revive()
        self.send_round(20)
        self.drain()

    # The reckoning.

    def drain(self):
        with (
            self.kafka.client("KafkaConsumer") as consumer,
            self.kafka.client("KafkaAdminClient") as admin,
        ):

            def is_read():
                self.revive()
                done = admin.list_group_offsets("judder")["judder"]
                # Asked afterwards, since forwarding adds to them.
                ends = consumer.end_offsets(self.partitions(consumer, "signal"))
                return all(
                    not end or (p in done and done[p].offset >= end) for p, end in ends.items()
                )

            wait_for("the workers to catch up", is_read, 300, every=0.5)

    def partitions(self, consumer, name):
        topic = self.kafka.topic(name)
        return [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]

    def read(self, name):
        with self.kafka.client("KafkaConsumer", auto_offset_reset="earliest") as consumer:
            consumer.assign(partitions := self.partitions(consumer, name))
            ends = consumer.end_offsets(partitions)
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                yield from (
                    json.loads(r.value)
                    for records in consumer.poll(500, 5000).values()
                    for r in records
                )


def run(folder, random, tally, short, acknowledge_early):
    motors, windows = (24, 3000) if short else (200, 100_000)
    with ExitStack() as stack:
        fleet = Fleet(folder, stack, random, motors, acknowledge_early)
        faults = {
            f"kill -9 at {moment}": lambda moment=moment: fleet.die_at(moment) for moment in MOMENTS
        }
        faults |= {
            "kill -9": fleet.kill,
            "SIGTERM": fleet.terminate,
            "a worker joins and leaves": fleet.join_and_leave,
            "a worker freezes": fleet.freeze,
            "the broker is killed": fleet.kill_broker,
            "Redis is killed": fleet.kill_redis,
            "Redis is away for 30 s": lambda: fleet.kill_redis(30),
            "garbage": fleet.send_garbage,
        }
        chosen = list(faults)
        if short:
            chosen = [
                "kill -9 at alert-stored",
                *(
                    []
                    if acknowledge_early
                    else ["kill -9 at alert-published", "Redis is killed", "garbage"]
                ),
            ]
        random.shuffle(chosen)
        fleet.revive()
        operator, streaming = (
            Operator(fleet.redis.url, fleet.plant),
            threading.Thread(target=fleet.stream, daemon=True),
        )
        backups = Backups(fleet.redis.url, folder / "backup")
        operator.start()
        backups.start()
        streaming.start()
        for name in chosen:
            print(f"{len(fleet.accepted):>7} windows in: {name}", flush=True)
            fleet.add_motors(motors // len(chosen))
            faults[name]()
            fleet.revive()
        fleet.add_motors(motors)
        print(f"{len(fleet.accepted):>7} windows in: a flood", flush=True)
        fleet.flood(max(windows - len(fleet.accepted), 50 * motors))
        tally.labels_lost += operator.labels_lost(fleet.redis.url)
        backups.take_last()
        fleet.streaming = False
        streaming.join()
        fleet.drain()
        if backups.damaged:
            tally.problems.append(f"{backups.damaged} motors were damaged in backups")
        if not short:
            print("Redis comes back empty", flush=True)
            fleet.empty_redis()
        print(
            f"{len(fleet.accepted):>7} windows in: the last of {backups.taken} backups is restored"
        )
        fleet.restore_and_fail_the_rest(backups.file)

        answers = defaultdict(list)
        for verdict in fleet.read("verdicts"):
            answers[verdict["id"]].append(verdict["state"])
        tally.lost += len(fleet.accepted - answers.keys()) + len(
            fleet.garbage - {d.id for d in read_dead_letters(fleet.kafka)}
        )
        if strangers := answers.keys() - fleet.accepted:
            tally.problems.append(f"{len(strangers)} verdicts have ids that no window has")
        events = [event["data"] | {"id": event["id"]} for event in fleet.read("alerts")]
        opened = [
            (event["motor"], event["kind"], event["alert"])
            for event in events
            if event["event"] == "opened"
        ]
        stored = [
            (alert.motor, alert.kind, alert.id)
            for alert in Registry(fleet.redis.url).alerts.page(limit=None)
        ]
        tally.count_alerts(fleet.plant, opened + stored)
        if unpublished := {key for *_, key in stored} - {key for *_, key in opened}:
            tally.problems.append(f"{len(unpublished)} alerts were stored and never published")
        tally.labels_lost += operator.labels_lost(fleet.redis.url)  # they are in the backup too
        repeats = sum(len(states) - 1 for states in answers.values())
        print(
            f"{len(fleet.accepted)} windows, {repeats} repeated verdicts, {len(stored)} alerts, {len(operator.acknowledged)} labels"
        )
