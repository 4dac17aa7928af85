"""A fleet worker: windows and shots in; verdicts, alerts and dead letters out."""

import asyncio
import gc
import logging
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..monitor import Monitor
from ..monitor.state.fleet import Fenced
from ..registry.errors import StoreUnavailable
from ..signals import BadSignal
from . import wire
from .faust_app import make_app
from .health import serve_health
from .kafka import Kafka, KafkaUnavailable
from .metrics import PipelineMetrics, new_registry
from .outbox import Outbox
from .pipeline import Item, Output, Pipeline

log = logging.getLogger(__name__)
PATIENCE = 120.0  # seconds to wait for Redis or Kafka, before leaving it to a supervisor
STALLED = 150.0


class Worker:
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
        self._outbox = Outbox(kafka, pack_verdicts)
        has_history = kafka.has_been_read() and not start_afresh
        self._pipeline = Pipeline(monitor, self._metrics, self._deliver, has_history)
        self._pipeline.check_history()
        self._thread = ThreadPoolExecutor(1, "judder-pipeline")
        self._to_take: list[str] | None = None
        self._fenced = self._waiting = False
        self._progress_at = time.monotonic()
        self._started = False
        self._failure: BaseException | None = None

    def is_healthy(self) -> bool:
        return time.monotonic() - self._progress_at < STALLED

    def is_ready(self) -> bool:
        recent = time.monotonic() - self._progress_at < 10
        return self._started and recent and not (self._fenced or self._waiting)

    def run(self, metrics_host: str, metrics_port: int) -> None:
        """Until SIGTERM or SIGINT. Raises what it could not get past, with nothing lost."""
        import uvloop

        checks = {"/healthz": self.is_healthy, "/readyz": self.is_ready}
        server = serve_health(metrics_host, metrics_port, self._collectors, checks)
        log.info("metrics are at http://%s:%d/metrics", metrics_host, server.server_port)
        gc.freeze()  # torch's many objects need not be walked again and again
        uvloop.run(self._run())

    async def _run(self) -> None:
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._stop.set)
        with TemporaryDirectory() as scratch:
            app = make_app(self._kafka, self, Path(scratch))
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

    def assigned(self, partitions: set[Any]) -> None:
        self._to_take = [f"{topic}/{number}" for topic, number in partitions]
        self._fenced = False
        log.info(
            "has %d partitions of signal", sum(p.topic == self._signal_topic for p in partitions)
        )

    def expired(self, count: int) -> None:
        self._metrics.expired.inc(count)
        log.error("Kafka deleted %d messages unread: add workers, or keep signal for longer", count)

    async def handle(self, records: list[Any], lag: int) -> bool:
        self._metrics.lag.set(lag)
        try:
            await self._loop.run_in_executor(self._thread, self._process, records)
        except Fenced:  # a rebalance must follow, or the watchdog gives up
            log.warning("another worker has taken over these partitions")
            self._fenced = True
            return False
        except Exception as error:
            self._failure = error
            self._stop.set()
            return False
        self._progress_at, self._started = time.monotonic(), True
        return True

    def _process(self, records: list[Any]) -> None:
        items = [
            Item(self._read(r), r.timestamp / 1000, f"{r.topic}/{r.partition}", r.offset, r)
            for r in records
        ]
        give_up_at = time.monotonic() + PATIENCE
        while True:
            try:
                if self._to_take is not None:
                    self._pipeline.take(self._to_take)
                    self._to_take = None
                if items:
                    self._pipeline.run(items)
                else:
                    self._pipeline.monitor.catch_up()
                self._waiting = False
                return
            except StoreUnavailable as error:
                if time.monotonic() > give_up_at or self._stop.is_set():
                    raise
                if not self._waiting:
                    log.warning("waiting for the store: %s", error)
                self._waiting = True
                self._metrics.store_errors.inc()
                time.sleep(0.5)

    def _read(self, record: Any) -> wire.Message | BadSignal:
        try:
            message = wire.decode(record.value or b"", record.timestamp / 1000)
        except BadSignal as error:
            return error
        if record.topic != self._signal_topic:
            return message if message.label else BadSignal("a message of shots needs a label")
        if message.label:
            return BadSignal("a labelled block belongs on the shots topic")
        if record.key != message.block.motor.encode():  # else two workers would own the motor
            return BadSignal("the message's key must be its motor's name")
        return message

    def _deliver(self, output: Output) -> None:
        sending = asyncio.run_coroutine_threadsafe(
            self._outbox.deliver(self._outbox.records(output)), self._loop
        )
        try:
            sending.result(PATIENCE)
        except Exception as error:
            raise KafkaUnavailable(f"could not deliver results to Kafka: {error!r}") from error
