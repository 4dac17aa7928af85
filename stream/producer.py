"""What gateways import."""

import time
from collections import defaultdict, deque
from types import TracebackType
from typing import Any, Protocol, Self

import numpy as np

from ..signals import Block, JudderError
from ..signals.block import MAX_FRAMES
from ..signals.units import parse_unit
from . import wire
from .kafka import MAX_RECORD_BYTES, Kafka, Topic

MAX_UNDELIVERED_BYTES = 32 * 2**20
_HEADER_ROOM = 1024


class DeliveryFailed(JudderError):
    """Kafka did not take these blocks. Sending them again is safe."""

    def __init__(self, reason: str, blocks: list[Block]) -> None:
        super().__init__(f"{len(blocks)} blocks were not delivered: {reason}")
        self.blocks = blocks


def first_sequence() -> int:
    """Higher than any that an earlier run has used, so that no block is taken for a repeat."""
    return time.time_ns() // 1000


class Sink(Protocol):
    """Somewhere to send blocks. They are safe once `flush` has returned."""

    def send_block(self, block: Block) -> None: ...

    def flush(self) -> None: ...


class Producer:
    """Sends vibration to the workers. A block is accepted once `flush` or `close` has returned.

    Not for sharing between threads.
    """

    def __init__(self, kafka: Kafka | str = "localhost:9092", timeout: float = 60) -> None:
        from kafka import KafkaProducer

        self._kafka = Kafka(kafka) if isinstance(kafka, str) else kafka
        self._sequences: dict[tuple[str, str], int] = defaultdict(first_sequence)
        self._pending: deque[tuple[Any, bytes]] = deque()
        self._pending_bytes = 0
        milliseconds = int(timeout * 1000)
        with self._kafka.guard():
            self._client = KafkaProducer(
                **self._kafka.client_options(),
                linger_ms=10,
                batch_size=2**19,
                max_request_size=MAX_RECORD_BYTES,
                delivery_timeout_ms=milliseconds + 10,
                request_timeout_ms=milliseconds // 3,
                max_block_ms=min(milliseconds, 15_000),
                bootstrap_timeout_ms=min(milliseconds, 5000),
                reconnect_backoff_max_ms=1000,
                allow_auto_create_topics=False,  # the broker would give it one partition
                metrics_enabled=False,
            )

    def send(
        self,
        motor: str,
        samples: Any,
        rate: float,
        *,
        start: float | None = None,
        rpm: float | None = None,
        unit: str = "",
        scale: float = 1.0,
        sensor: str = "main",
        burst: bool = False,
    ) -> None:
        """`samples` has up to three channels, along either side. int16 goes as it is, and
        anything else as float32. `start` is in Unix seconds; without it, the samples end now."""
        array = wire.channels_first(samples)
        frames = array.shape[-1] if array.ndim else 0
        first = time.time() - frames / max(rate, 1) if start is None else start
        pieces = max(-(-array.nbytes // (wire.MAX_BYTES - _HEADER_ROOM)), -(-frames // MAX_FRAMES))
        for piece in [array] if burst or pieces <= 1 else np.array_split(array, pieces, -1):
            sequence = self._sequences[motor, sensor]
            block = Block(
                motor, piece, rate, first, sequence, sensor, rpm, parse_unit(unit), scale, burst
            )
            self.send_block(block)
            self._sequences[motor, sensor] += 1
            first += block.seconds

    def send_block(self, block: Block) -> None:
        self._send("signal", block, wire.encode(block))

    def teach(self, label: str, block: Block, force: bool = False) -> None:
        """Labelled shots. If the fleet refuses them, they become a dead letter with the reason."""
        self._send("shots", block, wire.encode(block, label, force))

    def flush(self) -> None:
        self._client.flush()
        failed = [(future, data) for future, data in self._pending if not future.succeeded()]
        self._pending, self._pending_bytes = deque(), 0
        if failed:
            blocks = [wire.decode(data).block for _, data in failed]
            raise DeliveryFailed(str(failed[0][0].exception), blocks)

    def close(self) -> None:
        try:
            self.flush()
        finally:
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def _send(self, topic: Topic, block: Block, data: bytes) -> None:
        from kafka.errors import KafkaError

        try:
            future = self._client.send(self._kafka.topic(topic), data, block.motor.encode())
        except KafkaError as error:
            reason = f"{error} (is Kafka up, and has a worker made {self._kafka.topic(topic)}?)"
            raise DeliveryFailed(reason, [block]) from error
        self._pending.append((future, data))
        self._pending_bytes += len(data)
        while self._pending and self._pending[0][0].succeeded():
            self._pending_bytes -= len(self._pending.popleft()[1])
        if self._pending_bytes > MAX_UNDELIVERED_BYTES or (
            self._pending and self._pending[0][0].failed()
        ):
            self.flush()
