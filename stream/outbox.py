"""The worker's results, to Kafka."""

import asyncio
from collections import defaultdict
from typing import Any

import msgspec
from aiokafka import AIOKafkaProducer

from .events import CONTENT_TYPE, cloud_event
from .kafka import MAX_RECORD_BYTES, Kafka, Topic
from .pipeline import Output
from .wire import MAX_BYTES, Message

Record = tuple[bytes | None, bytes, list[tuple[str, bytes]]]  # key, value, headers
_VERDICTS_A_PACK = 500
_json = msgspec.json.Encoder()


class Outbox:
    def __init__(self, kafka: Kafka, pack_verdicts: bool) -> None:
        self._kafka, self._pack = kafka, pack_verdicts
        self._producer: Any = None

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

    async def deliver(self, records: dict[tuple[Topic, int], list[Record]]) -> None:
        """Returns once Kafka has acknowledged every record, and raises if it refuses any."""
        sent = []
        for (topic, shard), some in records.items():
            name = self._kafka.topic(topic)
            partition = shard % len(await self._producer.partitions_for(name))
            # Whole batches, since a send costs more than a verdict.
            batch = self._producer.create_batch()
            for key, value, headers in some:
                while batch.append(key=key, value=value, timestamp=None, headers=headers) is None:
                    sent.append(await self._producer.send_batch(batch, name, partition=partition))
                    batch = self._producer.create_batch()
            sent.append(await self._producer.send_batch(batch, name, partition=partition))
        await asyncio.gather(*sent)

    def records(self, output: Output) -> dict[tuple[Topic, int], list[Record]]:
        """A motor's results keep to its partition's number, and so stay in order."""
        records: dict[tuple[Topic, int], list[Record]] = defaultdict(list)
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


def _dead_letter(record: Any, reason: str) -> Record:
    facts = {"reason": reason[:1000], "id": f"{record.topic}/{record.partition}/{record.offset}"}
    headers = [(name, text.encode(errors="replace")) for name, text in facts.items()]
    # One byte over the limit is kept, so that it stays refused if it is sent again.
    return record.key and record.key[:1024], (record.value or b"")[: MAX_BYTES + 1], headers
