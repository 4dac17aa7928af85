"""Signal over HTTP, for gateways that do not speak Kafka."""

import asyncio
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from ...monitor import Results
from ...signals import BadSignal, Block
from ...stream import Kafka, Producer
from ...stream.client import wire
from ...stream.client.http_sender import CONTENT_TYPE, unpack
from ...stream.embedded import Overloaded
from ...stream.events import describe
from ..context import TheContext, needs

router = APIRouter(prefix="/api/v1", dependencies=[needs("ingest")])
_READ_AT_ONCE = 2**17  # bytes, which take less time than handing them to a thread
_PATIENCE = 2.0  # seconds that a request waits for its turn at Kafka
_FORMS: dict[str, object] = {
    kind: {} for kind in ("application/json", "application/octet-stream", CONTENT_TYPE)
}


@router.post("/signal", openapi_extra={"requestBody": {"content": _FORMS}})
async def post_signal(request: Request, context: TheContext) -> Response:
    """One block or single value; a JSON array of them; or several, each after its length.

    200 comes with the verdicts, once they are on disk. 202 means that Kafka has the blocks.
    """
    several = request.headers.get("content-type", "").startswith(CONTENT_TYPE)
    body = await request.body()
    is_small = len(body) < _READ_AT_ONCE
    blocks = _blocks(body, several) if is_small else await run_in_threadpool(_blocks, body, several)
    judging: Future[Any] = context.intake(blocks)
    results: Results | None = await asyncio.wrap_future(judging)
    answer: dict[str, object] = {"accepted": len(blocks)}
    if results:
        answer |= {"verdicts": results.verdicts, "alerts": [describe(e) for e in results.events]}
    return Response(
        msgspec.json.encode(answer), 200 if results else 202, media_type="application/json"
    )


def _blocks(body: bytes, several: bool) -> list[Block]:
    now = time.time()
    messages = (
        [wire.decode(d, now) for d in unpack(body)] if several else wire.decode_several(body, now)
    )
    if any(message.label for message in messages):
        raise BadSignal("a labelled block is not signal to judge: use `judder teach`")
    return [message.block for message in messages]


class KafkaIntake:
    """Connects at the first block, so that the console works while Kafka is down."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._producer: Producer | None = None
        self._lock, self._threads = threading.Lock(), ThreadPoolExecutor(32, "judder-intake")

    def __call__(self, blocks: Sequence[Block]) -> Future[None]:
        return self._threads.submit(self._send, blocks, time.monotonic() + _PATIENCE)

    def _send(self, blocks: Sequence[Block], latest: float) -> None:
        # Refusing keeps requests from piling up through a Kafka outage.
        if not self._lock.acquire(timeout=max(latest - time.monotonic(), 0)):
            raise Overloaded("Kafka is not keeping up; try again")
        try:
            self._producer = self._producer or Producer(self._kafka, timeout=15)
            for block in blocks:
                self._producer.send_block(block)
            self._producer.flush()
        finally:
            self._lock.release()
