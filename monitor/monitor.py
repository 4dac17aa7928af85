"""The one pipeline: check, embed, gate, recognise, alert."""

import math
from collections.abc import Sequence

from ..embedding.shot import Shot
from ..registry import Registry
from ..registry.knowledge import Knowledge
from ..registry.prototypes import fit_prototype
from ..registry.recognition import Recogniser
from ..registry.records import Prototype
from ..signals import Block
from .alarms import weigh_sensor, weigh_zone
from .alerting import Moment
from .conditions import weigh
from .judging import Batch, Judgement
from .learning import Learner
from .ledger import Ledger
from .motor import Sensor
from .policy import Policy
from .reporting import report
from .results import Results, Verdict
from .roster import Turn, cut
from .state import SensorState
from .verdicts import verdict_on

CONTINUOUS_STEP = 5.0  # windows further apart than this say nothing of each other's speed
STEADY = 0.04


class Monitor:
    """Judges blocks of signal. It knows nothing of Kafka, HTTP or the wall clock, and its verdicts
    do not depend on how blocks are batched.

    >>> from judder.signals import Duty, SimulatedMotor
    >>> monitor, motor = Monitor(), SimulatedMotor("pump-7")
    >>> monitor.process(list(motor.blocks(125))).verdicts[-1].state
    'normal'
    >>> results = monitor.process(list(motor.blocks(10, Duty(condition="unbalance"))))
    >>> [(event.event, event.alert.kind) for event in results.events]
    [('opened', 'novel')]
    """

    def __init__(self, registry: Registry | None = None, policy: Policy | None = None) -> None:
        self.registry = registry or Registry()
        self.policy = policy or Policy()
        self.ledger = Ledger(self.registry.store)
        self.learner = Learner(self.ledger, self.policy)
        self._encoder = self.registry.encoder
        self.knowledge, self._setup = self.registry.checked()
        self.recogniser = self._recogniser()

    def process(self, blocks: Sequence[Block], now: float | None = None) -> Results:
        """Judge, and remember. `now` is when the blocks arrived, if not at their own time."""
        results = self.judge(blocks, now)
        self.ledger.store_alerts()
        self.ledger.checkpoint()
        return results

    def judge(self, blocks: Sequence[Block], now: float | None = None) -> Results:
        """Judge, and leave it to the caller to have the ledger store what changed.

        If this raises, nothing since the last checkpoint has happened.
        """
        results = Results()
        try:
            knowledge = self.catch_up()
            turns, channels = cut(self.ledger, blocks, knowledge, self.policy.window)
            batch = Batch(self._encoder, [turn.window for turn in turns], channels)
            batch.judge(batch.judgements, self.recogniser)
            step: float | None = None
            for turn in turns:
                if turn.window.part == 0:
                    step = turn.sensor.state.timeline.advance(turn.block)
                    if step is not None:
                        step = max(step - turn.block.seconds, 0) + turn.window.seconds
                elif step is not None:
                    step = turn.window.seconds
                self._take(turn, batch, step, turn.window.start if now is None else now, results)
        except BaseException:
            self.ledger.abandon()
            raise
        return results

    def catch_up(self) -> Knowledge:
        self.knowledge, setup = self.registry.checked()
        if setup != self._setup or not self.recogniser.is_current(self.knowledge):
            self._setup = setup
            self.recogniser = self._recogniser()
        return self.knowledge

    def _recogniser(self) -> Recogniser:
        device = self._encoder.device
        gpu = (device.index or 0) if device.type == "cuda" else None
        return Recogniser(self.knowledge, self._setup.metric, gpu)

    def _look(self, shots: Sequence[Shot]) -> Prototype:
        return fit_prototype("", shots, self._encoder.embed(shots), self._setup)

    def _take(
        self, turn: Turn, batch: Batch, step: float | None, now: float, results: Results
    ) -> None:
        """One window. A late or repeated one, which has no `step`, gets a verdict and no more."""
        motor, sensor, _, window, rows = turn
        judgements, settings = batch.judgements[rows], motor.settings
        for judgement in judgements:
            if judgement.channel.baseline is None:
                batch.check_running(judgement)
        verdict = verdict_on(turn, judgements, self.knowledge, self._encoder.fingerprint)
        if verdict.state == "learning":
            verdict.progress = round(min(self.learner.progress(j.channel) for j in judgements), 2)
        results.verdicts.append(verdict)
        if step is None:
            return
        events_before = len(results.events)
        if not settings.retired and now >= settings.paused_until:
            moment = Moment(
                motor, window, step, now, self.knowledge, self.ledger.alerts, results.events
            )
            self._alert(moment, sensor, judgements, verdict, batch)
            for judgement in judgements:
                self._learn(moment, sensor, judgement, batch)
        eventful = len(results.events) > events_before
        report(motor, sensor, verdict, now, eventful, self.learner, self.ledger.rest)

    def _alert(
        self,
        moment: Moment,
        sensor: Sensor,
        judgements: list[Judgement],
        verdict: Verdict,
        batch: Batch,
    ) -> None:
        motor, state, window = moment.motor.state, sensor.state, moment.window
        if motor.condition or motor.severity:
            motor.condition = moment.follow(motor.condition)
            motor.severity = moment.follow(motor.severity)
        if verdict.problem or state.trouble or state.fault:
            axes = (window.axis(j.channel.number) for j in judgements if j.problem)
            weigh_sensor(moment, state, verdict.problem, next(axes, ""))
        if verdict.state == "stopped":
            state.log_speed = 0.0
            return
        if len(judgements) > 1:  # so that the axis that shows it most is the one named
            judgements = sorted(judgements, key=lambda j: -(j.score or 0))
        steady = _is_steady(state, judgements[0].shaft_hz, moment.step)
        if verdict.zone and verdict.velocity is not None:
            axis = window.axis(max(judgements, key=lambda j: j.integrated_rms).channel.number)
            weigh_zone(moment, state, verdict.velocity, axis, steady)
        for judgement in judgements:
            if judgement.score is not None:
                fading = judgement.score > 1 and batch.is_fading(judgement)
                weigh(moment, judgement, steady and not fading, self._look)

    def _learn(self, moment: Moment, sensor: Sensor, judgement: Judgement, batch: Batch) -> None:
        if judgement.problem or judgement.stopped:
            return
        channel, score = judgement.channel, judgement.score
        channel.state.clock += moment.step
        baseline = channel.baseline
        if baseline and score is not None:
            if judgement.strangeness < 0.5:
                distance = (score - baseline.typical) / (1 - baseline.typical)
                channel.state.drift.update(distance, moment.step)
            if baseline.settled or score > 1:
                return
            condition = moment.motor.state.condition
            if condition and not condition.alert.cleared:
                return
        if self.learner.wants(channel):
            moment.motor.changed |= len(channel.samples) % 10 == 0
            if self.learner.learn(sensor, channel, batch.sample(judgement)):
                moment.motor.changed = True
                later = [j for j in batch.judgements[judgement.row + 1 :] if j.channel is channel]
                batch.judge(later, self.recogniser)


def _is_steady(state: SensorState, shaft_hz: float, step: float) -> bool:
    if not shaft_hz > 0:
        return True
    speed = math.log(shaft_hz)
    before = speed if state.log_speed is None or step > CONTINUOUS_STEP else state.log_speed
    state.log_speed = before + min(0.8 * step, 0.4) * (speed - before)
    return abs(speed - before) < STEADY
