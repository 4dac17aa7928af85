"""A Faust app that hands over whole fetches.

Faust's agents cost more for each message than judging it does, acknowledge what they failed on,
and buffer by count whatever the size. So Faust keeps the consumer group and its offsets, and the
loop that would feed its agents is replaced. This is the one place that leans on Faust's insides.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import faust
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread, Consumer

from ..client.cluster import Kafka, KafkaUnavailable
from .assignment import Assignment, Commit, Fetch, Partition, Record
from .fetching import Fetcher
from .topics import TopicWatcher

log = logging.getLogger(__name__)
COMMIT_SECONDS = WATCH_SECONDS = 1.0


class Handler(Protocol):
    """What the consumer reports to, one call at a time."""

    def assigned(self, assignment: Assignment) -> None: ...

    def expired(self, count: int) -> None: ...

    async def handle(self, records: list[Record], lag: int, moved: bool) -> bool:
        """Returns whether the records may be acknowledged; if not, they come again after a
        rebalance. Called with none when idle. `moved` says that there is an offset to commit."""


class _ConsumerThread(AIOKafkaConsumerThread):  # type: ignore[misc]
    """aiokafka's consumer lives in this thread, so these go through `call_thread`."""

    logger = logging.getLogger("faust")

    async def committed(self, partitions: set[Partition]) -> dict[Partition, Commit]:
        asking = self._ensure_consumer()._coordinator.fetch_committed_offsets(partitions)
        return await asyncio.wait_for(asking, 5)

    async def leave_unread(self) -> None:
        consumer = self._ensure_consumer()
        consumer.pause(*consumer.assignment())

    async def acknowledge(self, offsets: dict[Partition, Commit]) -> None:
        # A commit that fails loses nothing: what comes again is skipped by its stored position.
        with suppress(KafkaError, TimeoutError):
            commits = {TopicPartition(*partition): at for partition, at in offsets.items()}
            await asyncio.wait_for(self._ensure_consumer().commit(commits), 3)

    async def rejoin(self) -> None:
        consumer = self._ensure_consumer()
        consumer._client.force_metadata_update()
        consumer._coordinator.request_rejoin()


class _BatchConsumer(Consumer):  # type: ignore[misc]
    logger = logging.getLogger("faust")
    handler: Handler
    watcher: TopicWatcher
    reader: Fetcher

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._busy = asyncio.Lock()
        self._reading = ThreadPoolExecutor(1, "judder-fetch")
        self._current: Assignment | None = None
        self._commit_at = self._watch_at = 0.0

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def on_partitions_revoked(self, revoked: set[Any]) -> None:
        await self.finish()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[Any], generation_id: int = 0) -> None:
        await super().on_partitions_assigned(assigned, generation_id)
        self._current = Assignment(set(assigned))

    async def perform_seek(self) -> None:
        """Left to the loop that fetches, so that no fetch can overlap a seek."""

    async def finish(self) -> None:
        """Let the batch in hand end, and acknowledge all that is done."""
        async with self._busy:
            assignment, self._current = self._current, None
            if assignment:
                await self._acknowledge(assignment)

    async def _drain_messages(self, fetcher: Any) -> None:
        try:
            while not (self.should_stop or fetcher.should_stop):
                assignment = self._current
                if not (assignment and self.flow_active):
                    await self.sleep(0.05)
                    continue
                step = self._read if assignment.topics else self._go_to_committed
                if not await step(assignment):
                    await self._start_again(assignment)
        except self.consumer_stopped_errors:
            if not self.app.should_stop:
                raise
        finally:
            self._reading.submit(self.reader.close)

    async def _in_turn[T](self, call: Callable[..., T], *arguments: Any) -> T:
        return await self.loop.run_in_executor(self._reading, call, *arguments)

    async def _start_again(self, assignment: Assignment) -> None:
        await self.sleep(0.5)
        if assignment is self._current:
            await self.finish()
            await self._thread.call_thread(self._thread.rejoin)

    async def _go_to_committed(self, assignment: Assignment) -> bool:
        thread = self._thread
        try:
            topics = await asyncio.to_thread(self.watcher.states)
            if not assignment.fits(topics):
                return False
            committed = await thread.call_thread(thread.committed, assignment.partitions)
            await thread.call_thread(thread.leave_unread)
            await self._in_turn(self.reader.start, assignment.start(topics, committed))
        except (KafkaError, KafkaUnavailable, TimeoutError):
            return False
        self.handler.assigned(assignment)
        return True

    async def _read(self, assignment: Assignment) -> bool:
        try:
            fetch = await self._in_turn(self.reader.fetch)
        except KafkaUnavailable as error:
            log.warning("asking for partitions again: %s", error)
            return False
        if await self._topics_changed(assignment):
            return False
        async with self._busy:
            return assignment is self._current and await self._handle(assignment, fetch)

    async def _topics_changed(self, assignment: Assignment) -> bool:
        if time.monotonic() < self._watch_at:
            return False
        try:
            return await asyncio.to_thread(self.watcher.states) != assignment.topics
        except KafkaUnavailable:
            return False
        finally:
            self._watch_at = time.monotonic() + WATCH_SECONDS

    async def _handle(self, assignment: Assignment, fetch: Fetch) -> bool:
        for partition, gap in assignment.gaps(fetch).items():
            try:
                earliest = await asyncio.to_thread(self.watcher.earliest_offset, *partition)
            except KafkaUnavailable:
                return False
            if earliest > gap.start:  # otherwise the gap is a transaction's
                self.handler.expired(min(earliest, gap.stop) - gap.start)
        records = [record for some in fetch.records.values() for record in some]
        moved = assignment.moved(fetch)
        if not await self.handler.handle(records, fetch.lag, bool(moved)):
            return False
        assignment.advance(moved)
        if time.monotonic() > self._commit_at:
            await self._acknowledge(assignment)
        return True

    async def _acknowledge(self, assignment: Assignment) -> None:
        self._commit_at = time.monotonic() + COMMIT_SECONDS
        if offsets := assignment.take_uncommitted():
            await self._thread.call_thread(self._thread.acknowledge, offsets)


def make_app(kafka: Kafka, handler: Handler, watcher: TopicWatcher, scratch: Path) -> Any:
    """Call this inside the event loop that will run it."""
    app = faust.App(kafka.prefix, **faust_settings(kafka, scratch))
    app.transport.Consumer = _BatchConsumer
    app.consumer.handler, app.consumer.watcher = handler, watcher
    app.consumer.reader = Fetcher(kafka)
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
        "broker_max_poll_interval": 2e6,  # it is never polled, and the worker watches itself
        "consumer_metadata_max_age_ms": 3000,  # how long new partitions wait for an owner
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
