"""The ways in for signal, each in motors for a core of its own process."""

import time
from collections.abc import Iterator

import numpy as np
import paho.mqtt.client as mqtt
from asyncua import sync, ua
from paho.mqtt.enums import CallbackAPIVersion

from judder.console.access.accounts import Accounts
from judder.evaluation.bench.timing import copy_of
from judder.evaluation.bench.workload import WARM_UP
from judder.signals import Block
from judder.signals.values import value_block
from judder.stream import Producer, Spool
from judder.stream.client import wire
from rig import JUDDER, JudderProcess, Process, free_port, program, wait_for

from .gateways import post
from .spread import RUNS, spread
from .track import Track

GATEWAYS, BATCH = 100, 300


def _blocks(track: Track, rounds: int, first: int = 0) -> list[Block]:
    return [block for blocks in track.workload.rounds(rounds, first) for block in blocks]


def senders(track: Track) -> Iterator[tuple[str, str]]:
    blocks = _blocks(track, 3)
    with Producer(kafka := track.topics()) as producer:
        began = time.process_time()
        for block in blocks:
            producer.send(block.motor, block.samples, block.rate, unit="g", scale=block.scale)
        producer.flush()
        yield "`Producer`", f"{len(blocks) / (time.process_time() - began):,.0f}"

    def spooled(blocks: list[Block], every: int) -> str:
        with Spool(track.folder / "spool", lambda: Producer(kafka)) as spool:
            began = time.process_time()
            for number, block in enumerate(blocks, 1):
                spool.send_block(block)
                if number % every == 0:
                    spool.flush()
            spool.flush()
            spool.drain()
            return f"{len(blocks) / (time.process_time() - began):,.0f}"

    many = _blocks(track, 15)
    yield "The same through a `Spool`, flushed at every block", spooled(blocks[:1000], 1)
    yield (
        f"Flushed at every 100, for {len(blocks):,} blocks; for {len(many):,}",
        f"{spooled(blocks, 100)}; {spooled(many, 100)}",
    )


def http(track: Track) -> Iterator[tuple[str, str]]:
    store = copy_of(track.registry.store, data := track.folder / "intake")
    token = Accounts(store).add_token("gateway", "ingest")
    with JudderProcess("serve", track.folder / "serve.log", data_dir=data) as server:

        def rate(blocks: list[Block], size: int, gateways: int) -> float:
            began = server.cpu_seconds()
            post(server.port, token, blocks, size, gateways)
            return len(blocks) / (server.cpu_seconds() - began)

        rate(_blocks(track, WARM_UP), BATCH, 1)
        turns = range(WARM_UP, WARM_UP + 6 * RUNS, 6)
        batched, singly = np.transpose(
            [
                (
                    rate(_blocks(track, 3, turn), BATCH, 1),
                    rate(_blocks(track, 3, turn + 3), 1, GATEWAYS),
                )
                for turn in turns
            ]
        )
        yield f"Embedded HTTP, {BATCH} blocks a request", spread(batched)
        yield (
            f"One block a request, from {GATEWAYS} gateways at once",
            f"{spread(singly)}, or {spread(singly / batched, '.2f')} of that",
        )
        blocks = _blocks(track, 3, turns.stop)
        yield "One block a request, from one gateway", f"{rate(blocks[:500], 1, 1):,.0f}"
        values = [value_block(b.motor, "temperature", 60.0, b.start) for b in blocks]
        yield f"Single values, {BATCH} a request", f"{rate(values, BATCH, 1):,.0f}"


def mqtt_bridge(track: Track) -> Iterator[tuple[str, str]]:
    blocks, kafka = _blocks(track, 3), track.topics()
    port, before = free_port(), track.count(kafka, "signal")
    config = track.folder / "mosquitto.conf"
    config.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n")
    options = (
        "--mqtt",
        f"mqtt://127.0.0.1:{port}",
        "--kafka",
        kafka.brokers,
        "--topic-prefix",
        kafka.prefix,
    )
    with (
        Process([program("mosquitto"), "-c", config], track.folder / "mosquitto.log", port),
        Process([*JUDDER, "bridge", *options], track.folder / "bridge.log") as bridge,
    ):
        wait_for("the bridge", lambda: "listening" in bridge.output)
        sensor, began = mqtt.Client(CallbackAPIVersion.VERSION2), bridge.cpu_seconds()
        sensor.connect("127.0.0.1", port)
        sensor.loop_start()
        for block in blocks:
            sensor.publish(f"judder/{block.motor}", wire.encode(block), qos=1)
        wait_for("the bridge", lambda: track.count(kafka, "signal") >= before + len(blocks))
        sensor.loop_stop()
        yield (
            "MQTT bridge to Kafka",
            f"{len(blocks) / (bridge.cpu_seconds() - began):,.0f}",
        )


def opcua_bridge(track: Track) -> Iterator[tuple[str, str]]:
    waveform = track.workload.takes[0][0].samples[0].astype(float).tolist()
    yield (
        "OPC UA bridge to Kafka, through its spool: arrays of a second",
        _opcua(track, 20, waveform),
    )
    yield "The same, single values of 1,000 nodes", _opcua(track, 1000, 60.0)


def _opcua(track: Track, count: int, value: float | list[float], rounds: int = 20) -> str:
    kafka, server, url = track.topics(), sync.Server(), f"opc.tcp://127.0.0.1:{free_port()}"
    server.set_endpoint(url)
    server.register_namespace("urn:plant")
    nodes = [
        server.nodes.objects.add_variable_with_id(
            ua.NodeId.from_string(f"ns=2;s=n{n}"),
            ua.QualifiedName(f"n{n}", 2),
            ua.Variant.from_python(value),
        )
        for n in range(count)
    ]
    is_array = isinstance(value, list)
    what = ",g,12000" if is_array else "temperature,,"
    rows = (f"ns=2;s=n{n},motor-{n},{what}\n" for n in range(count))
    (tags := track.folder / "tags.csv").write_text(
        "node,motor,quantity,unit,sample_rate\n" + "".join(rows)
    )
    options = (
        "--opcua",
        url,
        "--opcua-tags",
        tags,
        "--kafka",
        kafka.brokers,
        "--topic-prefix",
        kafka.prefix,
    )
    server.start()
    try:
        with Process([*JUDDER, "bridge", *options], track.folder / f"opcua-{count}.log") as bridge:
            wait_for("the first values", lambda: track.count(kafka, "signal") >= count)
            began = bridge.cpu_seconds()
            for turn in range(1, rounds + 1):
                for node in nodes:
                    node.write_value([turn / 2, *value[1:]] if is_array else value + turn)
                wait_for(
                    "the bridge", lambda n=turn: track.count(kafka, "signal") >= (n + 1) * count
                )
            return f"{rounds * count / (bridge.cpu_seconds() - began):,.0f}"
    finally:
        server.stop()
