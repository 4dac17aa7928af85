"""The whole loop, through real Kafka, real Redis and worker processes."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from kafka.partitioner import murmur2

from judder.monitor import Monitor, Policy
from judder.registry import Registry
from judder.registry.storage.backup import back_up
from judder.signals import Block, Duty, SimulatedMotor
from judder.stream import DeliveryFailed, Kafka, Producer
from judder.stream.client import wire
from judder.stream.embedded import Runner
from judder.stream.kafka.dead_letters import read_dead_letters
from rig import wait_for
from support import judder, read_topic


def signal():
    """Half-second windows of a healthy motor and of a faulty one, and their rate and rpm."""
    if folder := os.environ.get("JUDDER_TEST_DATA"):
        ottawa = Path(folder) / "recordings" / "ottawa"
        names = "normal_15hz_load0.npy", "faulty_bearing_15hz_load0.npy"
        return *(np.load(ottawa / name).reshape(20, -1) for name in names), 42_000, 900
    motor = SimulatedMotor("source")
    takes = (motor.blocks(20, Duty(condition=c), 0.5) for c in ("normal", "faulty_bearing"))
    return *([block.samples[0] for block in take] for take in takes), 12_000, 1475


def motor_on(partition):
    return next(
        m
        for m in (f"m{n}" for n in range(99))
        if (murmur2(m.encode()) & 0x7FFFFFFF) % 4 == partition
    )


def test_a_fault_is_flagged_taught_and_named_on_another_worker_and_after_a_restart(
    kafka, redis_server, fleet_settings, start_judder
):
    settings = fleet_settings | {"learn_windows": 14}
    workers = [start_judder("worker", **settings) for _ in range(2)]
    wait_for("the workers to share", lambda: all("has 2 partitions" in w.output for w in workers))
    healthy, faulty, rate, rpm = signal()
    first, second = motor_on(0), motor_on(1)
    embedded = Runner(Monitor(Registry(), Policy(learn_windows=14, settle_seconds=0)))
    expected, sent = {}, {first: 0, second: 0}

    def send(motor, windows):
        blocks = [
            Block(motor, w, rate, n / 2, n, rpm=rpm) for n, w in enumerate(windows, sent[motor])
        ]
        sent[motor] += len(blocks)
        with Producer(kafka) as producer:
            for block in blocks:
                producer.send_block(block)
        expected.update({v.id: v for v in embedded.judge(blocks).verdicts})
        found = {
            v["id"]: v for v in read_topic(kafka, "verdicts", lambda f: len(f) >= len(expected))
        }
        return [found[block.id] for block in blocks]

    assert [v["state"] for v in send(first, healthy)] == ["learning"] * 14 + ["normal"] * 6
    send(second, healthy)
    assert {v["state"] for v in send(first, faulty[:10])} == {"novel"}
    (event,) = read_topic(kafka, "alerts", len)
    assert (event["specversion"], event["type"]) == ("1.0", "judder.alert.opened.v1")
    assert (event["subject"], event["data"]["kind"]) == (first, "novel")

    (alert,) = json.loads(judder("alerts", "list", "--json", **settings).stdout)
    judder("alerts", "label", alert["id"], "bad bearing", **settings)
    embedded.monitor.registry.label(alert["id"], "fault", "bad bearing")
    assert {v["label"] for v in send(second, faulty[10:15])} == {"bad bearing"}
    assert sorted(w.metrics()["judder_verdicts_total"] for w in workers) == [25, 30]
    assert wait_for("accuracy", lambda: workers[0].metrics()["judder_accuracy_ratio"] == 1)

    assert [worker.stop() for worker in workers] == [0, 0]
    redis_server.stop()
    for process in (redis_server, *workers):
        process.start()
    assert {v["label"] for v in send(second, faulty[15:])} == {"bad bearing"}

    verdicts = read_topic(kafka, "verdicts", lambda found: len(found) >= len(expected))
    assert len(verdicts) == len(expected)
    for verdict in verdicts:
        twin = expected[verdict["id"]]
        said = [verdict[key] for key in ("state", "label", "nearest", "registry", "encoder")]
        assert said == [twin.state, twin.label, twin.nearest, twin.registry, twin.encoder]
        assert verdict["score"] == pytest.approx(twin.score, abs=0.002)
    opened = [
        e["data"]
        for e in read_topic(kafka, "alerts", lambda f: len(f) > 1)
        if e["data"]["event"] == "opened"
    ]
    assert [(e["motor"], e["kind"]) for e in opened] == [(first, "novel"), (second, "known")]


def test_shots_teach_and_bad_messages_become_dead_letters_that_can_be_sent_again(
    kafka, fleet_settings, start_judder
):
    worker = start_judder("worker", **fleet_settings)
    motor = SimulatedMotor("pump")
    early = SimulatedMotor("pump", start=500).block(Duty(condition="unbalance"), seconds=6)
    good = wire.encode(motor.block())
    bad = {
        "neither a binary block": (b"pump", b"garbage"),
        "format version 9": (b"pump", good[:4] + b"\x09" + good[5:]),
        "its header describes": (b"pump", good[:-2]),
        "the limit is": (b"pump", good + bytes(wire.MAX_BYTES)),
        "key must be its motor's name": (None, good),
    }
    with kafka.client("KafkaProducer", max_request_size=2**24) as raw:
        for key, value in bad.values():
            raw.send(kafka.topic("signal"), value, key).get()
    with Producer(kafka) as producer:
        producer.teach("unbalance", early)
    wait_for("dead letters", lambda: worker.metrics()["judder_dead_letters_total"] == 6)
    letters = json.loads(judder("dead-letters", "list", "--json", **fleet_settings).stdout)
    ids = {
        cause: [d["id"] for d in letters if cause in d["reason"]]
        for cause in (*bad, "no baseline yet")
    }
    assert all(len(found) == 1 for found in ids.values()), letters

    with Producer(kafka) as producer:
        for block in motor.blocks(21):
            producer.send_block(block)
    read_topic(kafka, "verdicts", lambda found: len(found) == 21)
    again = ids["no baseline yet"] + ids["key must be its motor's name"]
    for _ in range(2):
        judder("dead-letters", "resend", *again, **fleet_settings)
    repeats = read_topic(kafka, "verdicts", lambda found: len(found) == 23)[-2:]
    assert repeats[0]["id"] == repeats[1]["id"]
    registry = Registry(fleet_settings["redis"])
    wait_for("the fault", lambda: registry.log.follow().faults)
    with kafka.client("KafkaProducer") as raw:
        block = motor.block(Duty(condition="unbalance"))
        fields = {
            "motor": "pump",
            "sample_rate": 12_000,
            "unit": "g",
            "scale": block.scale,
            "rpm": block.rpm,
        }
        raw.send(
            kafka.topic("signal"),
            json.dumps(fields | {"samples": block.samples[0].tolist()}).encode(),
            b"pump",
        ).get()
    assert read_topic(kafka, "verdicts", lambda found: len(found) == 24)[-1]["label"] == "unbalance"
    assert [entry.action for entry in registry.log.history()] == ["teach", "setup"]
    assert len(list(read_dead_letters(kafka))) == 6


def test_signal_that_expired_unread_raises_an_alarm(kafka, fleet_settings, start_judder):
    from kafka import TopicPartition

    worker = start_judder("worker", **fleet_settings, pack_verdicts=True)
    name = motor_on(0)
    motor = SimulatedMotor(name)

    def send(count):
        with Producer(kafka) as producer:
            for block in motor.blocks(count):
                producer.send_block(block)

    send(3)
    read_topic(kafka, "verdicts", lambda packs: sum(map(len, packs)) == 3)
    assert worker.stop() == 0
    send(10)
    with kafka.client("KafkaAdminClient") as admin:
        admin.delete_records({TopicPartition(kafka.topic("signal"), 0): 10})
    worker.start()
    read_topic(kafka, "verdicts", lambda packs: sum(map(len, packs)) == 6)
    assert worker.metrics()["judder_expired_messages_total"] == 7


def test_doctor_and_a_lost_redis_and_yesterdays_backup(
    kafka, fleet_settings, start_judder, redis_server, tmp_path
):
    worker = start_judder("worker", **fleet_settings)
    judder(
        "send",
        "--simulate",
        2,
        "--seconds",
        30,
        "--fault",
        "motor-2=misalignment@22",
        **fleet_settings,
    )
    assert [event["subject"] for event in read_topic(kafka, "alerts", len)] == ["motor-2"]
    assert "FAIL" not in judder("doctor", **fleet_settings).stdout

    back_up(Registry(redis_server.url).store, tmp_path / "backup")
    judder("send", "--simulate", 1, "--seconds", 5, **fleet_settings)
    read_topic(kafka, "verdicts", lambda found: len(found) == 65)
    assert worker.stop() == 0
    redis = Registry(redis_server.url).store.client
    redis.config_set("appendfsync", "everysec")
    redis.flushall()
    report = judder("doctor", status=1, **fleet_settings).stdout
    assert "put `appendfsync always`" in report and "judder restore" in report
    assert "judder restore" in judder("worker", status=1, **fleet_settings).stderr
    assert (
        "start a worker"
        in judder("doctor", status=1, **fleet_settings | {"topic_prefix": "other"}).stdout
    )

    judder("restore", tmp_path / "backup", **fleet_settings)
    worker.start()
    judder(
        "send", "--simulate", 1, "--seconds", 6, "--fault", "motor-1=unbalance@0", **fleet_settings
    )
    assert read_topic(kafka, "alerts", lambda found: len(found) == 2)[-1]["subject"] == "motor-1"
    assert worker.metrics()["judder_expired_messages_total"] == 0


def test_a_producer_that_cannot_deliver_says_so(kafka_server):
    producer = Producer(Kafka(kafka_server.address, "nobody-made-this"), timeout=2)
    with producer, pytest.raises(DeliveryFailed, match="has a worker made") as raised:
        producer.send("pump", np.ones(1000), 12_000)
    assert [block.motor for block in raised.value.blocks] == ["pump"]


def test_a_long_recording_is_sent_in_pieces_and_judged_whole(kafka, fleet_settings, start_judder):
    start_judder("worker", **fleet_settings)
    samples = np.random.default_rng(0).normal(size=(60 * 25_000, 3))
    with Producer(kafka) as producer:
        producer.send("fan", samples, 25_000, start=1000, unit="m/s²")
    verdicts = read_topic(kafka, "verdicts", lambda found: len(found) >= 60)
    assert [verdict["time"] for verdict in verdicts] == list(range(1000, 1060))
