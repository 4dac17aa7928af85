"""Helpers that many tests share."""

import json
import os
import subprocess
import time
from dataclasses import replace

from kafka import TopicPartition

from judder.console.queries.motor_views import MotorView
from judder.monitor import Monitor, Policy
from judder.monitor.state.summary import read_summaries
from judder.registry import Registry
from judder.signals import Duty, SimulatedMotor
from judder.stream.client import wire
from judder.stream.client.http_sender import CONTENT_TYPE, pack
from rig import JUDDER

QUICK = Policy(learn_windows=20, settle_seconds=0)


class Plant:
    """Simulated motors in front of one monitor."""

    def __init__(self, place=None, policy=QUICK, **registry_options):
        self.registry = Registry(place, **registry_options)
        self.monitor = Monitor(self.registry, policy)
        self.motors = {}

    def motor(self, name, **options):
        if name not in self.motors:
            self.motors[name] = SimulatedMotor(name, **options)
        return self.motors[name]

    def commission(self, *names, **options):
        for name in names:
            self.motor(name, **options)
            assert (
                self.run(name, self.monitor.policy.learn_windows + 1).verdicts[-1].state == "normal"
            )
        return self

    def run(self, name, count, condition="normal", change=None, **duty):
        blocks = self.motor(name).blocks(count, replace(Duty(**duty), condition=condition))
        return self.monitor.process(
            [change(block) or block if change else block for block in blocks]
        )

    def shown(self, name):
        """The motor as people see it, at the end of its signal."""
        (summary,) = read_summaries(self.registry.store, [name])
        return MotorView.of(summary, self.registry.log.follow(), self.motor(name).time)

    def alert(self, name, condition, count=10, **duty):
        (event,) = interruptions(self.run(name, count, condition, **duty))
        return event.alert

    def teach(self, name, condition, label=None):
        alert = self.alert(name, condition)
        return self.registry.label(alert.id, "fault", label or condition, "tester")


def states(results):
    return {verdict.label or verdict.state for verdict in results.verdicts}


def interruptions(results):
    return [event for event in results.events if event.interrupts]


def happenings(results):
    return [(event.event, event.alert.kind) for event in results.events]


def judder(*arguments, status=0, cwd=None, text=None, **variables):
    own = {name: value for name, value in os.environ.items() if not name.startswith("JUDDER_")}
    own |= {f"JUDDER_{name.upper()}": str(value) for name, value in variables.items()}
    done = subprocess.run(
        [*JUDDER, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=own,
        cwd=cwd,
        input=text,
        timeout=300,
    )
    assert done.returncode == status, done.stderr
    return done


def read_blocks(kafka, count, key=None):
    """At least so many from the signal topic. With a `key`, only the first of each counts."""

    def distinct(blocks):
        return list({key(b): b for b in blocks}.values()) if key else blocks

    found = read_topic(
        kafka,
        "signal",
        lambda got: len(distinct(got)) >= count,
        parse=lambda m: wire.decode(m).block,
    )
    return distinct(found)


def read_topic(kafka, name, until, seconds=60, parse=json.loads):
    """Messages from the start of a topic, once `until` holds for them."""
    topic, found, deadline = kafka.topic(name), [], time.monotonic() + seconds
    with kafka.client("KafkaConsumer", auto_offset_reset="earliest") as consumer:
        consumer.assign([TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)])
        while not until(found):
            assert time.monotonic() < deadline, f"{name} has only {len(found)} messages"
            found += [parse(r.value) for records in consumer.poll(200).values() for r in records]
    return found


class WebPlant:
    """Simulated motors in front of a console."""

    def __init__(self, client):
        self.client, self.motors = client, {}

    def run(self, name, count, condition="normal", **duty):
        motor = self.motors.setdefault(name, SimulatedMotor(name, start=time.time() - 300))
        body = pack(
            [wire.encode(block) for block in motor.blocks(count, Duty(condition=condition, **duty))]
        )
        return (
            self.client.post("/api/v1/signal", content=body, headers={"Content-Type": CONTENT_TYPE})
            .raise_for_status()
            .json()
        )

    def alert(self, name, condition):
        self.run(name, 21)
        return self.run(name, 10, condition)["alerts"][0]["alert"]

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", params=query).raise_for_status().json()

    def post(self, path, status=200, method="POST", **body):
        response = self.client.request(method, f"/api/v1/{path}", json=body)
        assert response.status_code == status, response.text
        return response.json()


def untrained_cnn():
    from judder.embedding.encoders.cnn import Cnn, CnnEncoder

    return CnnEncoder({name: values.numpy() for name, values in Cnn().state_dict().items()})
