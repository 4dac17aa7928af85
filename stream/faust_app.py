"""A Faust app that hands over whole fetches.

Faust's agents cost more for each message than judging it does, acknowledge what they failed on,
and buffer by count whatever the size. So Faust keeps the consumer group, and the loop that would
feed its agents is replaced. This is the one place that leans on Faust's insides.
"""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import faust
from aiokafka.errors import KafkaError
from faust.transport.drivers.aiokafka import Consumer

from .kafka import Kafka

COMMIT_SECONDS = 1.0
MAX_BATCH = 1024
FETCH_BYTES = 2 * 2**20  # for each partition


class Handler(Protocol):
    def assigned(self, partitions: set[Any]) -> None: ...

    def expired(self, count: int) -> None: ...

    async def handle(self, records: list[Any], lag: int) -> bool:
        """Returns whether the records may be acknowledged. Called with none when idle."""


class _BatchConsumer(Consumer):  # type: ignore[misc]
    handler: Handler

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._busy = asyncio.Lock()
        self._next: dict[Any, int] = {}  # by partition, the offset after the last one handled
        self._uncommitted: dict[Any, int] = {}
        self._commit_at = 0.0

    async def on_partitions_revoked(self, revoked: set[Any]) -> None:
        await self.finish()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[Any], generation_id: int = 0) -> None:
        self._next, self._uncommitted = {}, {}
        self.handler.assigned(assigned)
        await super().on_partitions_assigned(assigned, generation_id)

    async def finish(self) -> None:
        """Let the batch in hand end, and acknowledge all that is done."""
        async with self._busy:
            self.stop_flow()
            await self._acknowledge()

    async def _drain_messages(self, fetcher: Any) -> None:
        # What was fetched is held through a rebalance, not dropped: it may be from after Faust's
        # seek back to the last commit, and then it would never come again.
        held: dict[Any, list[Any]] | None = None
        try:
            while not (self.should_stop or fetcher.should_stop):
                if not self.flow_active:
                    await self.wait(self.can_resume_flow)
                elif held is None:
                    held = (await self._wait_next_records(timeout=0.25))[0] or {}
                else:
                    async with self._busy:
                        if self.flow_active:
                            assigned = self.assignment()
                            await self._handle({p: held[p] for p in held.keys() & assigned})
                            held = None
        except self.consumer_stopped_errors:
            if not self.app.should_stop:
                raise

    async def _handle(self, fetched: dict[Any, list[Any]]) -> None:
        for partition, records in fetched.items():
            await self._notice_expiry(partition, records[0].offset)
        reached = {partition: records[-1].offset + 1 for partition, records in fetched.items()}
        lag = sum(max((self.highwater(p) or 0) - at, 0) for p, at in (self._next | reached).items())
        if await self.handler.handle([r for records in fetched.values() for r in records], lag):
            self._next |= reached
            self._uncommitted |= reached
        else:  # nothing later may be handled until a rebalance has sought back to these
            self.stop_flow()
        if time.monotonic() > self._commit_at:
            await self._acknowledge()

    async def _notice_expiry(self, partition: Any, first: int) -> None:
        expected = self._next.get(partition, self._committed_offset.get(partition))
        if expected is not None and first > expected:
            # Offsets also skip over the markers of a producer that uses transactions.
            earliest = (await self.earliest_offsets(partition))[partition]
            if earliest > expected:
                self.handler.expired(first - expected)

    async def _acknowledge(self) -> None:
        self._commit_at = time.monotonic() + COMMIT_SECONDS
        offsets, self._uncommitted = self._uncommitted, {}
        if offsets:
            await self._thread.call_thread(self._commit_in_thread, offsets)

    async def _commit_in_thread(self, offsets: dict[Any, int]) -> None:
        # A commit that fails loses nothing: what comes again is skipped by its stored position.
        with suppress(KafkaError, TimeoutError):
            await asyncio.wait_for(self._thread._ensure_consumer().commit(offsets), 3)


def make_app(kafka: Kafka, handler: Handler, scratch: Path) -> Any:
    """Call this inside the event loop that will run it."""
    app = faust.App(kafka.prefix, **faust_settings(kafka, scratch))
    app.transport.Consumer = _BatchConsumer
    app.consumer.handler = handler
    app.topics.add(app.topic(kafka.topic("signal"), kafka.topic("shots"), acks=False))
    return app


def faust_settings(kafka: Kafka, scratch: Path) -> dict[str, Any]:
    context = kafka.ssl_context()
    credentials = faust.SSLCredentials(context) if context else None
    if kafka.username:  # the context must be inside these, or the password goes in clear text
        credentials = faust.SASLCredentials(
            username=kafka.username,
            password=kafka.password,
            mechanism=kafka.mechanism,
            ssl_context=context,
        )
    return {
        "broker": [f"kafka://{server}" for server in kafka.servers],
        "broker_credentials": credentials,
        "broker_session_timeout": 10,  # how long a dead worker holds its motors
        "broker_heartbeat_interval": 1,
        "broker_rebalance_timeout": 30,
        "broker_request_timeout": 40,
        "broker_max_poll_records": MAX_BATCH,
        "consumer_max_fetch_size": FETCH_BYTES,
        "consumer_auto_offset_reset": "earliest",
        "datadir": scratch,
        "loop": asyncio.get_running_loop(),
        "stream_recovery_delay": 0,
        "table_standby_replicas": 0,
        "topic_allow_declare": False,
        "topic_disable_leader": True,
        "value_serializer": "raw",
        "web_enabled": False,
    }
