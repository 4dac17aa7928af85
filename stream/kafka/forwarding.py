"""Blocks that a gateway put on another partition, passed on to their motor's home."""

from collections.abc import Sequence
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError

from ..client.cluster import MAX_RECORD_BYTES, Kafka
from ..client.limits import flush, is_too_large
from .assignment import Record

ARRIVED = "judder-arrived"  # a header: when the message first reached Kafka, in Unix milliseconds


class ForwardingFailed(Exception):
    """Kafka is away, or the topic has changed. Some of the messages may have gone."""


def first_arrival(record: Record) -> float:
    for name, value in record.headers:
        if name == ARRIVED and value and len(value) < 20 and value.isdigit():
            return min(int(value), record.timestamp) / 1000
    return record.timestamp / 1000


class Forwarder:
    """Connects at the first message, and again after `close`."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._producer: Any = None

    def forward(self, records: Sequence[tuple[Record, int]]) -> list[bool]:
        """Sends each record to its partition and waits. False marks one that is too large."""
        try:
            self._producer = self._producer or self._connect()
            futures = [self._send(record, partition) for record, partition in records]
            flush(self._producer)
        except (KafkaError, ValueError) as error:  # the latter, for a partition that has gone
            raise ForwardingFailed(error) from error
        for future in futures:
            if future.failed() and not is_too_large(future.exception):
                raise ForwardingFailed(future.exception)
        return [future.succeeded() for future in futures]

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            flush(producer)
            producer.close()

    def _connect(self) -> Any:
        return KafkaProducer(
            **self._kafka.client_options(),
            acks="all",
            # With idempotence, one message that is refused takes those behind it along.
            enable_idempotence=False,
            max_in_flight_requests_per_connection=1,
            linger_ms=10,
            batch_size=2**19,
            max_request_size=2 * MAX_RECORD_BYTES,
            delivery_timeout_ms=8000,
            request_timeout_ms=5000,
            max_block_ms=5000,
            bootstrap_timeout_ms=5000,
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )

    def _send(self, record: Record, partition: int) -> Any:
        headers = [(name, value or b"") for name, value in record.headers if name != ARRIVED]
        headers.append((ARRIVED, b"%d" % round(first_arrival(record) * 1000)))
        return self._producer.send(record.topic, record.value, record.key, headers, partition)
