"""Signal that a person vouches for: a motor's healthy baseline, or shots of a fault."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..embedding.shot import Shot
from ..registry import Registry
from ..registry.errors import Refused
from ..registry.teaching import MAX_SHOTS_A_LESSON
from ..signals import Block
from ..signals.thinning import Thinned
from .judging import Batch
from .ledger import Ledger
from .monitor import Monitor
from .motor import Channel, Sensor
from .reporting import summarise
from .roster import cut
from .samples import Sample, running
from .summary import Summary

MAX_SAMPLES = 600


class Commissioning:
    """Healthy recordings that stand in for the learning period, however short they are."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._samples: dict[tuple[str, str, int], Thinned[Sample]] = defaultdict(
            lambda: Thinned(MAX_SAMPLES)
        )
        self._waiting: dict[str, dict[Channel, Sensor]] = defaultdict(dict)

    def add(self, blocks: Sequence[Block]) -> None:
        monitor = self._monitor
        turns, channels = cut(monitor.ledger, blocks, monitor.catch_up(), monitor.policy.window)
        batch = Batch(monitor.registry.encoder, [turn.window for turn in turns], channels)
        for motor, sensor, block, window, rows in turns:
            step = (window.part == 0 and sensor.state.timeline.advance(block)) or window.seconds
            for judgement in batch.judgements[rows]:
                channel = judgement.channel
                self._waiting[motor.name][channel] = sensor
                samples = self._samples[motor.name, sensor.name, channel.number]
                batch.check_running(judgement)
                if not (judgement.problem or judgement.stopped):
                    channel.state.clock += step
                    samples.add(batch.sample(judgement))

    def finish(self, motor: str, now: float = 0.0) -> Summary | None:
        """Fit the motor's baselines on all that it has been given, if any of that is new."""
        monitor = self._monitor
        if motor not in self._waiting:
            return None
        monitor.ledger.fetch([motor], monitor.knowledge)
        waiting = self._waiting.pop(motor)
        for channel, sensor in waiting.items():
            if samples := self._samples[motor, sensor.name, channel.number].items:
                monitor.learner.install(sensor, channel, running(samples), settled=True)
                sensor.state.activity, sensor.state.heard_at = "running", now
        if not any(channel.baseline for channel in waiting):
            raise Refused(
                f"motor {motor!r} has no baseline signal to learn from: in every window it is "
                "stopped, or its sensor is faulty"
            )
        summary = summarise(monitor.ledger.motors[motor], monitor.learner)
        summary.write(monitor.ledger.rest, first=True)
        monitor.ledger.checkpoint()
        return summary

    @property
    def waiting(self) -> list[str]:
        return list(self._waiting)


def take_shots(
    registry: Registry, batches: Iterable[Sequence[Block]], seconds: float = 1.0
) -> list[Shot]:
    """Measure labelled signal against its motor's stored baseline. Any process may do this."""
    ledger = Ledger(registry.store)  # never checkpointed, so the motor's owner is undisturbed
    knowledge, _ = registry.checked()
    windows: Thinned[list[Shot]] = Thinned(MAX_SHOTS_A_LESSON)
    for blocks in batches:
        turns, channels = cut(ledger, blocks, knowledge, seconds)
        batch = Batch(registry.encoder, [turn.window for turn in turns], channels)
        batch.gate(batch.judgements)
        for turn in turns:
            judgements = batch.judgements[turn.rows]
            if not any(judgement.channel.baseline for judgement in judgements):
                raise Refused(
                    f"sensor {turn.sensor.name!r} of {turn.motor.name!r} has no baseline yet, "
                    "and a fault is taught as its deviation from one"
                )
            windows.add([j.shot(keep=True) for j in judgements if j.score is not None])
    return [shot for shots in windows.items for shot in shots]
