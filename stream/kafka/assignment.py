"""How far a worker has come on its partitions, from one rebalance to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from .topics import TopicState

Partition = tuple[str, int]  # topic and number
Commit = tuple[int, str]  # offset, and the id of the topic that it counts in


class Record(msgspec.Struct, gc=False):
    """One message, as Kafka holds it."""

    topic: str
    partition: int
    offset: int
    timestamp: int  # in Unix milliseconds
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]]


@dataclass
class Fetch:
    """Positions also pass transaction markers and aborted messages, which give no records."""

    records: dict[Partition, list[Record]]
    positions: dict[Partition, int]
    lag: int


@dataclass
class Assignment:
    """A worker's partitions, and its offsets in them."""

    partitions: set[Partition]
    topics: dict[str, TopicState] = field(default_factory=dict)  # empty until `start`
    _next: dict[Partition, int] = field(default_factory=dict)
    _uncommitted: dict[Partition, int] = field(default_factory=dict)

    def fits(self, topics: dict[str, TopicState]) -> bool:
        return all(number < topics[topic].partitions for topic, number in self.partitions)

    def start(
        self, topics: dict[str, TopicState], committed: dict[Partition, Commit]
    ) -> dict[Partition, int]:
        """Where to read from. An offset in an earlier topic of the same name is no guide."""
        self.topics = topics
        self._next = {
            partition: offset
            for partition, (offset, topic_id) in committed.items()
            if topic_id in ("", topics[partition[0]].id)
        }
        return {partition: self._next.get(partition, 0) for partition in self.partitions}

    def moved(self, fetch: Fetch) -> dict[Partition, int]:
        return {p: at for p, at in fetch.positions.items() if at != self._next.get(p, 0)}

    def gaps(self, fetch: Fetch) -> dict[Partition, range]:
        """Offsets that were passed over before the first record."""
        gaps = {}
        for partition, position in fetch.positions.items():
            records = fetch.records.get(partition)
            first = records[0].offset if records else position
            if first > self._next.get(partition, first):
                gaps[partition] = range(self._next[partition], first)
        return gaps

    def advance(self, positions: dict[Partition, int]) -> None:
        self._next |= positions
        self._uncommitted |= positions

    def take_uncommitted(self) -> dict[Partition, Commit]:
        offsets, self._uncommitted = self._uncommitted, {}
        return {p: (offset, self.topics[p[0]].id) for p, offset in offsets.items()}
