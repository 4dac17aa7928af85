"""New signal counts whatever its clock says, and a resend never does."""

import json

import pytest
from msgspec.structs import replace

from judder.monitor import Monitor
from judder.signals import Duty, SimulatedMotor
from judder.stream.client import wire
from support import QUICK, Plant, happenings, interruptions

WORN = Duty(condition="unbalance")


@pytest.fixture
def plant():
    return Plant().commission("a", start=1.8e9)


def undated(samples, arrived, rate=12_000):
    fields = {"motor": "a", "sample_rate": rate, "samples": samples, "rpm": 1475}
    return wire.decode(json.dumps(fields).encode(), arrived).block


def test_a_block_from_the_future_mutes_nothing_and_shows_as_the_sensors_problem(plant):
    unnumbered = [replace(b, sequence=0) for b in plant.motor("a").blocks(6, WORN)]
    unnumbered[0].start += 5 * 3600
    results = plant.monitor.process(unnumbered)
    assert happenings(results) == [("opened", "novel")]
    assert [v.problem for v in results.verdicts[:3]] == [None, "its clock went back", None]
    assert plant.shown("a").statuses == ["novel", "sensor_fault"]
    plant.motor("a").wait(3600)
    plant.run("a", 1, "unbalance")
    assert plant.shown("a").statuses == ["novel"]


def test_a_frozen_clock_and_sequence_mute_nothing_and_raise_a_sensor_alert(plant):
    frozen = lambda block: replace(block, start=1.8e9 + 20, sequence=20)  # noqa: E731
    results = plant.run("a", 100, "unbalance", change=frozen)
    assert len({verdict.id for verdict in results.verdicts}) == 100
    assert happenings(results) == [("opened", "novel"), ("opened", "sensor")]
    assert results.events[1].alert.why == "sensor fault: its clock stands still"
    dead = plant.run("a", 1, change=lambda b: frozen(replace(b, samples=0 * b.samples)))
    assert [(e.event, e.alert.why) for e in dead.events] == [
        ("escalated", "sensor fault: flat line")
    ]


def test_blocks_made_with_no_time_count_and_blame_no_clock():
    plant, plain = Plant(), lambda block: replace(block, start=0.0, sequence=0)
    plant.run("a", 30, change=plain)
    assert happenings(plant.run("a", 30, "unbalance", change=plain)) == [("opened", "novel")]


def test_a_clock_that_counts_from_boot(samples):
    lines = (samples / "cases" / "mqtt_uptime_reboot.jsonl").read_bytes().splitlines()
    blocks = [wire.decode_json(line, 1.8e9, motor="a").block for line in lines]
    monitor = Monitor(policy=type(QUICK)(learn_windows=40, settle_seconds=0))
    assert not monitor.process(blocks[:60]).events
    assert happenings(monitor.process(blocks[60:])) == [("opened", "novel")]


def test_undated_blocks_that_arrive_together_all_count_and_a_resend_does_not():
    motor, monitor = SimulatedMotor("a"), Monitor(policy=QUICK)
    takes = [b.samples[0].tolist() for b in [*motor.blocks(20), *motor.blocks(20, WORN)]]
    first = monitor.process([undated(take, 1.8e9) for take in takes[:23]])
    assert len({verdict.id for verdict in first.verdicts}) == 23
    relayed = [wire.decode(wire.encode(undated(take, 1.8e9 + 9))).block for take in takes[:23]]
    again = monitor.process(relayed)
    assert [v.id for v in again.verdicts] == [v.id for v in first.verdicts] and not again.events
    rest = monitor.process([undated(take, 1.8e9 + 9) for take in takes[23:]])
    assert happenings(rest) == [("opened", "novel")]


def test_a_dead_sensor_with_no_clock_is_not_taken_for_a_resend():
    results = Monitor().process([undated([0] * 12_000, 1.8e9 + n) for n in range(5)])
    assert happenings(results) == [("opened", "sensor")]


def test_a_long_resend_counts_for_nothing_after_a_restart(place):
    plant = Plant(place).commission("a", rate=2000)
    motor = plant.motor("a")
    blocks = [*motor.blocks(10, WORN), *motor.blocks(1500)]
    assert len(interruptions(plant.monitor.process(blocks))) == 1
    again = Monitor(plant.registry, QUICK).process(blocks)
    assert not again.events and not any(verdict.problem for verdict in again.verdicts)
