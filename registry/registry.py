"""The decisions that people can make. Each is one entry in the change log."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ..embedding.shot import Shot
from .decisions import settings, work
from .decisions.alerts import INBOX, UNMENDED, Alert, AlertBook
from .decisions.knowledge import Knowledge, plain_name
from .decisions.log import ChangeLog, Draft
from .decisions.naming import checked_name, fault_for
from .decisions.records import (
    NORMAL,
    NOVEL,
    Acknowledgement,
    Entry,
    Metric,
    Outcome,
    Resolution,
    Setup,
)
from .decisions.undo import undo
from .errors import Conflict, Doubtful, NotFound, Refused, StoreUnusable
from .storage.store import Store, open_store

if TYPE_CHECKING:
    from ..embedding.encoders.encoder import Encoder
    from .faults.teaching import Teacher

MAX_ALERTS_A_LABEL = 1000
TEACHING_ALERTS = 8  # of a candidate's alerts, so many are enough to learn from


def _default_encoder() -> "Encoder":
    from ..embedding.encoders.files import load_encoder

    return load_encoder()


class Registry:
    """`place` is a data folder, a Redis URL, or None for a registry that is not kept.

    `encoder` is a function, so that it is loaded only once something has to be embedded.

    >>> from judder.monitor import Monitor
    >>> from judder.signals import Duty, SimulatedMotor
    >>> registry, pump = Registry(), SimulatedMotor("pump")
    >>> blocks = [*pump.blocks(120), *pump.blocks(5, Duty(condition="unbalance"))]
    >>> (event,) = Monitor(registry).process(blocks).events
    >>> entry = registry.label(event.alert.id, "fault", "loose fan")
    >>> [fault.name for fault in registry.log.knowledge.faults]
    ['loose fan']
    >>> registry.undo(entry.version).summary
    'undid change 2 (labelled the alert on pump as loose fan)'
    """

    def __init__(
        self,
        place: Store | str | Path | None = None,
        encoder: Callable[[], "Encoder"] = _default_encoder,
        metric: Metric | None = None,
    ) -> None:
        self.store = open_store(place) if place is None or isinstance(place, str | Path) else place
        self.log = ChangeLog(self.store)
        self.alerts = AlertBook(self.store)
        self._make_encoder, self._wanted_metric = encoder, metric

    @cached_property
    def encoder(self) -> "Encoder":
        return self._make_encoder()

    def checked(self) -> tuple[Knowledge, Setup]:
        """The latest knowledge and its setup, provided that its vectors are this encoder's."""
        knowledge = self.log.follow()
        if knowledge.setup is None:
            wanted = Setup("", self.encoder.fingerprint, self._wanted_metric or self.encoder.metric)

            def plan(draft: Draft) -> str:
                draft.put(wanted)
                return f"set up with encoder {wanted.encoder} and the {wanted.metric} metric"

            self.log.append("setup", plan, "judder", key="setup")
            knowledge = self.log.knowledge
        return knowledge, self._setup(knowledge)

    def teach(
        self,
        name: str,
        shots: Sequence[Shot],
        who: str = "",
        note: str = "",
        key: str = "",
        force: bool = False,
    ) -> Entry:
        """Learn a fault from one motor's shots, add shots to a known one, or, for the name
        "normal", widen that motor's baseline."""
        from .faults.teaching import MAX_SHOTS_TAUGHT, evenly

        if not shots:
            raise Refused(
                "there is nothing to teach from: the motor was stopped, or its sensor faulty"
            )
        shots = evenly(shots, MAX_SHOTS_TAUGHT)
        outcome: Outcome = "normal" if plain_name(name) == NORMAL else "fault"
        motor = shots[0].window.motor

        def plan(draft: Draft) -> str:
            said = self._teacher(draft).opinion(draft.knowledge, shots)
            fault, new = self._learn(draft, outcome, name, shots, said, force)
            label_id = f"shots-{draft.version}"
            draft.motors.add(motor)
            draft.put(Resolution(label_id, motor, outcome, fault, said, new, who, draft.version))
            return f"taught {name!r} from {len(shots)} shots of {motor}"

        self.checked()
        return self.log.append("teach", plan, who, note, key)

    def label(
        self,
        alerts: Mapping[str, int | None] | str,
        outcome: Outcome,
        name: str = "",
        who: str = "",
        note: str = "",
        key: str = "",
        force: bool = False,
    ) -> Entry:
        """Settle an alert, or several by id with the revision that the person saw.

        "repaired" may also follow a fault's name, and is then checked against the motor's signal.
        """
        seen = {alerts: None} if isinstance(alerts, str) else alerts
        if not 1 <= len(seen) <= MAX_ALERTS_A_LABEL:
            raise Refused(f"a label settles 1 to {MAX_ALERTS_A_LABEL} alerts")
        if (outcome == "fault") != bool(name.strip()):
            raise Refused("a fault needs a name, and no other outcome takes one")

        def plan(draft: Draft) -> str:
            found = [self._unsettled(draft, *wanted, outcome) for wanted in seen.items()]
            for alert in found:
                _check_outcome(alert, outcome)
            what = f"{len(found)} alerts" if len(found) > 1 else f"the alert on {found[0].motor}"
            fault, new, remark = None, False, ""
            if outcome == "normal":  # a single value has no shots, so it learns its range again
                for alert in (alert for alert in found if alert.kind == "value"):
                    settings.restart(draft, alert.motor, alert.places[0].sensor)
            if outcome in ("fault", "normal"):
                sources = found[:TEACHING_ALERTS] if outcome == "fault" else found
                shots = [shot for alert in sources for shot in self.alerts.shots(alert)]
                said = self._teacher(draft).opinion(draft.knowledge, shots) if shots else NOVEL
                fault, new = self._learn(draft, outcome, name, shots, said, force)
                is_empty = not shots and found[0].kind != "value"
                remark = "; no signal of it is kept, so nothing was learned" * is_empty
            elif outcome == "repaired":
                for alert in {alert.motor: alert for alert in found}.values():
                    found += work.repair(draft, alert, self.alerts)
            elif outcome == "sensor_replaced":
                for alert in found:
                    settings.restart(draft, alert.motor, alert.places[0].sensor)
            for alert in found:
                if not alert.resolution(draft.knowledge):
                    _resolve(draft, alert, outcome, fault, new)
            label = draft.knowledge.name_of(fault) or outcome.replace("_", " ")
            return f"labelled {what} as {label}{remark}"

        return self.log.append("label", plan, who, note, key)

    def acknowledge(self, alert_id: str, who: str = "", note: str = "") -> Entry:
        def plan(draft: Draft) -> str:
            alert = self._unsettled(draft, alert_id, None)
            first = draft.knowledge.table(Acknowledgement).get(alert.id) or draft
            draft.put(Acknowledgement(alert.id, alert.revision, who, first.time))
            return f"acknowledged the alert on {alert.motor}"

        return self.log.append("acknowledge", plan, who, note)

    def assign(
        self, alert_id: str, owner: str | None = None, work_order: str | None = None, who: str = ""
    ) -> Entry:
        """Give an alert an owner, a work order, or both. An empty text takes one away."""

        def plan(draft: Draft) -> str:
            return work.assign(draft, draft.concerns(self.alerts.get(alert_id)), owner, work_order)

        return self.log.append("assign", plan, who)

    def note(self, alert_id: str, note: str, who: str = "") -> Entry:
        """Add to an alert's thread."""
        if not note.strip():
            raise Refused("the note is empty")

        def plan(draft: Draft) -> str:
            return f"added a note to the alert on {draft.concerns(self.alerts.get(alert_id)).motor}"

        return self.log.append("note", plan, who, note)

    def record_miss(self, motor: str, name: str, who: str = "", note: str = "") -> Entry:
        """A failure that raised no alert. It counts against accuracy."""

        def plan(draft: Draft) -> str:
            fault = fault_for(draft, name)
            label_id = f"missed-{draft.version}"
            draft.motors.add(motor)
            draft.put(
                Resolution(label_id, motor, "fault", fault.id, NORMAL, False, who, draft.version)
            )
            return f"recorded that {fault.name!r} was missed on {motor}"

        return self.log.append("miss", plan, who, note)

    def rename(self, name: str, new_name: str, who: str = "") -> Entry:
        def plan(draft: Draft) -> str:
            fault = draft.knowledge.fault_named(name)
            if draft.knowledge.find_fault(new_name) not in (None, fault):
                raise Refused(f"a fault is already named {new_name!r}: merge the two instead")
            draft.put(msgspec.structs.replace(fault, name=checked_name(new_name)))
            return f"renamed {fault.name!r} to {new_name!r}"

        return self.log.append("rename", plan, who)

    def merge(self, name: str, into: str, who: str = "") -> Entry:
        def plan(draft: Draft) -> str:
            fault, other = draft.knowledge.fault_named(name), draft.knowledge.fault_named(into)
            if fault == other:
                raise Refused("a fault cannot be merged into itself")
            draft.put(msgspec.structs.replace(fault, merged_into=other.id))
            return f"merged {fault.name!r} into {other.name!r}"

        return self.log.append("merge", plan, who)

    def remove_shot(self, name: str, shot_id: str, who: str = "") -> Entry:
        def plan(draft: Draft) -> str:
            fault = draft.knowledge.fault_named(name)
            holders = [
                p for p in draft.knowledge.prototypes_by_fault[fault.id] if shot_id in p.shots
            ]
            if not holders:
                raise NotFound(f"{fault.name!r} has no shot {shot_id!r}")
            teacher = self._teacher(draft)
            for prototype in holders:
                draft.drop(prototype)
                if rest := [s for s in teacher.shots_of(prototype, draft) if s.id != shot_id]:
                    teacher.add(draft, prototype.fault, rest)
            if draft.knowledge.prototypes_by_fault[fault.id]:
                return f"removed a shot of {fault.name!r}"
            draft.put(msgspec.structs.replace(fault, deleted=True))
            return f"removed the last shot of {fault.name!r}, and so the fault"

        return self.log.append("remove shot", plan, who)

    def delete_fault(self, name: str, who: str = "") -> Entry:
        """The fleet forgets it. Past labels keep its name."""

        def plan(draft: Draft) -> str:
            fault = draft.knowledge.fault_named(name)
            draft.drop(*draft.knowledge.prototypes_by_fault[fault.id])
            draft.put(msgspec.structs.replace(fault, deleted=True))
            return f"deleted the fault {fault.name!r}"

        return self.log.append("delete fault", plan, who)

    def configure(self, changes: Mapping[str, Mapping[str, Any]], who: str = "") -> Entry:
        """Change some settings of some motors: all of them, or none."""
        return self.log.append("configure", lambda draft: settings.configure(draft, changes), who)

    def relearn(self, motor: str, who: str = "", note: str = "") -> Entry:
        def plan(draft: Draft) -> str:
            settings.restart(draft, motor)
            return f"had {motor} learn its baseline again"

        return self.log.append("relearn", plan, who, note)

    def undo(self, version: int, who: str = "") -> Entry:
        entry = self.log.entry(version)
        return self.log.append("undo", lambda draft: undo(draft, entry, self.log), who)

    def _learn(
        self,
        draft: Draft,
        outcome: Outcome,
        name: str,
        shots: Sequence[Shot],
        said: str,
        force: bool,
    ) -> tuple[str | None, bool]:
        """Returns the fault's id, and whether nothing had been taught of it before."""
        from .faults.teaching import mark_normal

        fault = fault_for(draft, name) if outcome == "fault" else None
        if not force and said not in (NOVEL, fault.id if fault else NORMAL):
            looks = "healthy" if said == NORMAL else f"like {draft.knowledge.name_of(said)!r}"
            raise Doubtful(f"this signal looks {looks}; force the label if you are sure")
        if fault is None:
            mark_normal(draft, shots)
            return None, False
        new = not draft.knowledge.prototypes_by_fault[fault.id]
        if shots:
            self._teacher(draft).teach(draft, fault, shots)
        return fault.id, new

    def _unsettled(
        self, draft: Draft, alert_id: str, revision: int | None, outcome: Outcome | None = None
    ) -> Alert:
        alert = draft.concerns(self.alerts.get(alert_id, pin=draft.writes))
        done = alert.resolution(draft.knowledge)
        if done and not (outcome == "repaired" and done.outcome in UNMENDED):
            label = draft.knowledge.name_of(done.fault) or done.outcome.replace("_", " ")
            raise Conflict(
                f"{done.who or 'somebody'} has already labelled the alert on {alert.motor} as "
                f"{label!r}; undo change {done.version} to label it again"
            )
        if revision not in (None, alert.revision):
            raise Conflict(f"the alert on {alert.motor} has escalated since you saw it: look again")
        return alert

    def _setup(self, knowledge: Knowledge) -> Setup:
        setup = knowledge.setup
        assert setup is not None
        if setup.encoder != self.encoder.fingerprint:
            raise StoreUnusable(
                f"the registry's vectors are from encoder {setup.encoder}, and this is "
                f"{self.encoder.fingerprint}: pass that encoder, or run `judder reembed`"
            )
        if self._wanted_metric not in (None, setup.metric):
            raise StoreUnusable(
                f"the registry's metric is {setup.metric}, not {self._wanted_metric}: "
                "leave out --metric, or run `judder reembed`"
            )
        return setup

    def _teacher(self, draft: Draft) -> "Teacher":
        from .faults.teaching import Teacher

        return Teacher(self.store, self.encoder, self._setup(draft.knowledge))


def _resolve(draft: Draft, alert: Alert, outcome: Outcome, fault: str | None, new: bool) -> None:
    said = {"novel": NOVEL, "known": alert.fault or NOVEL}.get(alert.kind_now(draft.knowledge), "")
    diagnosed: list[str] | None = [d.cause for d in alert.diagnoses] if said else None
    first = draft.knowledge.table(Resolution).get(alert.id) or draft
    facts = fault, said, new, draft.who, draft.version, alert.revision, diagnosed, first.time
    draft.put(Resolution(alert.id, alert.motor, outcome, *facts))
    draft.writes.rank[INBOX, alert.id] = None


def _check_outcome(alert: Alert, outcome: Outcome) -> None:
    if alert.kind == "severity" and outcome == "normal":
        raise Refused("a severity zone cannot be called normal; check the motor's machine class")
    if alert.kind == "sensor" and outcome in ("fault", "normal"):
        raise Refused(
            "a faulty sensor's signal is never learned; replace it, or choose undetermined"
        )
