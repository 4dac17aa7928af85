"""The embedded mode: the same pipeline behind a queue, in one process, with no servers."""

import queue
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from prometheus_client import CollectorRegistry

from ..monitor import Results
from ..signals import BadSignal, Block, JudderError
from .client.wire import Message
from .metrics import PipelineMetrics
from .pipeline import Item, Output, Pipeline

if TYPE_CHECKING:
    from ..monitor import Monitor

MAX_WAITING_BYTES, MAX_BATCH_BYTES = 192 * 2**20, 32 * 2**20
# A batch costs as much as a dozen windows. So once jobs come together, it waits for a lull in them.
LULL_SECONDS, LINGER_SECONDS = 0.01, 0.1
_BLOCK_BYTES = 4096  # what even a single value counts for, as it takes time to judge


class Overloaded(JudderError):
    """Signal is coming faster than it can be judged. Nothing was accepted; send it again."""


@dataclass(eq=False)
class _Job:
    blocks: Sequence[Block]
    arrived: float = field(default_factory=time.time)
    done: Future[Results] = field(default_factory=Future)

    @cached_property
    def size(self) -> int:
        return _BLOCK_BYTES + sum(max(block.samples.nbytes, _BLOCK_BYTES) for block in self.blocks)


class Runner:
    """Blocks that arrive together, from any number of threads, are judged as one batch.

    >>> from judder.monitor import Monitor
    >>> from judder.signals import SimulatedMotor
    >>> runner = Runner(Monitor())
    >>> runner.judge([SimulatedMotor("pump").block()]).verdicts[0].state
    'learning'
    >>> runner.close()
    """

    def __init__(self, monitor: "Monitor", collectors: CollectorRegistry | None = None) -> None:
        self.monitor = monitor
        self._outputs: list[Output] = []
        metrics = PipelineMetrics(monitor, collectors or CollectorRegistry())
        self._pipeline = Pipeline(monitor, metrics, self._outputs.append)
        self._pipeline.take(["embedded"])
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._waiting_bytes, self._lock = 0, threading.Lock()
        self._thread = threading.Thread(target=self._work, name="judder-runner", daemon=True)
        self._thread.start()

    def submit(self, blocks: Sequence[Block]) -> Future[Results]:
        """The future resolves once the blocks are judged and the outcome is on disk."""
        job = _Job(blocks)
        with self._lock:
            if self._waiting_bytes >= MAX_WAITING_BYTES:
                raise Overloaded("signal is coming faster than it can be judged; try again")
            self._waiting_bytes += job.size
        self._jobs.put(job)
        return job.done

    def judge(self, blocks: Sequence[Block]) -> Results:
        return self.submit(blocks).result()

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        running, crowded = True, False
        while running:
            jobs, size = [self._jobs.get()], 0
            latest = time.monotonic() + LINGER_SECONDS * crowded
            with suppress(queue.Empty):
                while jobs[-1] and size < MAX_BATCH_BYTES:
                    size += jobs[-1].size
                    jobs.append(self._jobs.get(time.monotonic() < latest, LULL_SECONDS))
            running, crowded = jobs[-1] is not None, len(jobs) > 1
            with self._lock:
                self._waiting_bytes -= sum(job.size for job in jobs if job)
            self._finish([job for job in jobs if job and job.done.set_running_or_notify_cancel()])

    def _finish(self, jobs: list[_Job]) -> None:
        self._outputs.clear()
        try:
            self._pipeline.run(
                [Item(Message(b), job.arrived, origin=job) for job in jobs for b in job.blocks]
            )
        except Exception as error:
            for job in jobs:
                job.done.set_exception(error)
            return
        refused = {item.origin: reason for o in self._outputs for item, reason in o.refused}
        results = {job: Results() for job in jobs}
        for output in self._outputs:
            for job, own in self._by_block(output):
                results[job].verdicts += own.verdicts
                results[job].events += own.events
        for job in jobs:
            if job in refused:
                job.done.set_exception(BadSignal(refused[job]))
            else:
                job.done.set_result(results[job])

    def _by_block(self, output: Output) -> Iterator[tuple[Any, Results]]:
        """Each block that was judged, with its job."""
        verdicts, events = iter(output.results.verdicts), defaultdict(list)
        for event in output.results.events:
            events[event.verdict].append(event)
        refused = {item for item, _ in output.refused}
        for item in output.items:
            if isinstance(item.message, Message) and item not in refused:
                count = len(item.message.block.windows(self.monitor.policy.window))
                own = list(islice(verdicts, count))
                yield item.origin, Results(own, [e for v in own for e in events.get(v.id, ())])
