"""The order in which a batch is made safe. The worker and the embedded runner both go by it."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from ..monitor import Monitor, Results
from ..monitor.commissioning import take_shots
from ..monitor.state.fleet import Fenced
from ..registry.errors import StoreUnavailable, StoreUnusable
from ..registry.storage.codec import decode, encode
from ..signals import BadSignal, JudderError, SimulatedMotor
from ..signals.block import digest
from .client.wire import Message
from .metrics import PipelineMetrics

log = logging.getLogger(__name__)
_IMPORTED_LATE = ("..monitor.gate.fitting", "..registry.faults.index")
_NOT_THE_MESSAGE = (StoreUnavailable, StoreUnusable, Fenced)


@dataclass(slots=True, eq=False)
class Item:
    """A message on its way through."""

    message: Message | BadSignal
    arrived: float
    shard: str = ""  # with `offset`, for a transport that can deliver a message again
    offset: int = 0
    origin: Any = None  # the transport's own


@dataclass
class Output:
    """What is to be delivered for some items."""

    items: Sequence[Item]
    results: Results = field(default_factory=Results)
    refused: list[tuple[Item, str]] = field(default_factory=list)


class Pipeline:
    """Judges items, and sees that each one's outcome is delivered and stored."""

    def __init__(
        self,
        monitor: Monitor,
        metrics: PipelineMetrics,
        deliver: Callable[[Output], None],
        has_history: bool = False,
    ) -> None:
        """`deliver` returns once the output is safe. `has_history` says that signal has been
        judged before, and so the store must not be empty."""
        self.monitor, self._metrics, self._deliver = monitor, metrics, deliver
        self._has_history = has_history
        self._positions: dict[str, tuple[int, float]] = {}
        for module in _IMPORTED_LATE:  # or a batch would wait for them
            import_module(module, __package__)

    def take(self, shards: Collection[str]) -> None:
        self.check_history()
        self.monitor.state.take(shards)
        self._positions = {}

    def check_history(self) -> None:
        if self._has_history and self.monitor.registry.store.get(["judged"]) == [None]:
            raise StoreUnusable(
                "the store is empty, yet signal has been judged before. Going on would learn "
                "faulty motors as healthy: run `judder restore`, or `judder worker --start-afresh`"
            )

    def run(self, items: Sequence[Item]) -> None:
        """Once this returns, the items may be acknowledged. If it raises, run them again."""
        try:
            if unseen := self._unseen(items):
                self._run_or_split(unseen)
        except BaseException:
            self.monitor.state.abandon()
            self._positions = {}  # a checkpoint that seemed to fail may have landed
            raise

    def _run_or_split(self, items: Sequence[Item]) -> None:
        try:
            output = self._judge(items)
        except _NOT_THE_MESSAGE:
            raise
        except Exception as error:
            if len(items) > 1:  # halve the batch until the message at fault is alone
                self._run_or_split(items[: len(items) // 2])
                self._run_or_split(items[len(items) // 2 :])
                return
            output = Output(items, refused=[(items[0], self._blame(error))])
        state = self.monitor.state
        # 1. An alert is stored before anyone hears of it, so that it can be labelled at once.
        state.store_alerts()
        # 2. Results are delivered. A crash after this repeats them, with the same ids.
        self._deliver(output)
        # 3. State and position are stored together. A crash after this skips the repeats.
        positions = {item.shard: (item.offset, item.arrived) for item in items if item.shard}
        state.rest.put.update({f"position/{shard}": encode(p) for shard, p in positions.items()})
        state.rest.put["judged"] = b"1"
        state.checkpoint()
        self._positions |= positions
        self._has_history = True
        self._count(output)

    def _judge(self, items: Sequence[Item]) -> Output:
        output, blocks, carriers = Output(items), [], []
        for item in items:
            message = item.message
            if isinstance(message, BadSignal):
                output.refused.append((item, str(message)))
            elif not message.label:
                blocks.append(message.block)
                carriers.append(item)
            else:
                try:
                    self._teach(message)
                except _NOT_THE_MESSAGE:
                    raise
                except JudderError as error:
                    output.refused.append((item, str(error)))
        if blocks:
            output.results = self.monitor.judge(blocks, now=max(item.arrived for item in items))
            output.refused += [(carriers[n], why) for n, why in output.results.refused.items()]
        return output

    def _teach(self, message: Message) -> None:
        registry, block = self.monitor.registry, message.block
        shots = take_shots(registry, [[block]], self.monitor.policy.window)
        key = digest(f"{message.label}\t{[shot.id for shot in shots]}")
        registry.teach(message.label, shots, who="shots topic", key=key, force=message.force)

    def _blame(self, error: Exception) -> str:
        if isinstance(error, JudderError):
            return str(error)
        # If plain signal fails too, it is not this message's fault, and it must not be given up.
        self.monitor.registry.encoder.read([SimulatedMotor("probe").block()])
        log.error("a block could not be judged", exc_info=error)
        return f"the block could not be judged: {type(error).__name__}: {error}"

    def _unseen(self, items: Sequence[Item]) -> list[Item]:
        """Without those that were checkpointed but never acknowledged.

        Arrival counts as well as offset, since a topic that is made anew counts from 0 again.
        """
        if unknown := list({item.shard for item in items} - self._positions.keys()):
            stored = self.monitor.registry.store.get([f"position/{shard}" for shard in unknown])
            for shard, data in zip(unknown, stored, strict=True):
                self._positions[shard] = decode(data, tuple[int, float]) if data else (-1, 0.0)
        positions = self._positions
        return [
            i
            for i in items
            if i.offset > positions[i.shard][0] or i.arrived > positions[i.shard][1]
        ]

    def _count(self, output: Output) -> None:
        now = time.time()
        judged = [
            (i.arrived, m.block)
            for i in output.items
            if isinstance(m := i.message, Message) and not m.label
        ]
        seconds = sum(block.seconds for _, block in judged if not block.is_value)
        self._metrics.count(output.results, seconds, [now - arrived for arrived, _ in judged])
        self._metrics.dead_letters.inc(len(output.refused))
