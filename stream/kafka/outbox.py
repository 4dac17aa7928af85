"""The worker's results, to Kafka."""

import asyncio
from collections import defaultdict
from typing import Any

import msgspec
from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError

from ..client.cluster import MAX_RECORD_BYTES, Kafka, KafkaUnavailable, Topic
from ..client.wire import MAX_BYTES, Message
from ..events import CONTENT_TYPE, cloud_event
from ..pipeline import Output
from .assignment import Record

Outgoing = tuple[bytes | None, bytes, list[tuple[str, bytes]]]  # key, value, headers
_VERDICTS_A_PACK = 500
_CUT = b" (this dead letter was cut short to fit its topic)"
_json = msgspec.json.Encoder()


class Outbox:
    """Learns from refusals what a topic takes, since its limit may be hidden, or may change."""

    def __init__(self, kafka: Kafka, pack_verdicts: bool) -> None:
        self._kafka, self._pack = kafka, pack_verdicts
        self._producer: Any = None
        self._most_records: dict[Topic, int] = {}  # to a batch, for topics that have refused one

    async def start(self) -> None:
        self._producer = AIOKafkaProducer(
            **self._kafka.client_options(),
            enable_idempotence=True,
            max_batch_size=2**19,
            max_request_size=MAX_RECORD_BYTES,
            request_timeout_ms=15_000,
        )
        await self._producer.start()

    async def stop(self) -> None:
        await self._producer.stop()

    async def deliver(self, records: dict[tuple[Topic, int], list[Outgoing]]) -> None:
        """Returns once Kafka has acknowledged every record, and raises if it cannot take one."""
        while records:
            left = await asyncio.gather(*(self._send(*to, some) for to, some in records.items()))
            records = {to: some for to, some in zip(records, left, strict=True) if some}
            if records:  # a refusal leaves a gap in an idempotent producer's sequence numbers
                await self.stop()
                await self.start()

    async def _send(self, topic: Topic, shard: int, records: list[Outgoing]) -> list[Outgoing]:
        """Stops at a batch that is too large, and returns what is left in a smaller form."""
        name = self._kafka.topic(topic)
        partition = shard % len(await self._producer.partitions_for(name))
        while records:
            batch = self._producer.create_batch()  # a send costs more than a verdict
            for key, value, headers in records[: self._most_records.get(topic)]:
                if batch.append(key=key, value=value, timestamp=None, headers=headers) is None:
                    break
            count = batch.record_count()
            try:
                await (await self._producer.send_batch(batch, name, partition=partition))
            except (MessageSizeTooLargeError, RecordListTooLargeError):
                if count == 1:
                    return self._smaller(topic, records[0]) + records[1:]
                self._most_records[topic] = count // 2
                break
            records = records[count:]
        return records

    def _smaller(self, topic: Topic, record: Outgoing) -> list[Outgoing]:
        key, value, headers = record
        if topic == "dead-letters" and value:
            facts = dict(headers)
            facts["reason"] = facts["reason"].removesuffix(_CUT) + _CUT
            return [(key, value[: len(value) // 2], list(facts.items()))]
        if topic == "verdicts" and self._pack:
            pack = msgspec.json.decode(value, type=list[msgspec.Raw])
            if half := len(pack) // 2:
                return [(key, _json.encode(part), headers) for part in (pack[:half], pack[half:])]
        raise KafkaUnavailable(
            f"{self._kafka.topic(topic)} refuses {len(value)} bytes: raise its max.message.bytes"
        )

    def records(self, output: Output) -> dict[tuple[Topic, int], list[Outgoing]]:
        """A motor's results keep to its partition's number, and so stay in order."""
        records: dict[tuple[Topic, int], list[Outgoing]] = defaultdict(list)
        origins: dict[str, Any] = {
            item.message.block.motor: item.origin
            for item in output.items
            if isinstance(item.message, Message) and not item.message.label
        }
        verdicts = output.results.verdicts
        if self._pack:
            by_partition = defaultdict(list)
            for verdict in verdicts:
                by_partition[origins[verdict.motor].partition].append(verdict)
            for partition, some in by_partition.items():
                packs = (
                    some[i : i + _VERDICTS_A_PACK] for i in range(0, len(some), _VERDICTS_A_PACK)
                )
                records["verdicts", partition] = [(None, _json.encode(pack), []) for pack in packs]
        else:
            for verdict in verdicts:
                origin = origins[verdict.motor]
                records["verdicts", origin.partition].append(
                    (origin.key, _json.encode(verdict), [])
                )
        for event in output.results.events:
            origin, headers = origins[event.alert.motor], [("content-type", CONTENT_TYPE.encode())]
            records["alerts", origin.partition].append((origin.key, cloud_event(event), headers))
        for item, reason in output.refused:
            records["dead-letters", 0].append(_dead_letter(item.origin, reason))
        return records


def _dead_letter(record: Record, reason: str) -> Outgoing:
    facts = {"reason": reason[:1000], "id": f"{record.topic}/{record.partition}/{record.offset}"}
    headers = [(name, text.encode(errors="replace")) for name, text in facts.items()]
    # One byte over the limit is kept, so that it stays refused if it is sent again.
    return record.key and record.key[:1024], (record.value or b"")[: MAX_BYTES + 1], headers
