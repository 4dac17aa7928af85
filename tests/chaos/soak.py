"""Does memory stay flat? Each window is an hour after the last, so that every cap is reached."""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["OMP_NUM_THREADS"] = "1"

from traffic import Operator, Plant, deliver

from judder.stream import Kafka, Producer
from judder.stream.client.http_sender import HttpSender
from rig import JudderProcess, KafkaServer, RedisServer

MOTORS, ROUNDS_A_SECOND, GROWTH = 40, 5, 1.05
minutes = int(sys.argv[1]) if len(sys.argv) > 1 else 20

with TemporaryDirectory() as scratch, ExitStack() as stack:
    folder = Path(scratch)
    broker, redis = (
        stack.enter_context(KafkaServer(folder / "kafka")),
        stack.enter_context(RedisServer(folder / "redis")),
    )
    worker = stack.enter_context(
        JudderProcess("worker", folder / "worker.log", kafka=broker.address, redis=redis.url)
    )
    server = stack.enter_context(
        JudderProcess("serve", folder / "serve.log", data_dir=folder / "data")
    )
    sinks, plant = (
        [Producer(Kafka(broker.address)), HttpSender(f"http://127.0.0.1:{server.port}")],
        Plant(MOTORS),
    )
    operators = [Operator(place, plant) for place in (redis.url, folder / "data")]
    for operator in operators:
        operator.start()
    print("minute  windows  worker MB  embedded MB  Redis MB  SQLite MB")
    began, rows = time.monotonic(), []
    for minute in range(1, minutes + 1):
        while (elapsed := time.monotonic() - began) < 60 * minute:
            rounds = plant.sent[plant.names[0]]
            time.sleep(max(rounds / ROUNDS_A_SECOND - elapsed, 0))
            blocks = [
                plant.block(number, rounds > 100 + 20 * number, step=3600)
                for number in range(MOTORS)
            ]
            for sink in sinks:
                deliver(sink, blocks)
        stores = (
            operators[0].registry.store.client.info("memory")["used_memory"],
            (folder / "data" / "judder.sqlite").stat().st_size,
        )
        rows.append((worker.memory(), server.memory(), *stores))
        print(
            f"{minute:>6} {plant.sent.total():>8}",
            *(f"{size / 1e6:>10.1f}" for size in rows[-1]),
            flush=True,
        )
    growth = max(last / middle for last, middle in zip(rows[-1], rows[len(rows) // 2], strict=True))
    print(f"the most that any grew in the second half: {100 * (growth - 1):.1f}%")
    sys.exit(growth > GROWTH)
