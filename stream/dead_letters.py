"""Messages that could not be used, and a way to try them again."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ..signals import BadSignal
from . import wire
from .kafka import MAX_RECORD_BYTES, Kafka


@dataclass
class DeadLetter:
    id: str  # topic/partition/offset of the message
    reason: str
    time: float
    key: bytes | None
    value: bytes = field(repr=False)


def read_dead_letters(kafka: Kafka) -> Iterator[DeadLetter]:
    """Oldest first, each once, up to those that were there at the start."""
    from kafka import TopicPartition

    topic, seen = kafka.topic("dead-letters"), set()
    with kafka.client(
        "KafkaConsumer", auto_offset_reset="earliest", allow_auto_create_topics=False
    ) as consumer:
        partitions = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic) or ()]
        if not partitions:
            return
        consumer.assign(partitions)
        ends = consumer.end_offsets(partitions)
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            for partition, records in consumer.poll(1000, max_records=50).items():
                for record in records:
                    facts = {name: text.decode(errors="replace") for name, text in record.headers}
                    letter_id = facts.get("id", "")
                    if record.offset < ends[partition] and letter_id and letter_id not in seen:
                        seen.add(letter_id)
                        reason = facts.get("reason", "")
                        yield DeadLetter(
                            letter_id, reason, record.timestamp / 1000, record.key, record.value
                        )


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
