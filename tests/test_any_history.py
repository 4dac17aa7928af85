"""Any order of decisions, undoing, signal, restarts and restores leaves one true story."""

import time
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from msgspec.structs import replace

from judder.console.api.metrics import FleetMetrics
from judder.console.queries.catalogue import AlertFilter
from judder.console.queries.queries import Queries
from judder.console.webhook.delivery import Courier
from judder.evaluation.bench.timing import copy_of
from judder.monitor import Monitor, Policy
from judder.monitor.commissioning import take_shots
from judder.monitor.state.deletion import delete_motors
from judder.registry import Registry, open_store
from judder.registry.decisions.records import Normal, Prototype
from judder.registry.errors import Conflict, NotFound, Refused
from judder.registry.storage.backup import back_up, restore
from judder.registry.storage.store import Writes
from judder.signals import Duty, SimulatedMotor

POLICY = Policy(learn_windows=8, settle_seconds=0)
MOTORS, CONDITIONS = "ab", ("normal", "unbalance", "faulty_bearing")
ALARMS = {"novel", "known", "severity", "sensor_fault"}
motors, names, picks = st.sampled_from(MOTORS), st.sampled_from("xy"), st.integers(0, 99)


@cache
def takes(motor, condition):
    duty = Duty(condition="normal" if condition == "dead" else condition, severity=2)
    blocks = list(SimulatedMotor(motor, rate=6000).blocks(40, duty, 0.5))
    return [replace(b, samples=0 * b.samples) for b in blocks] if condition == "dead" else blocks


@cache
def commissioned():
    """Both motors have a baseline, and "a" has an alert."""
    monitor = Monitor(policy=POLICY)
    blocks = [*takes("a", "normal")[:8], *takes("b", "normal")[:8], *takes("a", "unbalance")[8:14]]
    monitor.process(blocks, now=time.time() - 3600)  # so that neither falls silent in mid-check
    return monitor.registry.store


class Plant(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.open(copy_of(commissioned()))
        self.sent, self.last = Counter(dict.fromkeys(MOTORS, 40)), []
        self.decided = []  # each entry, after what was said of every condition before it

    def open(self, store):
        self.registry = Registry(store)
        self.monitor, self.queries = Monitor(self.registry, POLICY), Queries(self.registry)

    def probe(self):
        """What would be said of each condition on each motor, on a copy."""
        monitor = Monitor(Registry(copy_of(self.registry.store)), POLICY)
        blocks = [takes(motor, condition)[39] for motor in MOTORS for condition in CONDITIONS]
        verdicts = monitor.process(blocks).verdicts
        # After a repair, a motor learns while its old baseline gives the verdicts.
        healths = {name: m.sensors["main"].healths for name, m in monitor.state.motors.items()}
        learning = {name for name, (health,) in healths.items() if not health.settled}
        return [(v.motor in learning, v.state, v.label, v.score, v.zone) for v in verdicts]

    def decide(self, decision, *arguments, **options):
        said, version = self.probe(), self.registry.log.follow().version
        with suppress(Conflict, NotFound, Refused):
            self.decided.append((said, entry := decision(*arguments, **options)))
            return entry
        assert self.registry.log.follow().version == version
        return None

    def stored(self):
        return {alert.id: alert for alert in self.registry.alerts.page(limit=None)}

    def waiting(self):
        return self.registry.alerts.page(inbox=True)

    # Signal.

    @rule(
        motor=motors,
        condition=st.sampled_from([*CONDITIONS, *CONDITIONS, "dead"]),
        count=st.sampled_from([1, 10, 10, 35]),
        clock=st.sampled_from(["right", "right", "right", "ahead", "frozen", "reset"]),
    )
    def signal(self, motor, condition, count, clock):
        numbers, before = range(self.sent[motor], self.sent[motor] + count), self.stored()
        self.sent[motor] += count
        starts = {"right": 1e6, "ahead": 2e6, "reset": 0}
        self.last = [
            replace(take, sequence=n, start=starts[clock] + n / 2 if clock in starts else 1e6)
            for n, take in zip(numbers, takes(motor, condition), strict=False)
        ]
        results = self.monitor.process(self.last, now=time.time())
        assert [v.id for v in results.verdicts] == [block.id for block in self.last]

        knowledge, told = self.monitor.knowledge, {event.alert.id for event in results.events}
        for alert in self.stored().values():
            was = before.get(alert.id)
            if not was or (was.cleared, was.revision) != (alert.cleared, alert.revision):
                assert alert.id in told or alert.resolution(knowledge)
        flagged = all(v.state in ALARMS and (v.score or 9) > 2 for v in results.verdicts)
        excused = any(
            a.label and a.label.outcome == "normal"
            for a in self.queries.alerts(AlertFilter(motor)).items
        )
        if flagged and count >= 10 and not excused:
            assert self.queries.motor(motor).status in ALARMS

    @rule()
    def resend(self):
        before = self.stored()
        assert not self.monitor.process(self.last, now=time.time()).events
        assert self.stored() == before

    # Decisions.

    @precondition(waiting)
    @rule(
        pick=picks,
        outcome=st.sampled_from(
            ["fault", "fault", "normal", "undetermined", "repaired", "sensor_replaced"]
        ),
        name=names,
    )
    def label(self, pick, outcome, name):
        alert, before = self.waiting()[pick % len(self.waiting())], self.registry.log.follow()
        name = name if outcome == "fault" else ""
        entry = self.decide(self.registry.label, alert.id, outcome, name, force=True)
        if entry and outcome in ("fault", "normal"):
            after = self.registry.log.knowledge
            learned = any(
                before.table(kind) is not after.table(kind) for kind in (Prototype, Normal)
            )
            assert learned != ("nothing was learned" in entry.summary)

    @precondition(waiting)
    @rule(pick=picks)
    def acknowledge(self, pick):
        self.decide(self.registry.acknowledge, self.waiting()[pick % len(self.waiting())].id)

    @rule(motor=motors, condition=st.sampled_from(CONDITIONS[1:]), name=names)
    def teach(self, motor, condition, name):
        with suppress(Refused):
            shots = take_shots(self.registry, [takes(motor, condition)[:2]])
            self.decide(self.registry.teach, name, shots, force=True)

    @rule(motor=motors)
    def relearn(self, motor):
        self.decide(self.registry.relearn, motor)

    @rule(
        motor=motors,
        change=st.sampled_from(
            [("paused_until", 4e9), ("retired", True), ("machine_class", "medium-rigid")]
        ),
    )
    def toggle(self, motor, change):
        name, value = change
        was = getattr(self.registry.log.follow().settings(motor), name)
        self.decide(self.registry.configure, {motor: {name: type(value)() if was else value}})

    @rule(
        action=st.sampled_from(["rename", "merge", "delete", "thin", "miss"]),
        one=names,
        other=names,
    )
    def edit_fault(self, action, one, other):
        registry = self.registry
        shots = [s.id for f in self.queries.faults().items if f.name == one for s in f.shots]
        self.decide(
            *{
                "rename": (registry.rename, one, other),
                "merge": (registry.merge, one, other),
                "delete": (registry.delete_fault, one),
                "thin": (registry.remove_shot, one, min(shots, default="")),
                "miss": (registry.record_miss, "a", one),
            }[action]
        )

    @rule(back=st.integers(0, 3))
    def undo(self, back):
        self.decide(self.registry.undo, self.registry.log.follow().version - back)

    @rule(motor=motors)
    def delete(self, motor):
        with suppress(NotFound):
            delete_motors(self.registry, [motor])
            self.decided, self.last = [], []
        assert motor not in [m.id for m in self.queries.motors().items]
        assert motor not in [alert.motor for alert in self.stored().values()]

    @rule()
    def rewind(self):
        """Decisions undone in reverse order give back the earlier verdicts."""
        while self.decided:
            said, entry = self.decided.pop()
            self.registry.undo(entry.version)
            for then, now in zip(said, self.probe(), strict=True):
                assert now == then or then[0]  # it was still learning

    def teardown(self):
        self.rewind()
        self.all_agree()

    # Upkeep.

    @rule()
    def expire_signal(self):
        writes = Writes()
        for alert in self.stored().values():
            alert.forget_signal(writes)
        self.registry.store.commit(writes)

    @rule(from_backup=st.booleans())
    def restart(self, from_backup):
        store, before = self.registry.store, (self.queries.motors(), self.stored(), self.probe())
        if from_backup:
            with TemporaryDirectory() as folder:
                back_up(store, file := Path(folder, "backup"))
                restore(store := open_store(), file)
        self.open(store)
        assert (self.queries.motors(), self.stored(), self.probe()) == before

    @invariant()
    def all_agree(self):
        """The fleet page, the inbox, the history and the metrics."""
        queries, knowledge = self.queries, self.registry.log.follow()
        alerts, fleet = queries.alerts(limit=500).items, queries.motors().items
        inbox = [alert for group in queries.candidates().items for alert in group.alerts]
        assert {a.id for a in inbox} == {a.id for a in alerts if not a.label}
        assert all(a.fault for a in alerts if a.kind == "known")

        live = {key for key, alert in self.stored().items() if alert.is_live(knowledge)}
        assert {a.id for a in inbox if a.status != "cleared"} <= live
        for motor in fleet:
            shown = set(motor.statuses) & ALARMS
            causes = {_status_for(a) for a in alerts if a.motor == motor.id and a.id in live}
            (summary,) = [r.summary for r in queries.fleet.rows() if r.summary.motor == motor.id]
            unalerted = {s.muted[0] for s in summary.sensors if s.muted}
            unalerted |= {"sensor_fault" for s in summary.sensors if s.clock_problem}
            assert causes <= shown <= causes | unalerted
            assert motor.fault or "known" not in shown

        metrics = {
            (sample.name, *sample.labels.values()): sample.value
            for family in FleetMetrics(queries, Courier(self.registry)).collect()
            for sample in family.samples
            if sample.value and sample.name in ("judder_motors", "judder_open_alerts")
        }
        counted = [("judder_motors", m.status) for m in fleet if not m.retired]
        assert metrics == Counter(counted + [("judder_open_alerts", a.kind) for a in inbox])

        afresh = Queries(self.registry).answers.all()
        assert sorted(map(repr, queries.answers.all())) == sorted(map(repr, afresh))

        history, undone = queries.history(limit=500).items, set()
        for change in history:
            assert change.undone == (change.version in undone)
            if not change.undone:
                undone.add(change.undoes)


def _status_for(alert):
    if alert.kind in ("sensor", "severity"):
        return "sensor_fault" if alert.kind == "sensor" else "severity"
    return "known" if alert.fault or (alert.label and alert.label.fault) else "novel"


TestPlant = Plant.TestCase
TestPlant.settings = settings(max_examples=120, stateful_step_count=30, phases=[Phase.generate])
