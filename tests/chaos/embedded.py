"""Chaos in the embedded mode: kill -9 in the middle of requests, and a disk that takes no more."""

import resource
import signal
import threading
import time
from collections import Counter
from contextlib import suppress

import httpx
from traffic import LEARN_WINDOWS, Operator, Plant

from judder.monitor.state.loading import read_motors
from judder.monitor.state.timeline import short_id
from judder.registry import Registry
from judder.stream.client import wire
from judder.stream.client.http_sender import CONTENT_TYPE, pack
from rig import JudderProcess, wait_for


def run(folder, random, tally, short):
    plant, data = Plant(8 if short else 40), folder / "data"
    accepted, verdicts, statuses, done = {}, {}, Counter(), threading.Event()
    with JudderProcess(
        "serve", folder / "serve.log", data_dir=data, learn_windows=LEARN_WINDOWS, settle_hours=0
    ) as server:
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{server.port}", trust_env=False, timeout=30
        )

        def post(blocks):
            with suppress(httpx.TransportError):
                body = pack(list(map(wire.encode, blocks)))
                response = client.post(
                    "/api/v1/signal", content=body, headers={"Content-Type": CONTENT_TYPE}
                )
                statuses[response.status_code] += 1
                return response.status_code == 200 and response.json()["verdicts"]

        def stream():
            second = 0
            while not (done.is_set() and second > LEARN_WINDOWS + 2 * len(plant.names) + 20):
                blocks = [
                    plant.block(n, second > LEARN_WINDOWS + 2 * n) for n in range(len(plant.names))
                ]
                verdicts.update(
                    {
                        v["id"]: v
                        for v in wait_for("the console", lambda blocks=blocks: post(blocks), 120)
                    }
                )
                accepted.update({block.id: block for block in blocks})
                second += 1

        def kill():
            time.sleep(random.uniform(0.1, 0.5))
            server.stop(signal.SIGKILL)
            # All that was acknowledged must be in the state that the next process starts from.
            acknowledged = list(accepted.values())[-len(plant.names) :]
            registry = Registry(data)
            states = read_motors(
                registry.store, [block.motor for block in acknowledged], registry.log.knowledge
            )
            for block, motor in zip(acknowledged, states, strict=True):
                sensor = motor.sensors["main"]
                tally.lost += short_id(block.id) not in sensor.earlier_ids + sensor.state.recent_ids
            server.start()

        def fill_disk():
            limits = resource.prlimit(server.child.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(server.child.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
            wait_for("refusals", lambda: statuses[503] > 3)
            resource.prlimit(server.child.pid, resource.RLIMIT_FSIZE, limits)

        operator, streaming = Operator(data, plant), threading.Thread(target=stream, daemon=True)
        operator.start()
        streaming.start()
        for fault in (kill, fill_disk) if short else (kill, kill, fill_disk, kill, kill):
            print(
                f"{len(accepted):>7} windows in, embedded: {fault.__name__.replace('_', ' ')}",
                flush=True,
            )
            fault()
        done.set()
        streaming.join(300)
        tally.lost += plant.sent.total() - len(accepted.keys() & verdicts.keys())
        tally.count_alerts(
            plant,
            [
                (alert.motor, alert.kind, alert.id)
                for alert in Registry(data).alerts.page(limit=None)
            ],
        )
        tally.labels_lost += operator.labels_lost(data)
