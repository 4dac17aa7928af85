"""The pipelines that a user would assemble instead, each as well as we know how.

python -m speed.rivals NAME BROKERS SOURCE_TOPIC RESULT_TOPIC OPTION [REDIS]
"""

import asyncio
import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from judder.signals import Array
from judder.stream import Kafka
from judder.stream.client import wire

ANSWER = (
    b'{"id":"0123456789abcdef0123","motor":"motor-1","state":"normal","label":null,"score":0.5}'
)


def _cnn_search() -> Callable[[Array], Array]:
    """Windows of 512 samples to their distances from the nearest of 100 prototypes."""
    import faiss
    import torch

    from judder.embedding.encoders.cnn import Cnn

    network, index = Cnn().eval(), faiss.IndexFlatL2(Cnn.size)
    index.add(np.random.default_rng(0).normal(size=(100, Cnn.size)).astype(np.float32))

    @torch.inference_mode()
    def search(windows: Array) -> Array:
        return index.search(network(torch.from_numpy(windows)).numpy(), 1)[0][:, 0]

    return search


def _run_faust(brokers: str, source: str, result: str, agent: Callable[[Any, Any], Any]) -> None:
    import faust
    import uvloop

    from judder.stream.kafka.faust_app import faust_settings

    async def run() -> None:
        tuned = {
            "broker_max_poll_records": 1024,
            "consumer_max_fetch_size": 2 * 2**20,
            "producer_linger": 0.02,
            "stream_buffer_maxsize": 16_384,
            "producer_max_batch_size": 2**19,
        }
        app = faust.App(result, **faust_settings(Kafka(brokers), Path.cwd()) | tuned)
        answers = app.topic(result)

        @app.agent(app.topic(source))  # type: ignore[untyped-decorator]
        async def answer(stream: Any) -> None:
            await agent(stream, answers)

        gc.freeze()
        await app.start()
        await asyncio.Future()

    uvloop.run(run())


def faust_limit(brokers: str, source: str, result: str, option: str) -> None:
    """An agent that does no work: one message at a time, or in batches of `option`."""

    async def singly(stream: Any, answers: Any) -> None:
        async for key, _ in stream.items():
            await answers.send(key=key, value=ANSWER)

    async def in_batches(stream: Any, answers: Any) -> None:
        async for events in stream.noack_take(int(option), within=0.05):
            await asyncio.gather(
                *[await answers.send(key=event.key, value=ANSWER) for event in events]
            )
            for event in events:
                await stream.ack(event)

    _run_faust(brokers, source, result, singly if option == "1" else in_batches)


def literal(brokers: str, source: str, result: str, _: str) -> None:
    search = _cnn_search()

    async def judge(stream: Any, answers: Any) -> None:
        async for key, value in stream.items():
            distance = search(np.array([json.loads(value)["samples"]], np.float32))[0]
            await answers.send(key=key, value=json.dumps({"score": float(distance)}).encode())

    _run_faust(brokers, source, result, judge)


def _run_quix(
    brokers: str,
    source: str,
    result: str,
    batch: int,
    judge: Callable[[list[wire.Message]], list[bytes]],
    delivered: Callable[[], None] = lambda: None,
) -> None:
    from quixstreams import Application
    from quixstreams.sinks import BaseSink

    app = Application(
        brokers,
        consumer_group=result,
        auto_offset_reset="earliest",
        commit_every=batch,
        loglevel="ERROR",
        auto_create_topics=False,
        producer_extra_config={"linger.ms": 5},
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
    )
    producer, keys, messages = app.get_producer(), [], []

    class Judge(BaseSink):  # type: ignore[misc]
        def add(self, value: bytes, key: bytes, *_: Any, **__: Any) -> None:
            keys.append(key)
            messages.append(wire.decode(value))

        def flush(self) -> None:
            for key, answer in zip(keys, judge(messages) if messages else [], strict=True):
                producer.produce(result, answer, key)
            producer.flush()
            delivered()
            keys.clear()
            messages.clear()

    app.dataframe(app.topic(source, value_deserializer="bytes")).sink(Judge())
    gc.freeze()
    app.run()


def quix_cnn(brokers: str, source: str, result: str, option: str) -> None:
    """`option` is how many messages go into one call of the CNN."""
    search, size = _cnn_search(), int(option)

    def judge(messages: list[wire.Message]) -> list[bytes]:
        scores = []
        for first in range(0, len(messages), size):
            windows = np.array(
                [m.block.samples[0, : 23 * 512] for m in messages[first : first + size]], np.float32
            )
            scores += search(windows.reshape(-1, 512)).reshape(len(windows), -1).mean(1).tolist()
        return [msgspec.json.encode({"score": score}) for score in scores]

    _run_quix(brokers, source, result, 1024, judge)


def quix_monitor(brokers: str, source: str, result: str, option: str, redis: str) -> None:
    from judder.monitor import Monitor
    from judder.registry import Registry

    monitor = Monitor(Registry(redis))

    def judge(messages: list[wire.Message]) -> list[bytes]:
        verdicts = monitor.judge([message.block for message in messages]).verdicts
        monitor.state.store_alerts()
        return list(map(msgspec.json.encode, verdicts))

    _run_quix(brokers, source, result, int(option), judge, monitor.state.checkpoint)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
