"""The fleet's store."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import redis

from .errors import StoreUnavailable
from .redis_client import connect
from .store import UNCAPPED, Writes

VALUE, INDEX, SERIES = "judder:v:", "judder:i:", "judder:s:"


class RedisStore:
    def __init__(self, url: str) -> None:
        self.client, self._address = connect(url)

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        with self.guard():
            return self.client.mget([VALUE + key for key in keys]) if keys else []

    def commit(self, writes: Writes) -> bool:
        watched = [VALUE + key for key in writes.expect]
        with self.guard(), self.client.pipeline() as batch:
            if watched:
                batch.watch(*watched)
                if batch.mget(watched) != list(writes.expect.values()):
                    return False
            batch.multi()
            if writes.delete:
                batch.delete(*(kind + key for key in writes.delete for kind in (VALUE, SERIES)))
            if writes.put:
                batch.mset({VALUE + key: value for key, value in writes.put.items()})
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
            # Redis has no snapshots. Looking again picks up what the values just read refer to.
            seen: set[str] = set()
            for _ in range(3):
                for keys in self._scan(VALUE, seen):
                    seen.update(keys)
                    yield Writes(put={k: v for k, v in zip(keys, self.get(keys), strict=True) if v})
            for names in self._scan(INDEX):
                yield Writes(
                    rank={
                        (name, member.decode()): rank
                        for name in names
                        for member, rank in self.client.zrange(INDEX + name, 0, -1, withscores=True)
                    }
                )
            for keys in self._scan(SERIES):
                series = zip(keys, self.series(keys), strict=True)
                yield Writes(
                    push=[(key, item, UNCAPPED) for key, items in series for item in items]
                )

    def close(self) -> None:
        self.client.close()

    def _scan(self, prefix: str, skip: Collection[str] = ()) -> Iterator[list[str]]:
        found = self.client.scan_iter(prefix + "*", 1000)
        keys = iter(sorted({key.decode().removeprefix(prefix) for key in found}.difference(skip)))
        return iter(lambda: list(islice(keys, 200)), [])

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise StoreUnavailable(f"cannot use Redis at {self._address}: {error}") from error
