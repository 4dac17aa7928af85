"""How large a message a topic takes, and how kafka-python's producer copes when it refuses one."""

from contextlib import suppress
from typing import Any

from .cluster import MAX_RECORD_BYTES, Kafka, Topic

_RECORD_ROOM = 512  # for the key, Kafka's own framing, and the header that forwarding adds


def value_limits(kafka: Kafka, *names: Topic) -> dict[Topic, int]:
    """The most bytes in a value. If the broker does not tell this user, it is left to refuse."""
    from kafka.admin import ConfigResource

    resources = [ConfigResource("topic", kafka.topic(name)) for name in names]
    with kafka.client("KafkaAdminClient", request_timeout_ms=5000) as admin:
        found = admin.describe_configs(resources, config_filter="all")["topic"]
    settings = {name: found[kafka.topic(name)].get("max.message.bytes") for name in names}
    return {
        name: (int(setting["value"]) if setting else MAX_RECORD_BYTES) - _RECORD_ROOM
        for name, setting in settings.items()
    }


def is_too_large(error: BaseException) -> bool:
    from kafka.errors import MessageSizeTooLargeError, RecordListTooLargeError

    return isinstance(error, MessageSizeTooLargeError | RecordListTooLargeError)


def flush(producer: Any) -> None:
    """kafka-python's own gives up when a batch that it waits for is refused and split in two."""
    from kafka.errors import UnknownError

    while True:
        with suppress(UnknownError):
            producer.flush()
            return
