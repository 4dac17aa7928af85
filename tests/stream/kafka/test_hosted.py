"""Servers as others run them: small messages, client certificates and Redis Sentinel."""

import json
import secrets
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import redis
from kafka import TopicPartition
from kafka.admin import ConfigResource

from judder.registry import Registry
from judder.signals import BadSignal, Duty, JudderError, SimulatedMotor
from judder.stream import DeliveryFailed, Kafka, Producer
from judder.stream.client import wire
from judder.stream.kafka.dead_letters import read_dead_letters
from rig import KafkaServer, RedisServer, SentinelServer, free_port, program, wait_for
from rig.servers import kafka_jars
from support import judder, read_topic

NOISE = np.random.default_rng(0).normal(size=(20 * 25_000, 3))  # 6 MB as float32


@pytest.fixture(scope="module")
def hosted(tmp_path_factory, certificates):
    """A broker that wants a client certificate, and allows no topic messages over 1 MiB."""
    folder, source = tmp_path_factory.mktemp("hosted"), Path(__file__).with_name("SizePolicy.java")
    build = [program("javac"), "-proc:none", "-cp", f"{kafka_jars()}/*", "-d", folder, source]
    subprocess.run(build, check=True)
    properties = {
        "create.topic.policy.class.name": "SizePolicy",
        "ssl.client.auth": "required",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificates.server,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates.ca,
    }
    with KafkaServer(folder, properties) as broker:
        yield broker


def cap(kafka, name, size):
    topic = kafka.topic(name)
    with kafka.client("KafkaAdminClient") as admin:
        admin.alter_configs([ConfigResource("topic", topic, {"max.message.bytes": str(size)})])

        def limit():
            found = admin.describe_configs([ConfigResource("topic", topic)])["topic"][topic]
            return int(found["max.message.bytes"]["value"])

        wait_for("the new limit", lambda: limit() == size)


def samples_in(kafka):
    """All that the signal topic holds of its one motor."""
    topic, records = kafka.topic("signal"), []
    with kafka.client("KafkaConsumer", auto_offset_reset="earliest") as consumer:
        partitions = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
        count = sum(consumer.end_offsets(partitions).values())
        consumer.assign(partitions)
        while len(records) < count:
            records.append(next(consumer))
    return np.hstack([wire.decode(record.value).block.samples for record in records])


def test_topics_are_made_under_a_size_policy_and_only_a_burst_is_too_large(hosted):
    kafka = Kafka(hosted.address, f"test-{secrets.token_hex(4)}")
    kafka.create_topics(2)
    with Producer(kafka) as producer:
        with pytest.raises(BadSignal, match=r"6000\d+ bytes.*max.message.bytes"):
            producer.send("fan", NOISE, 25_000, burst=True)
        producer.send("fan", NOISE, 25_000)
    assert np.array_equal(samples_in(kafka), NOISE.T.astype(np.float32))


def test_the_loop_runs_with_a_client_certificate(hosted, certificates, redis_server, start_judder):
    settings = {
        "kafka": f"localhost:{hosted.secure_port}",
        "kafka_ca": certificates.ca,
        "kafka_certificate": certificates.client,
        "kafka_key": certificates.client_key,
        "redis": redis_server.url,
        "partitions": 2,
    }
    start_judder("worker", **settings)
    kafka = Kafka(
        settings["kafka"],
        ca_file=certificates.ca,
        certificate=certificates.client,
        key=certificates.client_key,
    )
    with Producer(kafka) as producer:
        producer.send("fan", NOISE, 25_000, start=1000)
    verdicts = read_topic(kafka, "verdicts", lambda found: found and found[-1]["time"] > 1018.5)
    assert np.diff([v["time"] for v in verdicts] + [1020]) == pytest.approx(1, abs=0.2)
    assert verdicts[0]["time"] == 1000
    assert list(read_dead_letters(kafka)) == []
    assert "messages of up to 1,048,588 bytes" in judder("doctor", **settings).stdout

    with pytest.raises(JudderError, match="cannot use Kafka"):
        Kafka(settings["kafka"], ca_file=certificates.ca).create_topics(2)
    with pytest.raises(JudderError, match="cannot load the client certificate"):
        Kafka(settings["kafka"], certificate=certificates.client).create_topics(2)


def test_a_limit_that_is_lowered_under_a_producer_costs_one_retry(kafka):
    block = SimulatedMotor("pump").block(seconds=20)
    with Producer(kafka) as producer:
        producer.send_block(block)
        producer.flush()
        cap(kafka, "signal", 100_000)
        with pytest.raises(DeliveryFailed) as raised:
            producer.send_block(block)
            producer.flush()
        producer.send_block(*raised.value.blocks)
        producer.flush()

        cap(kafka, "signal", 30_000)  # each of these fits, and a batch of them does not
        for block in SimulatedMotor("pump").blocks(8):
            producer.send_block(block)
    assert samples_in(kafka).shape == (1, 48 * 12_000)


def test_nothing_that_is_too_large_for_its_topic_stops_a_worker(
    kafka, fleet_settings, start_judder
):
    worker = start_judder("worker", **fleet_settings, pack_verdicts=True)
    cap(kafka, "dead-letters", 2**20)
    cap(kafka, "verdicts", 5000)
    topic, motor = kafka.topic("signal"), SimulatedMotor("pump")
    with kafka.client("KafkaProducer", max_request_size=2**24) as raw:
        home = raw.send(topic, bytes(3 * 2**20), b"pump").get().partition
        raw.send(topic, b"small", b"pump").get()
        raw.send(topic, wire.encode(motor.block(seconds=100)), b"pump").get()
    packs = read_topic(kafka, "verdicts", lambda found: sum(map(len, found)) >= 100, 30)
    assert [verdict["time"] for pack in packs for verdict in pack] == list(range(100))

    # It fits while it is compressed, and so it cannot be forwarded to its motor's partition.
    cap(kafka, "signal", 20_000)
    flat = json.dumps({"motor": "pump", "sample_rate": 12_000, "samples": [0] * 12_000}).encode()
    with kafka.client("KafkaProducer", compression_type="gzip") as raw:
        raw.send(topic, flat, b"pump", partition=(home + 1) % 4).get()
        raw.send(topic, wire.encode(motor.block(seconds=0.5)), b"pump", None, (home + 1) % 4).get()
    read_topic(kafka, "verdicts", lambda found: sum(map(len, found)) == 101, 30)
    wait_for("dead letters", lambda: worker.metrics()["judder_dead_letters_total"] == 3)
    large, small, stray = read_dead_letters(kafka)
    assert 0 < len(large.value) < 2**20 and "cut short to fit" in large.reason
    assert small.value == b"small"
    assert stray.value == flat and "murmur2_random" in stray.reason
    assert worker.stop() == 0


def test_a_worker_follows_redis_through_a_failover(kafka, tmp_path, stack, start_judder):
    guarded = ["--requirepass", "for/redis", "--masterauth", "for/redis"]
    primary = stack.enter_context(
        RedisServer(tmp_path / "primary", [*guarded, "--repl-diskless-sync-delay", 0])
    )
    replica = stack.enter_context(
        RedisServer(tmp_path / "replica", [*guarded, "--replicaof", "127.0.0.1", primary.port])
    )
    direct = redis.Redis("127.0.0.1", primary.port, password="for/redis")
    wait_for("the replica", lambda: direct.info().get("slave0", {}).get("state") == "online")
    passwords = ["sentinel auth-pass judder for/redis", "requirepass for-sentinel"]
    sentinel = stack.enter_context(SentinelServer(tmp_path / "sentinel", primary, passwords))
    url = (
        f"redis+sentinel://:for%2Fredis@127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"
        "/judder/2?sentinel_password=for-sentinel"
    )
    settings = {"kafka": kafka.brokers, "topic_prefix": kafka.prefix, "redis": url}
    worker = start_judder("worker", **settings, learn_windows=20, settle_hours=0)
    motor = SimulatedMotor("pump")

    def send(count, duty=None):
        with Producer(kafka) as producer:
            for block in motor.blocks(count, duty):
                producer.send_block(block)

    send(21)
    wait_for("a baseline", lambda: worker.metrics()["judder_verdicts_total"] == 21)
    direct.set("last", 1)
    assert direct.wait(1, 5000) == 1
    primary.stop(signal.SIGKILL)
    send(10, Duty(condition="unbalance"))
    (event,) = read_topic(kafka, "alerts", len)
    for place in (url, f"redis://:for%2Fredis@127.0.0.1:{replica.port}/2"):
        assert [alert.id for alert in Registry(place).alerts.page()] == [event["data"]["alert"]]
    assert worker.stop() == 0

    with pytest.raises(JudderError, match="cannot use Redis") as raised:
        Registry(url.replace("/judder/", "/other/"))
    for secret in ("for/redis", "for%2Fredis", "for-sentinel"):
        assert secret not in worker.output + str(raised.value)


@pytest.mark.parametrize("rest", ["localhost", "localhost:port/judder", "/judder", "h/judder/x/y"])
def test_a_sentinel_url_that_cannot_work_is_refused_without_its_password(rest):
    with pytest.raises(JudderError, match=r"is not like redis\+sentinel") as raised:
        Registry(f"redis+sentinel://:s3cret@{rest}")
    assert "s3cret" not in str(raised.value)
