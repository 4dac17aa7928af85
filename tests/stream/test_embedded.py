import threading

import pytest

from judder.monitor import Monitor
from judder.signals import BadSignal, Block, Duty
from judder.stream import embedded
from judder.stream.embedded import Overloaded, Runner
from support import Plant


@pytest.fixture
def held(monkeypatch):
    """A runner whose batches wait at the gate, its plant, and that gate."""
    plant, gate, judge = Plant().commission("a", "b"), threading.Event(), Monitor.judge
    runner, begun = Runner(plant.monitor), threading.Event()

    def judge_later(*arguments, **named):
        begun.set()
        gate.wait()
        return judge(*arguments, **named)

    monkeypatch.setattr(Monitor, "judge", judge_later)
    runner.submit([plant.motor("a").block()])
    begun.wait()
    yield runner, plant, gate
    gate.set()
    runner.close()


def test_jobs_that_share_a_batch_each_get_their_own_results(held):
    runner, plant, gate = held
    worn = plant.motor("b").block(Duty(condition="faulty_bearing"), seconds=8)
    current = Block("a", worn.samples, worn.rate, unit="A")
    jobs = [[worn], [plant.motor("a").block(), current], [], [plant.motor("a").block(seconds=2)]]
    faulty, refused, empty, sound = map(runner.submit, jobs)
    gate.set()
    assert [v.id for v in faulty.result().verdicts] == [w.id for w in worn.windows(1)]
    assert [event.event for event in faulty.result().events] == ["opened"]
    assert isinstance(refused.exception(), BadSignal) and not empty.result().verdicts
    assert [(v.motor, v.state) for v in sound.result().verdicts] == [("a", "normal")] * 2
    assert not sound.result().events


def test_the_queue_is_bounded_by_bytes_and_takes_more_once_it_drains(held, monkeypatch):
    runner, plant, gate = held
    monkeypatch.setattr(embedded, "MAX_WAITING_BYTES", 40 * plant.motor("a").block().samples.nbytes)
    waiting = []
    with pytest.raises(Overloaded):
        for block in plant.motor("a").blocks(41):
            waiting.append(runner.submit([block]))
    gate.set()
    assert len(waiting) > 24 and all(job.result().verdicts for job in waiting)
    assert runner.judge([plant.motor("a").block()]).verdicts
