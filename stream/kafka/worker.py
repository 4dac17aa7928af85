"""A fleet worker: windows and shots in; verdicts, alerts and dead letters out."""

import asyncio
import gc
import logging
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_fixed

from ...monitor import Monitor
from ...monitor.state.fleet import Fenced
from ...registry.errors import StoreUnavailable
from ..client.cluster import Kafka, KafkaUnavailable
from ..metrics import PipelineMetrics, new_registry
from ..pipeline import Item, Output, Pipeline
from .assignment import Assignment, Record
from .faust_app import make_app
from .forwarding import ForwardingFailed
from .health import serve_health
from .inbox import Inbox
from .outbox import Outbox
from .ownership import record_topic
from .topics import TopicWatcher

log = logging.getLogger(__name__)
PATIENCE = 120.0  # seconds to wait for Redis or Kafka, before leaving it to a supervisor
STALLED = 150.0


class Worker:
    """One member of the consumer group. It judges the motors whose partitions it is given."""

    def __init__(
        self,
        monitor: Monitor,
        kafka: Kafka,
        pack_verdicts: bool = False,
        start_afresh: bool = False,
    ) -> None:
        self._kafka, self._signal_topic = kafka, kafka.topic("signal")
        self._collectors = new_registry(monitor.registry)
        self._metrics = PipelineMetrics(monitor, self._collectors)
        self._inbox = Inbox(kafka, self._metrics)
        self._outbox = Outbox(kafka, pack_verdicts)
        has_history = kafka.has_been_read() and not start_afresh
        self._pipeline = Pipeline(monitor, self._metrics, self._deliver, has_history)
        self._pipeline.check_history()
        self._thread = ThreadPoolExecutor(1, "judder-pipeline")
        self._assignment = Assignment(set())
        self._has_leases = self._rejoining = self._waiting = False
        self._patiently = Retrying(
            retry=retry_if_exception_type(StoreUnavailable),
            stop=lambda at: self._stop.is_set() or time.monotonic() > at.start_time + PATIENCE,
            wait=wait_fixed(0.5),
            before_sleep=self._note_waiting,
            reraise=True,
        )
        self._progress_at = time.monotonic()
        self._started = False
        self._failure: BaseException | None = None

    def is_healthy(self) -> bool:
        return time.monotonic() - self._progress_at < STALLED

    def is_ready(self) -> bool:
        recent = time.monotonic() - self._progress_at < 10
        return self._started and recent and not (self._rejoining or self._waiting)

    def run(self, metrics_host: str, metrics_port: int) -> None:
        """Until SIGTERM or SIGINT. Raises what it could not get past, with nothing lost."""
        import uvloop

        checks = {"/healthz": self.is_healthy, "/readyz": self.is_ready}
        server = serve_health(metrics_host, metrics_port, self._collectors, checks)
        log.info("metrics are at http://%s:%d/metrics", metrics_host, server.server_port)
        gc.freeze()  # the libraries' many objects need not be walked again and again
        uvloop.run(self._run())

    async def _run(self) -> None:
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._stop.set)
        watcher = TopicWatcher(self._kafka)
        with TemporaryDirectory() as scratch, closing(watcher), closing(self._inbox):
            app = make_app(self._kafka, self, watcher, Path(scratch))
            await self._outbox.start()
            starting = asyncio.create_task(app.start())
            while not (self._stop.is_set() or app.crashed) and self.is_healthy():
                if starting.done():
                    starting.result()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stop.wait(), 0.5)
            asked = self._stop.is_set()
            self._stop.set()
            with suppress(Exception):
                async with asyncio.timeout(20):
                    await app.consumer.finish()
                    await app.stop()
                    await self._outbox.stop()
        if self._failure:
            raise self._failure
        if not asked:
            raise KafkaUnavailable(
                f"the worker lost its place in Kafka: {app.crash_reason or 'no progress'}"
            )

    def assigned(self, assignment: Assignment) -> None:
        self._assignment, self._has_leases, self._rejoining = assignment, False, False
        count = sum(topic == self._signal_topic for topic, _ in assignment.partitions)
        log.info("has %d partitions of signal", count)
        for topic, state in assignment.topics.items():
            if not state.partitions:
                log.warning("topic %s is missing: make it, or start a worker, which does", topic)

    def expired(self, count: int) -> None:
        self._metrics.expired.inc(count)
        log.error("Kafka deleted %d messages unread: add workers, or keep signal for longer", count)

    async def handle(self, records: list[Record], lag: int, moved: bool) -> bool:
        self._metrics.lag.set(lag)
        try:
            await self._loop.run_in_executor(self._thread, self._process, records, moved)
        except (Fenced, ForwardingFailed) as error:
            log.warning("asking for partitions again: %r", error)
            self._rejoining = True
            return False
        except Exception as error:
            self._failure = error
            self._stop.set()
            return False
        self._progress_at, self._started = time.monotonic(), True
        return True

    def _process(self, records: list[Record], moved: bool) -> None:
        if not self._has_leases:
            self._patiently(self._take_leases)
            self._inbox.close()  # what its producer knows of the topic may be out of date
        items = self._inbox.read(records, self._assignment.topics[self._signal_topic].partitions)
        self._patiently(self._judge, items, moved)
        self._waiting = False

    def _take_leases(self) -> None:
        store, topic = self._pipeline.monitor.registry.store, self._signal_topic
        shards = [f"{name}/{number}" for name, number in self._assignment.partitions]
        self._pipeline.take(shards)
        while not record_topic(store, topic, self._assignment.topics[topic]):
            self._pipeline.take(shards)
        self._has_leases = True

    def _judge(self, items: list[Item], moved: bool) -> None:
        monitor = self._pipeline.monitor
        if items:
            self._pipeline.run(items)
            return
        monitor.catch_up()
        if moved:  # an offset that is committed with no mark in the store looks like a lost store
            monitor.state.rest.put["judged"] = b"1"
            monitor.state.checkpoint()

    def _note_waiting(self, attempt: RetryCallState) -> None:
        if attempt.outcome and not self._waiting:
            log.warning("waiting for the store: %s", attempt.outcome.exception())
        self._waiting = True
        self._metrics.store_errors.inc()

    def _deliver(self, output: Output) -> None:
        sending = asyncio.run_coroutine_threadsafe(
            self._outbox.deliver(self._outbox.records(output)), self._loop
        )
        try:
            sending.result(PATIENCE)
        except Exception as error:
            raise KafkaUnavailable(f"could not deliver results to Kafka: {error!r}") from error
