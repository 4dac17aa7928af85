"""Kafka's records, as items for the worker's pipeline."""

from ...signals import BadSignal
from ..client import wire
from ..client.cluster import Kafka
from ..metrics import PipelineMetrics
from ..pipeline import Item
from .assignment import Record
from .forwarding import Forwarder, first_arrival
from .ownership import home_partition

_CANNOT_FORWARD = (
    "the message is too large to be forwarded to its motor's partition: "
    "send shorter blocks, or give librdkafka partitioner=murmur2_random"
)


class Inbox:
    """Decodes records, and forwards the blocks that are not on their motor's home partition."""

    def __init__(self, kafka: Kafka, metrics: PipelineMetrics) -> None:
        self._signal_topic, self._metrics = kafka.topic("signal"), metrics
        self._forwarder = Forwarder(kafka)

    def read(self, records: list[Record], partitions: int) -> list[Item]:
        """What is this worker's to judge or refuse, once Kafka has the rest."""
        items, strays = [], []
        for r in records:
            # The pipeline compares arrivals within a partition, so it gets the last, not the first.
            item = Item(
                self._decode(r), r.timestamp / 1000, f"{r.topic}/{r.partition}", r.offset, r
            )
            items.append(item)
            is_block = r.topic == self._signal_topic and isinstance(item.message, wire.Message)
            if is_block and (home := home_partition(r.key or b"", partitions)) != r.partition:
                strays.append((item, r, home))
        if not strays:
            return items
        outcomes = self._forwarder.forward([(record, home) for _, record, home in strays])
        forwarded = set()
        for (item, *_), went in zip(strays, outcomes, strict=True):
            if went:
                forwarded.add(item)
            else:
                item.message = BadSignal(_CANNOT_FORWARD)
        self._metrics.forwarded.inc(len(forwarded))
        return [item for item in items if item not in forwarded]

    def close(self) -> None:
        """It connects again when it has to."""
        self._forwarder.close()

    def _decode(self, record: Record) -> wire.Message | BadSignal:
        try:
            message = wire.decode(record.value or b"", first_arrival(record))
        except BadSignal as error:
            return error
        if record.topic != self._signal_topic:
            return message if message.label else BadSignal("a message of shots needs a label")
        if message.label:
            return BadSignal("a labelled block belongs on the shots topic")
        if record.key != message.block.motor.encode():  # else its blocks would have no order
            return BadSignal("the message's key must be its motor's name")
        return message
