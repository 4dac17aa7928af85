"""Everything in a store, to a file and back, into either kind of store."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import NotFound, Refused
from .archive import read_archive, write_archive
from .migrations import check_format, check_restored, migrate
from .store import UNCAPPED, Store, Writes

# Values, places in indexes, and items of series.
_Frame = tuple[dict[str, bytes], list[tuple[str, str, float | None]], list[tuple[str, bytes]]]
# Leases and logins, which a restore must not bring back.
_PASSING = ("lease/", "session/")


def back_up(store: Store, path: Path) -> None:
    """Of one moment, while workers run. An empty or half-restored store overwrites no backup."""
    stamp, restoring = store.get(["format", "restoring"])
    check_restored(restoring)
    if stamp is None or _is_empty(store):
        raise NotFound("the store is empty, so there is nothing to back up")
    check_format("the stored data", int(stamp))
    write_archive(path, "backup", _frames(store), int(stamp))  # an older format stays as it is


def restore(store: Store, path: Path, replace: bool = False) -> None:
    """Stop the workers first. The whole file is checked before anything is changed."""
    for _ in read_archive(path, "backup", _Frame):
        pass
    if not (replace or _is_empty(store)):
        raise Refused("the store already holds data: back it up, then restore with --replace")
    stale = [
        Writes(delete=[*part.put, *{key for key, _, _ in part.push}], rank=dict.fromkeys(part.rank))
        for part in store.dump()
    ]
    for writes in stale:
        writes.put["restoring"] = b"1"
        store.commit(writes)
    for _, (values, ranks, items) in read_archive(path, "backup", _Frame):
        rank = {(index, member): place for index, member, place in ranks}
        pushes = [(key, item, UNCAPPED) for key, item in items]
        store.commit(Writes(put=values | {"restoring": b"1"}, rank=rank, push=pushes))
    store.commit(Writes(delete=["restoring"], put={"judged": b"1"}))
    migrate(store)


def _frames(store: Store) -> Iterator[_Frame]:
    for part in store.dump():
        check_restored(part.put.get("restoring"))
        values = {key: value for key, value in part.put.items() if not key.startswith(_PASSING)}
        ranks = [(*place, rank) for place, rank in part.rank.items() if place[0] != "sessions"]
        yield values, ranks, [(key, item) for key, item, _ in part.push]


def _is_empty(store: Store) -> bool:
    """Merely starting a worker or a console leaves a store empty."""
    marks = store.get(["log/1", "log/2", "snapshot", "judged", "restoring"])
    only_setup = marks[0] is None or store.get(["done/setup"]) == [b"1"]
    return only_setup and not any(marks[1:]) and not store.count("motors")
