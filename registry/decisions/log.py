"""The change log: numbered entries that every process follows."""

import threading
import time
from collections.abc import Callable, Sequence
from itertools import takewhile

from ..errors import Conflict, NotFound, Refused, StoreUnusable
from ..storage.codec import decode, encode
from ..storage.migrations import FORMAT, check_format, migrate
from ..storage.store import Store, Writes
from .knowledge import Knowledge
from .records import AnyRecord, Change, Entry

SNAPSHOT_EVERY = 500
MAX_NOTE = 2000
UNDONE = "undone/{}"
_ATTEMPTS = 50


class Draft:
    """An entry being put together, on top of one version of the knowledge."""

    def __init__(self, knowledge: Knowledge, who: str) -> None:
        self.knowledge = knowledge  # includes the changes so far
        self.version = knowledge.version + 1
        self.who = who
        self.changes: list[Change] = []
        self.writes = Writes()
        self.undoes: int | None = None

    def put(self, *records: AnyRecord) -> None:
        self._apply([Change(self.knowledge.table(type(r)).get(r.id), r) for r in records])

    def drop(self, *records: AnyRecord) -> None:
        self._apply([Change(record, None) for record in records])

    def _apply(self, changes: list[Change]) -> None:
        self.changes += changes
        self.knowledge = self.knowledge.after(changes, self.version)


class ChangeLog:
    """Follows the entries in a store, and appends to them.

    >>> from judder.registry import MotorSettings, open_store
    >>> def plan(draft):
    ...     draft.put(MotorSettings("pump", area="Kiln"))
    ...     return "moved the pump"
    >>> writer, follower = ChangeLog(store := open_store()), ChangeLog(store)
    >>> writer.append("configure", plan, who="day shift").version
    1
    >>> follower.follow().settings("pump").area
    'Kiln'
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self._lock = threading.Lock()
        migrate(store)
        (snapshot,) = store.get(["snapshot"])
        self.knowledge = Knowledge()
        if snapshot:
            version, records = decode(snapshot, tuple[int, list[AnyRecord]])
            self.knowledge = Knowledge().after([Change(None, r) for r in records], version)
        self.follow()

    def follow(self) -> Knowledge:
        """Catch up with what others have appended. One round trip when there is nothing."""
        with self._lock:
            ahead = 1
            while True:
                version = self.knowledge.version
                keys = [f"log/{version + step}" for step in range(ahead + 1)]
                stamp, current, *found = self.store.get(["format", *keys])
                if stamp is None or (version and current is None):
                    raise StoreUnusable(
                        "the store has lost data that it held a moment ago: restore it from a "
                        "backup. Going on would learn faulty motors as healthy"
                    )
                check_format("the stored data", int(stamp))
                entries = [decode(data, Entry) for data in takewhile(bool, found) if data]
                if entries:
                    changes = [change for entry in entries for change in entry.changes]
                    self.knowledge = self.knowledge.after(changes, entries[-1].version)
                if len(entries) < ahead:
                    return self.knowledge
                ahead = min(8 * ahead, SNAPSHOT_EVERY)

    def append(
        self, action: str, plan: Callable[[Draft], str], who: str, note: str = "", key: str = ""
    ) -> Entry:
        """Record what `plan` drafts and sums up, drafting again if somebody else got in first.

        A second call with the same `key` changes nothing and returns the first one's entry.
        """
        if len(note) > MAX_NOTE:
            raise Refused(f"a note holds at most {MAX_NOTE} characters")
        for _ in range(_ATTEMPTS):
            draft = Draft(self.follow(), who)
            if key and (done := self.store.get([f"done/{key}"])[0]):
                return self.entry(int(done))
            summary = plan(draft)
            entry = Entry(
                draft.version,
                time.time(),
                who,
                action,
                summary,
                note,
                draft.changes,
                draft.undoes,
                key,
            )
            writes = draft.writes
            writes.expect["format"] = b"%d" % FORMAT  # not if it was upgraded or emptied meanwhile
            writes.expect[f"log/{entry.version}"] = None
            writes.put[f"log/{entry.version}"] = encode(entry)
            if key:
                writes.put[f"done/{key}"] = b"%d" % entry.version
            if entry.version % SNAPSHOT_EVERY == 0:
                writes.put["snapshot"] = encode((entry.version, draft.knowledge.records()))
            if self.store.commit(writes):
                self.follow()
                return entry
        raise Conflict("the registry kept changing; try again")

    def entry(self, version: int) -> Entry:
        if data := self.store.get([f"log/{version}"])[0]:
            return decode(data, Entry)
        raise NotFound(f"there is no change number {version}")

    def undone(self, entries: Sequence[Entry]) -> set[int]:
        """The versions of those that are not in force."""
        marks = self.store.get([UNDONE.format(entry.version) for entry in entries])
        return {entry.version for entry, mark in zip(entries, marks, strict=True) if mark == b"1"}

    def history(self, offset: int = 0, limit: int = 50) -> list[Entry]:
        """Newest first."""
        newest = self.follow().version - offset
        keys = [f"log/{version}" for version in range(newest, max(newest - limit, 0), -1)]
        return [decode(data, Entry) for data in self.store.get(keys) if data]
