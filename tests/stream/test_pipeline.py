"""A failure at each step of the commit order loses nothing, and doubles nothing but messages."""

import pytest
from prometheus_client import CollectorRegistry

from judder.monitor import Monitor
from judder.registry import Registry
from judder.registry.errors import StoreUnusable
from judder.registry.storage.store import Writes
from judder.signals import Duty, SimulatedMotor
from judder.stream.client.wire import Message
from judder.stream.metrics import PipelineMetrics
from judder.stream.pipeline import Item, Pipeline
from support import QUICK

motor = SimulatedMotor("a")
BLOCKS = [*motor.blocks(21), *motor.blocks(8, Duty(condition="unbalance"))]
ITEMS = [Item(Message(block), 1000, "signal/0", offset) for offset, block in enumerate(BLOCKS)]


class Crash(BaseException):
    pass


def start(place, deliver):
    monitor = Monitor(Registry(place), QUICK)
    pipeline = Pipeline(monitor, PipelineMetrics(monitor, CollectorRegistry()), deliver)
    pipeline.take(["signal/0"])
    return pipeline


@pytest.mark.parametrize("step", ["store_alerts", "deliver", "checkpoint", "acknowledge"])
@pytest.mark.parametrize("restart", [True, False])
def test_a_crash_before_each_step(place, step, restart):
    outputs = []

    def deliver(output):
        for event in output.results.events:
            assert Registry(place).alerts.get(event.alert.id)
        outputs.append(output)

    def crash(*_):
        raise Crash

    pipeline = start(place, deliver)
    pipeline.run(ITEMS[:10])
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
        if step != "acknowledge":
            patch.setattr(
                *((pipeline, "_deliver") if step == "deliver" else (pipeline.monitor.state, step)),
                crash,
            )
        pipeline.run(ITEMS[10:26])
        crash()
    (start(place, deliver) if restart else pipeline).run(ITEMS[10:])

    expected = Monitor(policy=QUICK).process(BLOCKS)
    assert {(v.id, v.state) for o in outputs for v in o.results.verdicts} == {
        (v.id, v.state) for v in expected.verdicts
    }
    assert {e.id for o in outputs for e in o.results.events} == {e.id for e in expected.events}
    assert Registry(place).alerts.count() == 1


def test_a_topic_that_was_made_anew_is_not_taken_for_a_replay():
    outputs = []
    pipeline = start(None, outputs.append)
    pipeline.run(ITEMS[:5])
    pipeline.run([Item(Message(BLOCKS[5]), 2000, "signal/0", 0)])
    assert [len(output.results.verdicts) for output in outputs] == [5, 1]


def test_a_block_that_breaks_the_encoder_is_set_aside_but_a_broken_encoder_stops_everything(
    monkeypatch,
):
    outputs = []
    pipeline = start(None, outputs.append)
    encoder = pipeline.monitor.registry.encoder
    read, poison = encoder.read, {7}

    def failing(windows, *schema):
        if not poison or any(window.sequence in poison for window in windows):
            raise RuntimeError("out of memory")
        return read(windows, *schema)

    monkeypatch.setattr(encoder, "read", failing)
    pipeline.run(ITEMS[:20])
    assert [v.sequence for o in outputs for v in o.results.verdicts] == [
        n for n in range(20) if n != 7
    ]
    assert [(item.offset, "out of memory" in why) for o in outputs for item, why in o.refused] == [
        (7, True)
    ]
    poison.clear()
    with pytest.raises(RuntimeError):
        pipeline.run(ITEMS[20:])


def test_a_store_that_comes_back_empty_stops_it(place, store):
    pipeline = start(place, lambda _: None)
    pipeline.run(ITEMS[:22])
    for writes in list(store.dump()):
        store.commit(Writes(delete=list(writes.put)))
    with pytest.raises(StoreUnusable, match="restore"):
        pipeline.run(ITEMS[22:])
    Registry(place).checked()
    with pytest.raises(StoreUnusable, match="restore"):
        pipeline.take(["signal/0"])
