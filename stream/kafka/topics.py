"""What the brokers say of topics that can change under a running worker."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from ..client.cluster import Kafka


class TopicState(NamedTuple):
    """A topic that is deleted and made again has another id. A missing one has no partitions."""

    id: str = ""
    partitions: int = 0


class TopicWatcher:
    """Asks on a connection of its own, since the consumer's waits behind its fetches, and
    aiokafka knows nothing of topic ids. Each call blocks, and may raise KafkaUnavailable."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._connection = ExitStack()
        self._admin: Any = None

    def states(self) -> dict[str, TopicState]:
        """Of the topics that workers read."""
        from kafka.errors import UnknownTopicOrPartitionError, for_code

        names, states = [self._kafka.topic("signal"), self._kafka.topic("shots")], {}
        with self._connected() as admin:
            for topic in admin.describe_topics(names):
                if topic["error_code"] == UnknownTopicOrPartitionError.errno:
                    states[topic["name"]] = TopicState()
                elif topic["error_code"]:
                    raise for_code(topic["error_code"])(topic["name"])
                else:
                    topic_id = str(topic.get("topic_id") or "")  # brokers before 2.8 have none
                    states[topic["name"]] = TopicState(topic_id, len(topic["partitions"]))
        return states

    def earliest_offset(self, topic: str, number: int) -> int:
        from kafka import TopicPartition
        from kafka.admin import OffsetSpec

        partition = TopicPartition(topic, number)
        with self._connected() as admin:
            return admin.list_partition_offsets({partition: OffsetSpec.EARLIEST})[partition].offset

    def close(self) -> None:
        self._admin = None
        self._connection.close()

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        # It is kept through an outage: kafka-python leaves a thread behind when it cannot connect.
        self._admin = self._admin or self._connection.enter_context(
            self._kafka.client(
                "KafkaAdminClient", request_timeout_ms=5000, reconnect_backoff_max_ms=1000
            )
        )
        with self._kafka.guard():
            yield self._admin
