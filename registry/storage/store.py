"""The few operations that a store offers. All meaning sits above them, written once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

UNCAPPED = 2**31


@dataclass
class Writes:
    """Changes that land together, and only if every key in `expect` still has that value."""

    expect: dict[str, bytes | None] = field(default_factory=dict)
    put: dict[str, bytes] = field(default_factory=dict)
    delete: list[str] = field(default_factory=list)  # values and series; before puts and pushes
    rank: dict[tuple[str, str], float | None] = field(default_factory=dict)  # None removes
    push: list[tuple[str, bytes, int]] = field(default_factory=list)  # series, item, cap

    def __bool__(self) -> bool:
        return bool(self.put or self.delete or self.rank or self.push)


class Store(Protocol):
    """Values by key, ordered indexes, and capped series. Safe to share between threads.

    >>> store = open_store()
    >>> claim = Writes(expect={"owner": None}, put={"owner": b"me"})
    >>> store.commit(claim), store.commit(claim), store.get(["owner"])
    (True, False, [b'me'])
    """

    def get(self, keys: Sequence[str]) -> list[bytes | None]: ...

    def keys(self, prefix: str) -> list[str]:
        """Of the values whose keys begin so, in no order. The prefix is plain letters and `/`."""

    def commit(self, writes: Writes) -> bool:
        """Durably apply all of `writes`, or none and return False if an expectation fails."""

    def page(self, index: str, offset: int = 0, limit: int | None = None) -> list[str]:
        """Members, highest rank first; ties in reverse order of name."""

    def count(self, index: str) -> int: ...

    def series(self, keys: Sequence[str]) -> list[list[bytes]]:
        """Each series' items, oldest first."""

    def dump(self) -> Iterator[Writes]:
        """Writes that would rebuild this store, as it was at one moment, in an empty one."""

    def close(self) -> None: ...


def open_store(place: str | Path | None = None) -> Store:
    """A Redis URL, a data folder, or None for a store that lasts as long as the process."""
    if isinstance(place, str) and "://" in place:
        from .redis_store import RedisStore

        return RedisStore(place)
    from .sqlite_store import SqliteStore

    return SqliteStore(None if place is None else Path(place))
