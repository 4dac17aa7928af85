"""Motors' state between the store and memory. A motor has one owner at a time."""

import secrets
from collections.abc import Collection, Iterable

from ...registry.decisions.knowledge import Knowledge
from ...registry.decisions.records import Deletion
from ...registry.errors import StoreUnavailable
from ...registry.storage.codec import encode
from ...registry.storage.store import UNCAPPED, Store, Writes
from ...signals import JudderError
from .loading import read_motors
from .motor import Motor, Sensor
from .records import state_key

DELETION = "deletion"  # holds the version of the last one, so that a commit can expect it


class Fenced(JudderError):
    """Another process has taken these motors over, and nothing was written."""


class FleetState:
    """The motors that one monitor has in memory, and what it has yet to store of them."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.motors: dict[str, Motor] = {}
        self.alerts = Writes()  # stored before they are published
        self.rest = Writes()  # stored once results have been delivered
        self._touched: set[str] = set()
        self._leases: dict[str, bytes | None] = {}
        self._deletion: bytes | None = None

    def take(self, shards: Iterable[str]) -> None:
        """Become the owner of these shards of the fleet. Earlier owners can no longer write."""
        leases = {f"lease/{shard}": secrets.token_bytes(8) for shard in shards}
        self.store.commit(Writes(put=leases))
        self._leases = dict(leases)
        self.motors = {}
        self.abandon()

    def abandon(self) -> None:
        """Go back to the last checkpoint."""
        for name in self._touched:
            self.motors.pop(name, None)
        self.alerts, self.rest, self._touched = Writes(), Writes(), set()

    def fetch(self, names: Collection[str], knowledge: Knowledge) -> None:
        """Have these motors in memory, and in the next checkpoint."""
        deletion = knowledge.table(Deletion).get("")
        if (version := b"%d" % deletion.version if deletion else None) != self._deletion:
            if self._touched:  # a caller that defers its checkpoint may hold what was deleted
                raise _outdated()
            self.motors, self._deletion = {}, version
        if missing := [name for name in names if name not in self.motors]:
            self.motors |= {m.name: m for m in read_motors(self.store, missing, knowledge)}
        self._touched.update(names)

    def drop(self, name: str) -> None:
        """Leave no trace of a motor that was fetched and then refused."""
        self.motors.pop(name, None)
        self._touched.discard(name)

    def write_healths(self, sensor: Sensor) -> None:
        """Rewrite a sensor's baselines, and the samples that it still needs."""
        (baselines, samples), rest = sensor.learned_keys, self.rest
        rest.put[baselines] = encode([health.baseline for health in sensor.healths])
        rest.delete.append(samples)
        rest.push = [push for push in rest.push if push[0] != samples]
        rest.push += [(samples, encode(s), UNCAPPED) for h in sensor.healths for s in h.samples]

    def store_alerts(self) -> None:
        if self.alerts:
            self._commit(self.alerts)
            self.alerts = Writes()

    def checkpoint(self) -> None:
        self.rest.put |= {state_key(n): encode(self.motors[n].state) for n in self._touched}
        if self.rest:
            self._commit(self.rest)
        self.rest, self._touched = Writes(), set()

    def _commit(self, writes: Writes) -> None:
        writes.expect |= self._leases | {DELETION: self._deletion}
        try:
            if not self.store.commit(writes):
                if self.store.get([DELETION]) != [self._deletion]:
                    raise _outdated()
                raise Fenced("another process has taken over these motors")
        except BaseException:
            self.abandon()
            raise


def _outdated() -> StoreUnavailable:
    return StoreUnavailable("a motor or a sensor was deleted while signal was judged: try again")
