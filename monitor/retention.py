"""Forgetting what is old, so that nothing grows without bound. Faults and baselines are kept."""

import itertools
import logging
import threading
import time
from collections.abc import Iterator

import msgspec

from ..registry import Alert, Registry
from ..registry.alerts import ALL, WITH_SIGNAL
from ..registry.baseline import baselines_key, samples_key
from ..registry.codec import decode, encode
from ..registry.log import Draft
from ..registry.records import Acknowledgement, Entry, MotorSettings, Prototype, Resolution
from ..registry.store import Writes
from ..signals import JudderError
from .state import MotorState
from .summary import MOTORS, TRENDS

log = logging.getLogger(__name__)
DAY = 86_400
SIGNAL_DAYS = 30  # of a resolved alert; what was taught from it stays with the fault
MAX_ALERTS, MAX_WITH_SIGNAL = 500_000, 5_000
SWEEP_SECONDS = 3600
_DATED = 1e9  # anything earlier was replayed with no date of its own
_PAGE = 500


def keep_sweeping(registry: Registry, days: float) -> None:
    """In the background. Of all the processes that ask, one sweeps each hour."""

    def run() -> None:
        while True:
            time.sleep(SWEEP_SECONDS / 6)
            try:
                (last,), now = registry.store.get(["swept"]), time.time()
                claim = Writes(expect={"swept": last}, put={"swept": encode(now)})
                if last and 0 <= now - decode(last, float) < SWEEP_SECONDS:
                    continue
                registry.log.follow()
                if registry.store.commit(claim):
                    sweep(registry, days, now)
            except JudderError as error:
                log.warning("could not forget old data: %s", error)

    threading.Thread(target=run, name="judder-retention", daemon=True).start()


def sweep(registry: Registry, days: float, now: float) -> None:
    cutoff = now - days * DAY
    _forget_alerts(registry, cutoff, now - SIGNAL_DAYS * DAY)
    _forget_retired(registry, cutoff)
    _forget_entries(registry, cutoff)


def _forget_alerts(registry: Registry, cutoff: float, signal_cutoff: float) -> None:
    knowledge, writes, gone = registry.log.follow(), Writes(), []
    for alert, over_limit in _oldest(registry, WITH_SIGNAL, signal_cutoff, MAX_WITH_SIGNAL):
        if alert.resolution(knowledge) or (over_limit and alert.cleared):
            alert.forget_signal(writes)
    for alert, _ in _oldest(registry, ALL, cutoff, MAX_ALERTS):
        if alert.resolution(knowledge) or alert.cleared:  # never one that is still live
            alert.forget(writes)
            gone.append(alert.id)
    registry.store.commit(writes)
    # The label on a fault that has not cleared stays, or its alert would come back unresolved.
    motors = list({label.motor for i in gone if (label := knowledge.table(Resolution).get(i))})
    states = [
        decode(d, MotorState) for d in registry.store.get([f"state/{m}" for m in motors]) if d
    ]
    ended = set(gone) - {episode.alert.id for state in states for episode in state.episodes()}

    def plan(draft: Draft) -> str:
        for kind in (Resolution, Acknowledgement):
            table = draft.knowledge.table(kind)
            draft.drop(*(table[key] for key in ended if key in table))  # type: ignore[arg-type]
        return f"forgot {len(ended)} old alerts"

    if ended:
        registry.log.append("expire", plan, "judder")


def _oldest(
    registry: Registry, index: str, cutoff: float, most: int
) -> Iterator[tuple[Alert, bool]]:
    """Those from before the cutoff or past the limit, and which of the two."""
    place = registry.store.count(index)
    while place > 0:
        first = max(place - _PAGE, 0)
        for alert in reversed(
            registry.alerts.several(registry.store.page(index, first, place - first))
        ):
            place -= 1
            if place >= most or _DATED < alert.arrived_at < cutoff:
                yield alert, place >= most
            elif alert.arrived_at > _DATED:
                return
        place = first


def _forget_retired(registry: Registry, cutoff: float) -> None:
    retired = [
        motor.id for motor in registry.log.knowledge.table(MotorSettings).values() if motor.retired
    ]
    writes = Writes()
    for motor, data in zip(
        retired, registry.store.get([f"state/{m}" for m in retired]), strict=True
    ):
        sensors = decode(data, MotorState).sensors if data else {}
        if sensors and all(_DATED < sensor.heard_at < cutoff for sensor in sensors.values()):
            writes.delete += [
                f"state/{motor}",
                f"summary/{motor}",
                *(f"trend/{motor}\t{t}" for t in TRENDS),
            ]
            writes.rank[MOTORS, motor] = None
            for name, sensor in sensors.items():
                for generation in {sensor.generation, sensor.earlier_generation or 0}:
                    writes.delete += [
                        baselines_key(motor, name, generation),
                        samples_key(motor, name, generation),
                    ]
    registry.store.commit(writes)


def _forget_entries(registry: Registry, cutoff: float) -> None:
    """Old history that a snapshot covers, and the shots that only it could have brought back."""
    (snapshot,) = registry.store.get(["snapshot"])
    covered = decode(snapshot, tuple[int, msgspec.Raw])[0] if snapshot else 0
    writes, dropped, wanted = Writes(), set(), set()
    for offset in itertools.count(0, _PAGE) if covered else ():
        if not (entries := registry.log.history(offset, _PAGE)):
            break
        for entry in entries:
            if entry.version < covered and entry.time < cutoff:
                writes.delete += [f"log/{entry.version}", f"done/{entry.key}"]
                dropped |= _shots_in(entry)
            else:
                wanted |= _shots_in(entry)
    wanted.update(shot for p in registry.log.follow().table(Prototype).values() for shot in p.shots)
    writes.delete += [f"shot/{shot}" for shot in dropped - wanted]
    registry.store.commit(writes)


def _shots_in(entry: Entry) -> set[str]:
    records = [record for change in entry.changes for record in (change.before, change.after)]
    return {shot for record in records if isinstance(record, Prototype) for shot in record.shots}
