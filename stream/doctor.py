"""Checks an installation, and says how to mend what is wrong."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..registry import Registry
from ..registry.storage.redis_store import RedisStore
from ..signals import JudderError, SimulatedMotor
from .client.cluster import RETENTION_DAYS, Kafka

LOW_DISK_BYTES = 2**30
LOW_MESSAGE_BYTES = 2**18
_REDIS_WANTS = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}


class Finding(NamedTuple):
    """One line of the report."""

    subject: str
    found: str
    mend: str = ""  # empty when all is well


def examine(
    open_registry: Callable[[], Registry], kafka: Kafka | None, data_dir: Path | None
) -> Iterator[Finding]:
    try:
        registry = open_registry()
    except JudderError as error:
        registry = None
        yield Finding("store", str(error), "start Redis, or correct --redis or --data-dir")
    if registry:
        knowledge = registry.log.knowledge
        yield Finding(
            "store", f"registry version {knowledge.version}, {len(knowledge.faults)} faults"
        )
        yield from _guarded(
            "encoder", _encoder(registry), "see docs/operations.md, on changing the encoder"
        )
        if isinstance(registry.store, RedisStore):
            yield from _guarded(
                "redis", _redis(registry.store), "allow CONFIG GET, or check persistence by hand"
            )
    if data_dir and data_dir.exists():
        free = shutil.disk_usage(data_dir).free
        yield Finding(
            "disk", f"{free / 2**30:.1f} GB free", "make room" if free < LOW_DISK_BYTES else ""
        )
    if kafka:
        yield from _guarded(
            "kafka", _kafka(kafka, registry), "start Kafka, or correct the --kafka settings"
        )


def _guarded(subject: str, findings: Iterator[Finding], mend: str) -> Iterator[Finding]:
    try:
        yield from findings
    except JudderError as error:
        yield Finding(subject, str(error), mend)


def _encoder(registry: Registry) -> Iterator[Finding]:
    registry.encoder.read([SimulatedMotor("probe").block()])
    if registry.log.knowledge.setup:
        registry.checked()
    yield Finding("encoder", f"{registry.encoder.fingerprint} on {registry.encoder.device.name}")


def _redis(store: RedisStore) -> Iterator[Finding]:
    with store.guard():
        for name, wanted in _REDIS_WANTS.items():
            value = store.client.config_get(name)[name]
            mend = f"put `{name} {wanted}` in redis.conf, or a crash may lose labels"
            yield Finding("redis", f"{name} is {value}", "" if value == wanted else mend)
        if store.client.info("persistence").get("aof_last_write_status", "ok") != "ok":
            yield Finding("redis", "its last write to disk failed", "make room on its disk")


def _kafka(kafka: Kafka, registry: Registry | None) -> Iterator[Finding]:
    from kafka.admin import ConfigResource

    with kafka.client("KafkaAdminClient") as admin:
        existing = set(admin.list_topics())
        brokers = len(admin.describe_cluster()["brokers"])
        for topic in map(kafka.topic, RETENTION_DAYS):
            if topic not in existing:
                yield Finding(
                    "kafka", f"topic {topic} is missing", "start a worker, which makes it"
                )
                continue
            partitions = admin.describe_topics([topic])[0]["partitions"]
            configs = admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")[
                "topic"
            ][topic]
            mends = []
            if (limit := int(configs["max.message.bytes"]["value"])) < LOW_MESSAGE_BYTES:
                mends.append(f"set max.message.bytes to {LOW_MESSAGE_BYTES} or more")
            if configs["message.timestamp.type"]["value"] != "LogAppendTime":
                mends.append("set message.timestamp.type=LogAppendTime")
            if configs["cleanup.policy"]["value"] != "delete":
                mends.append("set cleanup.policy=delete")
            if brokers > 1 and len(partitions[0]["replica_nodes"]) == 1:
                mends.append("raise its replication factor, or one broker's loss takes it along")
            found = f"has {len(partitions)} partitions, and takes messages of up to {limit:,} bytes"
            yield Finding("kafka", f"topic {topic} {found}", "; ".join(mends))
    if registry and kafka.has_been_read() and registry.store.get(["judged"]) == [None]:
        yield Finding(
            "store", "it is empty, yet signal has been judged before", "run `judder restore`"
        )
