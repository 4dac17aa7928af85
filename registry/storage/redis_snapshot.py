"""One moment's view of Redis, which has none to offer, without holding up its writers.

It is copy on write. While the hash SNAPSHOT exists, each commit first saves in it what the keys
that it changes held before. The reader takes a key from there if it can, and else as it is now.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from ..errors import StoreUnavailable

VALUE, INDEX, SERIES = "judder:v:", "judder:i:", "judder:s:"
SNAPSHOT = "judder:snapshot"
LEASE_SECONDS = 300  # after a reader's last read, so that a killed one costs nothing for long
_KEYS_A_READ = 200

_CONTENTS = f"""
local function contents(key)
  if key:find('^{VALUE}') then return {{redis.call('GET', key) or nil}} end
  if key:find('^{SERIES}') then return redis.call('LRANGE', key, 0, -1) end
  return redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
end
"""
_PRESERVE = f"""{_CONTENTS}
if redis.call('EXISTS', KEYS[1]) == 0 then return end
for _, key in ipairs(cjson.decode(ARGV[1])) do
  if redis.call('HEXISTS', KEYS[1], key) == 0 then
    redis.call('HSET', KEYS[1], key, cmsgpack.pack(contents(key)))
  end
end
"""
_IF_STILL_OURS = "if redis.call('HGET', KEYS[1], 'reader') ~= ARGV[1] then return false end"
_READ = f"""{_CONTENTS}{_IF_STILL_OURS}
redis.call('EXPIRE', KEYS[1], {LEASE_SECONDS})
local found = {{}}
for place = 2, #ARGV do
  local saved = redis.call('HGET', KEYS[1], ARGV[place])
  found[place - 1] = saved and cmsgpack.unpack(saved) or contents(ARGV[place])
end
return found
"""
_END = f"{_IF_STILL_OURS} redis.call('UNLINK', KEYS[1])"


def preserve(transaction: Any, keys: list[str]) -> None:
    """Call this first in a transaction that changes these keys."""
    transaction.eval(_PRESERVE, 1, SNAPSHOT, msgspec.json.encode(keys))


def read_snapshot(client: Any) -> Iterator[dict[str, list[bytes]]]:
    """Every key, a few at a time, with a value, a series' items, or members and ranks in turn."""
    with _snapshot(client) as reader:
        present = set(client.scan_iter("judder:?:*", 1000))
        # Only then, so that what was deleted during the scan is among these.
        changed = set(client.hkeys(SNAPSHOT)) - {b"reader"}
        keys = sorted(key.decode() for key in present | changed)
        for first in range(0, len(keys), _KEYS_A_READ):
            some = keys[first : first + _KEYS_A_READ]
            found = client.eval(_READ, 1, SNAPSHOT, reader, *some)
            if found is None:
                raise StoreUnavailable("this backup stalled, or a later one has taken its place")
            yield {key: items for key, items in zip(some, found, strict=True) if items}


@contextmanager
def _snapshot(client: Any) -> Iterator[str]:
    reader = secrets.token_hex(8)
    with client.pipeline() as begin:
        begin.unlink(SNAPSHOT).hset(SNAPSHOT, "reader", reader).expire(SNAPSHOT, LEASE_SECONDS)
        begin.execute()
    try:
        yield reader
    finally:
        client.eval(_END, 1, SNAPSHOT, reader)
