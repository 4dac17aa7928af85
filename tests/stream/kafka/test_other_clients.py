"""Signal from librdkafka, and topics that an administrator changes under running workers."""

import json
import signal
import zlib

import confluent_kafka
import pytest
from kafka import TopicPartition
from kafka.admin import ConfigResource
from kafka.partitioner import murmur2

from judder.monitor.state.fleet import Fenced, FleetState
from judder.registry import open_store
from judder.signals import SimulatedMotor
from judder.stream import DeliveryFailed, Producer
from judder.stream.client import wire
from judder.stream.kafka.dead_letters import read_dead_letters
from judder.stream.kafka.ownership import record_topic
from judder.stream.kafka.topics import TopicState
from rig import JudderProcess, wait_for
from support import read_topic

CODECS = ("gzip", "snappy", "lz4", "zstd")


def home(name, partitions):
    return (murmur2(name.encode()) & 0x7FFFFFFF) % partitions


def librdkafka(kafka, **options):
    return confluent_kafka.Producer({"bootstrap.servers": kafka.brokers, **options})


def produce(client, kafka, blocks, **options):
    blocks = list(blocks)
    for block in blocks:
        client.produce(kafka.topic("signal"), wire.encode(block), block.motor, **options)
    assert client.flush(20) == 0
    return [block.id for block in blocks]


def send(producer, blocks):
    blocks = list(blocks)
    for block in blocks:
        producer.send_block(block)
    producer.flush()
    return [block.id for block in blocks]


def judged(kafka, ids):
    """Every verdict, once those with these ids are among them."""
    return read_topic(kafka, "verdicts", lambda found: {v["id"] for v in found} >= {*ids}, 30)


def unacknowledged(kafka):
    topic = kafka.topic("signal")
    with kafka.client("KafkaConsumer") as consumer, kafka.client("KafkaAdminClient") as admin:
        partitions = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
        done = admin.list_group_offsets(kafka.prefix)[kafka.prefix]
        ends = consumer.end_offsets(partitions)
    return sum(end - (done[p].offset if p in done else 0) for p, end in ends.items())


def test_compressed_and_committed_messages_are_judged_and_aborted_ones_leave_no_trace(
    kafka, fleet_settings, start_judder
):
    worker = start_judder("worker", **fleet_settings)
    motor = SimulatedMotor("pump")
    gateway = librdkafka(kafka, **{"transactional.id": kafka.prefix})
    gateway.init_transactions(30)

    def transaction(end):
        gateway.begin_transaction()
        ids = produce(gateway, kafka, motor.blocks(3), partition=home("pump", 4))
        end(30)
        return ids

    transaction(gateway.abort_transaction)
    wait_for("the aborted tail to be acknowledged", lambda: not unacknowledged(kafka), 15)
    assert worker.metrics()["judder_verdicts_total"] == 0
    assert worker.stop() == 0
    worker.start()  # it has acknowledged messages and judged none, which is not a lost store

    ids = transaction(gateway.commit_transaction)
    for codec in CODECS:
        blocks = list(motor.blocks(2))
        for block in blocks:  # librdkafka sends plainly what does not get smaller
            block.samples &= ~0xF
        ids += produce(librdkafka(kafka, **{"compression.type": codec}), kafka, blocks)
    transaction(gateway.abort_transaction)
    judged(kafka, ids)
    wait_for("the aborted tail to be acknowledged", lambda: not unacknowledged(kafka), 15)
    assert sorted(v["id"] for v in judged(kafka, ids)) == sorted(ids)
    metrics = worker.metrics()
    assert metrics["judder_verdicts_total"] == len(ids)
    assert metrics["judder_lag_messages"] == metrics["judder_expired_messages_total"] == 0


def test_dead_letters_are_read_however_the_broker_compresses_them(kafka):
    topic, value = kafka.topic("dead-letters"), bytes(3 * 2**20)
    with (
        kafka.client("KafkaAdminClient") as admin,
        kafka.client("KafkaProducer", max_request_size=2**24) as raw,
    ):
        for codec in CODECS:
            admin.alter_configs([ConfigResource("topic", topic, {"compression.type": codec})])

            def is_compressed(codec=codec):
                found = admin.describe_configs([ConfigResource("topic", topic)])["topic"][topic]
                return found.get("compression.type", {}).get("value") == codec

            wait_for(codec, is_compressed)
            raw.send(topic, value, headers=[("id", codec.encode())]).get()
    assert [(d.id, d.value) for d in read_dead_letters(kafka)] == [(c, value) for c in CODECS]


@pytest.fixture
def workers(fleet_settings, stack, tmp_path):
    both = [JudderProcess("worker", tmp_path / f"{n}.log", **fleet_settings) for n in range(2)]
    for worker in both:
        stack.enter_context(worker.start(wait=False))
    wait_for("the workers to share", lambda: all("has 2 partitions" in w.output for w in both))
    return both


def test_a_motor_has_one_owner_whatever_partitions_it_and_when_partitions_are_added(kafka, workers):
    def total(name):
        return [worker.metrics().get(f"judder_{name}_total", 0) for worker in workers]

    # Workers take partitions in turn, so odd and even ones have different owners.
    name = next(
        name
        for name in (f"m{n}" for n in range(999))
        if (home(name, 4) + zlib.crc32(name.encode())) % 2 and home(name, 7) > 3
    )
    motor, theirs, ids = SimulatedMotor(name), librdkafka(kafka), []
    with Producer(kafka) as ours:
        for _ in range(3):
            ids += produce(theirs, kafka, motor.blocks(4))
            judged(kafka, ids)
            ids += send(ours, motor.blocks(4))
            verdicts = judged(kafka, ids)
        assert [v["state"] for v in verdicts] == ["learning"] * 20 + ["normal"] * 4
        wait_for("the count", lambda: sorted(total("verdicts")) == [0, 24], 5)
        assert sorted(total("forwarded_messages")) == [0, 12]

        with kafka.client("KafkaAdminClient") as admin:
            admin.create_partitions({kafka.topic("signal"): 7})
        for number in (*range(4), *range(7)):
            client = theirs if number < 4 else librdkafka(kafka)
            ids += produce(client, kafka, motor.blocks(1), partition=number)
            ids += send(ours, motor.blocks(1))  # which still counts four partitions
        assert {v["state"] for v in judged(kafka, ids)[24:]} == {"normal"}
        wait_for("the workers to finish", lambda: not unacknowledged(kafka), 20)
        before = total("verdicts")
        for number in range(7):
            ids += produce(librdkafka(kafka), kafka, motor.blocks(1), partition=number)
        judged(kafka, ids)

    def grown():
        return sorted(now - then for now, then in zip(total("verdicts"), before, strict=True))

    wait_for("one worker to have judged them all", lambda: grown() == [0, 7], 5)
    assert sum(total("forwarded_messages")) <= 12 + 2 * 22 + 6

    # A block with no start is dated by its first arrival, however late it is forwarded.
    for worker in workers:
        worker.send(signal.SIGSTOP)
    undated = {"motor": name, "sensor": "undated", "sample_rate": 1000, "samples": [1, 2] * 500}
    with kafka.client("KafkaProducer") as raw:
        sent = raw.send(kafka.topic("signal"), json.dumps(undated).encode(), name.encode(), None, 0)
        arrived = sent.get().timestamp / 1000
    for worker in workers:
        worker.send(signal.SIGCONT)
    found = read_topic(kafka, "verdicts", lambda f: any(v["sensor"] == "undated" for v in f))
    assert [v["time"] for v in found if v["sensor"] == "undated"] == [arrived - 1]


def test_a_worker_that_counts_the_old_number_of_partitions_can_no_longer_write(redis_server):
    store = open_store(redis_server.url)
    assert [record_topic(store, "signal", TopicState("a", 4)) for _ in range(2)] == [False, True]
    fleet = FleetState(store)
    fleet.take(["signal/1"])
    record_topic(store, "signal", TopicState("a", 7))
    fleet.rest.put["judged"] = b"1"
    with pytest.raises(Fenced):
        fleet.checkpoint()


def test_workers_go_on_when_the_signal_topic_is_made_again(kafka, workers, stack):
    producer = stack.enter_context(Producer(kafka, timeout=3))
    topic, motors = kafka.topic("signal"), [SimulatedMotor(f"m{n}") for n in range(6)]

    def send_each(count):
        blocks = [block for motor in motors for block in motor.blocks(count)]
        try:
            return send(producer, blocks)
        except DeliveryFailed:  # it had some for partitions that have gone
            return send(producer, blocks)

    def delete():
        with kafka.client("KafkaAdminClient") as admin:
            admin.delete_topics([topic])
            wait_for("the topic to go", lambda: topic not in admin.list_topics())

    judged(kafka, ids := send_each(3))

    # Unseen by the workers: the same partitions, each with more than they had read of it.
    for worker in workers:
        worker.send(signal.SIGSTOP)
    delete()
    kafka.create_topics(4)
    ids += send_each(5)
    for worker in workers:
        worker.send(signal.SIGCONT)
    judged(kafka, ids)

    # While they watch: with fewer messages, in fewer partitions and then in more.
    for partitions in (2, 5):
        logged = len(workers[0].output)
        delete()
        wait_for("a worker to notice", lambda n=logged: "has 0 part" in workers[0].output[n:], 20)
        kafka.create_topics(partitions)
        ids += send_each(1)
        judged(kafka, ids)
    wait_for("the workers to finish", lambda: not unacknowledged(kafka), 20)
    assert [w.metrics()["judder_expired_messages_total"] for w in workers] == [0, 0]
    assert [worker.stop() for worker in workers] == [0, 0]
