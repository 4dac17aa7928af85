"""The fleet's store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import redis

from ..errors import StoreUnavailable
from .redis_client import connect
from .redis_snapshot import INDEX, SERIES, VALUE, preserve, read_snapshot
from .store import UNCAPPED, Writes


class RedisStore:
    """A `Store` in one Redis database."""

    def __init__(self, url: str) -> None:
        self.client, self._address = connect(url)

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        with self.guard():
            return self.client.mget([VALUE + key for key in keys]) if keys else []

    def keys(self, prefix: str) -> list[str]:
        with self.guard():
            found = set(self.client.scan_iter(f"{VALUE}{prefix}*", 1000))
        return [key.decode().removeprefix(VALUE) for key in found]

    def commit(self, writes: Writes) -> bool:
        watched = [VALUE + key for key in writes.expect]
        deleted = [kind + key for key in writes.delete for kind in (VALUE, SERIES)]
        values = {VALUE + key: value for key, value in writes.put.items()}
        indexes = {INDEX + index for index, _ in writes.rank}
        series = {SERIES + key for key, _, _ in writes.push}
        with self.guard(), self.client.pipeline() as batch:
            if watched:
                batch.watch(*watched)
                if batch.mget(watched) != list(writes.expect.values()):
                    return False
            batch.multi()
            preserve(batch, [*deleted, *values, *indexes, *series])
            if deleted:
                batch.delete(*deleted)
            if values:
                batch.mset(values)
            for (index, member), rank in writes.rank.items():
                if rank is None:
                    batch.zrem(INDEX + index, member)
                else:
                    batch.zadd(INDEX + index, {member: rank})
            for key, item, cap in writes.push:
                batch.rpush(SERIES + key, item)
                if cap != UNCAPPED:
                    batch.ltrim(SERIES + key, -cap, -1)
            try:
                batch.execute()
            except redis.WatchError as error:
                # redis-py reports a lost connection so too, and then the write may have landed.
                if isinstance(error.__context__, redis.ConnectionError | redis.TimeoutError):
                    raise error.__context__ from None
                return False
            return True

    def page(self, index: str, offset: int = 0, limit: int | None = None) -> list[str]:
        if limit == 0:
            return []
        last = -1 if limit is None else offset + limit - 1
        with self.guard():
            return [m.decode() for m in self.client.zrange(INDEX + index, offset, last, desc=True)]

    def count(self, index: str) -> int:
        with self.guard():
            return self.client.zcard(INDEX + index)

    def series(self, keys: Sequence[str]) -> list[list[bytes]]:
        with self.guard(), self.client.pipeline(transaction=False) as batch:
            for key in keys:
                batch.lrange(SERIES + key, 0, -1)
            return batch.execute()

    def dump(self) -> Iterator[Writes]:
        with self.guard():
            yield from map(_rebuilding, read_snapshot(self.client))

    def close(self) -> None:
        self.client.close()

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise StoreUnavailable(f"cannot use Redis at {self._address}: {error}") from error


def _rebuilding(contents: dict[str, list[bytes]]) -> Writes:
    writes = Writes()
    for key, items in contents.items():
        kind, name = key[: len(VALUE)], key[len(VALUE) :]
        if kind == VALUE:
            (writes.put[name],) = items
        elif kind == SERIES:
            writes.push += [(name, item, UNCAPPED) for item in items]
        else:
            ranks = zip(items[::2], items[1::2], strict=True)
            writes.rank |= {(name, member.decode()): float(rank) for member, rank in ranks}
    return writes
