"""What the MQTT bridge listens to."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import paho.mqtt.client as mqtt
from msgspec.structs import replace

from ...signals import Block, JudderError
from ..client import wire


@dataclass(frozen=True)
class Subscription:
    """Where sensors publish, and how to read their topics and messages.

    >>> Subscription("mqtt://localhost", "$share/bridges/plant/{motor}").filter
    '$share/bridges/plant/+'
    """

    url: str  # mqtt://host:1883 or mqtts://host:8883
    topic: str = "judder/{motor}"
    username: str = ""
    password: str = field(default="", repr=False)
    ca_file: Path | None = None
    client_id: str = "judder-bridge"
    renamed: tuple[tuple[str, str], ...] = ()  # our JSON field names, and the sender's
    defaults: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        levels = self.topic.split("/")
        odd = [level for level in levels if "{" in level and level not in ("{motor}", "{sensor}")]
        if (
            odd
            or "#" in levels[:-1]
            or any(len(level) > 1 and set(level) & set("+#") for level in levels)
        ):
            raise JudderError(f"topic {self.topic!r} is not like plant/+/{{motor}}/{{sensor}}")
        if levels[0] == "$share" and not re.fullmatch(r"\$share/[^/+#{]+/.+", self.topic):
            raise JudderError(f"topic {self.topic!r} is not like $share/group/plant/{{motor}}")
        if unknown := [ours for ours, _ in self.renamed if ours not in wire.JSON_FIELDS]:
            raise JudderError(f"field {unknown[0]!r} is not one of {', '.join(wire.JSON_FIELDS)}")
        theirs = [dict(self.renamed).get(name, name) for name in wire.JSON_FIELDS]
        if len(set(theirs)) < len(theirs):
            raise JudderError("two fields cannot have the same name")

    @property
    def filter(self) -> str:
        return self.topic.replace("{motor}", "+").replace("{sensor}", "+")

    def covers(self, topic: str) -> bool:
        return mqtt.topic_matches_sub(_unshared(self.filter), topic)

    def read(self, topic: str, payload: bytes, arrived: float) -> Block:
        """The topic decides whose signal it is, since brokers control who publishes where."""
        levels = zip(_unshared(self.topic).split("/"), topic.split("/"), strict=False)
        names = {pattern[1:-1]: level for pattern, level in levels if pattern.startswith("{")}
        if payload[:4] == wire.MAGIC:
            message = wire.decode(payload)
        else:
            message = wire.decode_json(payload, arrived, self.renamed, **self.defaults | names)
        block = replace(message.block, **names)
        wire.encode(block)  # JSON may swell past the limit as float32
        return block


def _unshared(pattern: str) -> str:
    """`$share/group/` is for the broker, and no part of a message's topic."""
    return pattern.split("/", 2)[2] if pattern.startswith("$share/") else pattern
