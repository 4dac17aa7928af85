"""Reading a worker's partitions with librdkafka, which takes a third of aiokafka's time, and does
it outside the interpreter's lock. It joins no group, and commits nothing."""

import logging
import ssl
import time
from typing import Any

from confluent_kafka import Consumer, KafkaError, TopicPartition

from ..client.cluster import Kafka, KafkaUnavailable
from .assignment import Fetch, Partition, Record

log = logging.getLogger(__name__)
MAX_BATCH = 1024
IDLE_SECONDS = 0.25
CYCLE_SECONDS = 0.025  # at least, between batches: each costs as much as dozens of windows
_REFUSALS = (KafkaError._AUTHENTICATION, KafkaError._SSL)


class Fetcher:
    """Each call blocks, and they must not overlap."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._consumer: Any = None
        self._due = 0.0
        self._positions: dict[Partition, int] = {}

    def start(self, offsets: dict[Partition, int]) -> None:
        """With a new client, which knows nothing of a topic that has been made again since."""
        self.close()
        self._consumer = Consumer(_settings(self._kafka), logger=log, error_cb=_raise_refusal)
        self._consumer.assign([TopicPartition(*where, at) for where, at in offsets.items()])
        self._positions = dict(offsets)

    def fetch(self) -> Fetch:
        """After KafkaUnavailable, `start` again: librdkafka passes over what it cannot read."""
        if messages := self._consumer.consume(1, IDLE_SECONDS):
            messages += self._consumer.consume(MAX_BATCH - 1, max(self._due - time.monotonic(), 0))
            self._due = time.monotonic() + CYCLE_SECONDS
        records: dict[Partition, list[Record]] = {}
        positions = {}
        for message in messages:
            where, offset = (message.topic(), message.partition()), message.offset()
            if (error := message.error()) is None:
                facts = offset, message.timestamp()[1], message.key(), message.value()
                record = Record(*where, *facts, message.headers() or ())
                records.setdefault(where, []).append(record)
                positions[where] = offset + 1
            elif error.code() == KafkaError._PARTITION_EOF:
                positions[where] = offset
            else:
                raise KafkaUnavailable(f"cannot read {message.topic()}: {error.str()}")
        self._positions |= positions
        return Fetch(records, positions, sum(map(self._lag, self._positions)))

    def close(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer is not None:
            consumer.close()

    def _lag(self, partition: Partition) -> int:
        _, end = self._consumer.get_watermark_offsets(TopicPartition(*partition), cached=True)
        return max(end - self._positions[partition], 0)


def _raise_refusal(error: KafkaError) -> None:
    """It gets over any other trouble by itself."""
    if error.code() in _REFUSALS or error.fatal():
        raise KafkaUnavailable(f"cannot read from Kafka: {error.str()}")


def _settings(kafka: Kafka) -> dict[str, Any]:
    settings = {
        "bootstrap.servers": ",".join(kafka.servers),
        "group.id": kafka.prefix,
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "enable.metrics.push": False,
        "auto.offset.reset": "earliest",
        "isolation.level": "read_committed",
        "check.crcs": True,
        "max.partition.fetch.bytes": 2 * 2**20,
        "queued.max.messages.kbytes": 32 * 2**10,
        "fetch.queue.backoff.ms": 10,
        # A broker takes one fetch at a time, so one that waits on quiet partitions holds up all.
        "fetch.wait.max.ms": 100,
        "reconnect.backoff.max.ms": 1000,
        "log_level": 3,
    }
    if kafka.is_encrypted:
        settings |= {
            "security.protocol": "SASL_SSL" if kafka.username else "SSL",
            "ssl.ca.location": str(
                kafka.ca_file or ssl.get_default_verify_paths().cafile or "probe"
            ),
        }
    if kafka.certificate:
        settings["ssl.certificate.location"] = str(kafka.certificate)
        settings["ssl.key.location"] = str(kafka.key or kafka.certificate)
    if kafka.username:
        settings |= {
            "sasl.mechanism": kafka.mechanism,
            "sasl.username": kafka.username,
            "sasl.password": kafka.password,
        }
    return settings
