"""Messages that could not be used, and a way to try them again."""

import asyncio
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from ...signals import BadSignal
from ..client import wire
from ..client.cluster import MAX_RECORD_BYTES, Kafka, KafkaUnavailable


@dataclass
class DeadLetter:
    """A message that a worker refused, and why."""

    id: str  # topic/partition/offset of the message
    reason: str
    time: float
    key: bytes | None
    value: bytes = field(repr=False)


def read_dead_letters(kafka: Kafka) -> Iterator[DeadLetter]:
    """Oldest first, each once, up to those that were there at the start."""
    seen = set()
    for record in _records(kafka):
        facts = {name: (text or b"").decode(errors="replace") for name, text in record.headers}
        if (letter_id := facts.get("id")) and letter_id not in seen:
            seen.add(letter_id)
            reason, time = facts.get("reason", ""), record.timestamp / 1000
            yield DeadLetter(letter_id, reason, time, record.key, record.value or b"")


def _records(kafka: Kafka) -> Iterator[Any]:
    """With aiokafka, which has every codec that a broker may compress a topic with."""
    from aiokafka import AIOKafkaConsumer, TopicPartition
    from aiokafka.errors import KafkaError

    with kafka.client("KafkaAdminClient") as admin:
        (topic,) = admin.describe_topics([kafka.topic("dead-letters")])
    partitions = [TopicPartition(topic["name"], n) for n in range(len(topic["partitions"]))]
    if not partitions:
        return

    async def connect() -> Any:
        consumer = AIOKafkaConsumer(**kafka.client_options(), auto_offset_reset="earliest")
        consumer.assign(partitions)
        return consumer

    with asyncio.Runner() as runner:
        consumer = runner.run(connect())
        try:
            runner.run(consumer.start())
            for partition, end in runner.run(consumer.end_offsets(partitions)).items():
                while runner.run(consumer.position(partition)) < end:
                    found = runner.run(consumer.getmany(partition, timeout_ms=1000, max_records=50))
                    yield from (r for r in found.get(partition, ()) if r.offset < end)
        except KafkaError as error:
            raise KafkaUnavailable(f"cannot use Kafka at {kafka.brokers}: {error}") from error
        finally:
            runner.run(consumer.stop())


def resend(kafka: Kafka, ids: Collection[str] | None = None) -> list[str]:
    """Send some or all back to their topics. One that fails again gets a new id."""
    sent = []
    with kafka.client("KafkaProducer", max_request_size=MAX_RECORD_BYTES) as producer:
        for letter in read_dead_letters(kafka):
            if ids is None or letter.id in ids:
                topic = kafka.topic(
                    "shots" if letter.id.startswith(f"{kafka.topic('shots')}/") else "signal"
                )
                producer.send(topic, letter.value, _key_of(letter)).get()
                sent.append(letter.id)
    return sent


def _key_of(letter: DeadLetter) -> bytes | None:
    """A wrong key may be why it was refused."""
    try:
        return wire.decode(letter.value).block.motor.encode()
    except BadSignal:
        return letter.key
