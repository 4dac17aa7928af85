"""The embedded mode's store: one SQLite file, which other processes may open at the same time."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import StoreUnavailable
from .store import UNCAPPED, Writes

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
CREATE TABLE IF NOT EXISTS items (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS ranks (
    name TEXT, member TEXT, rank REAL NOT NULL, PRIMARY KEY (name, member)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS ranks_in_order ON ranks (name, rank, member);
CREATE TABLE IF NOT EXISTS series (
    key TEXT, place INTEGER, item BLOB NOT NULL, PRIMARY KEY (key, place)
);
"""
_LAST_PLACE = "(SELECT coalesce(max(place), 0) FROM series WHERE key = ?1)"
_KEYS_A_QUERY = 500


class SqliteStore:
    """A `Store` in a folder, or in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._path = ":memory:" if folder is None else folder / "judder.sqlite"
        self._lock = threading.RLock()
        with self._guard():
            if folder is not None:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                self._path, 30, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(_SCHEMA)

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        found: dict[str, bytes] = {}
        with self._guard():
            for first in range(0, len(keys), _KEYS_A_QUERY):
                some = keys[first : first + _KEYS_A_QUERY]
                marks = ",".join("?" * len(some))
                found.update(self._db.execute(f"SELECT * FROM items WHERE key IN ({marks})", some))
        return [found.get(key) for key in keys]

    def keys(self, prefix: str) -> list[str]:
        return self._column("SELECT key FROM items WHERE key GLOB ?", [f"{prefix}*"])

    def commit(self, writes: Writes) -> bool:
        with self._guard(), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            if self.get(list(writes.expect)) != list(writes.expect.values()):
                return False
            for table in ("items", "series"):
                db.executemany(f"DELETE FROM {table} WHERE key = ?", zip(writes.delete))
            db.executemany(
                "INSERT INTO items VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
                writes.put.items(),
            )
            for place, rank in writes.rank.items():
                if rank is None:
                    db.execute("DELETE FROM ranks WHERE name = ? AND member = ?", place)
                else:
                    db.execute("REPLACE INTO ranks VALUES (?, ?, ?)", (*place, rank))
            for key, item, cap in writes.push:
                db.execute(f"INSERT INTO series VALUES (?1, {_LAST_PLACE} + 1, ?2)", (key, item))
                db.execute(
                    f"DELETE FROM series WHERE key = ?1 AND place <= {_LAST_PLACE} - ?2", (key, cap)
                )
            return True

    def page(self, index: str, offset: int = 0, limit: int | None = None) -> list[str]:
        return self._column(
            "SELECT member FROM ranks WHERE name = ? ORDER BY rank DESC, member DESC LIMIT ?, ?",
            (index, offset, -1 if limit is None else limit),
        )

    def count(self, index: str) -> int:
        with self._guard():
            return self._db.execute(
                "SELECT count(*) FROM ranks WHERE name = ?", [index]
            ).fetchone()[0]

    def series(self, keys: Sequence[str]) -> list[list[bytes]]:
        query = "SELECT item FROM series WHERE key = ? ORDER BY place"
        return [self._column(query, [key]) for key in keys]

    def dump(self) -> Iterator[Writes]:
        with self._guard(), self._db as db:
            db.execute("BEGIN")  # one moment's view, while a server goes on writing
            for rows in self._chunks("SELECT * FROM items"):
                yield Writes(put=dict(rows))
            for rows in self._chunks("SELECT * FROM ranks"):
                yield Writes(rank={(name, member): rank for name, member, rank in rows})
            for rows in self._chunks("SELECT key, item FROM series ORDER BY key, place"):
                yield Writes(push=[(key, item, UNCAPPED) for key, item in rows])

    def close(self) -> None:
        with self._guard():
            self._db.close()

    def _column(self, query: str, values: Sequence[object]) -> list[Any]:
        with self._guard():
            return [value for (value,) in self._db.execute(query, values)]

    def _chunks(self, query: str) -> Iterator[list[Any]]:
        cursor = self._db.execute(query)
        return iter(lambda: cursor.fetchmany(_KEYS_A_QUERY), [])

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise StoreUnavailable(f"cannot use {self._path}: {error}") from error
