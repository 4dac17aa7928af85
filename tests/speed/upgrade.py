"""Opening what the last format stored."""

import gzip
import time
from collections.abc import Iterator
from pathlib import Path

from judder.registry import Registry, open_store
from judder.registry.storage.store import Store, Writes

from .track import Track

STORED = Path(__file__).parents[1] / "registry/format-1/judder.sqlite.gz"


def migration(track: Track) -> Iterator[tuple[str, str]]:
    def seconds(store: Store) -> str:
        began = time.perf_counter()
        Registry(store)
        return f"{time.perf_counter() - began:.1f} s"

    for motors in (1000, 10_000):
        old = _format_1(track.folder / f"old-{motors}", motors)
        track.fresh_redis(old)
        yield (
            f"Migration of {motors:,} motors, a tenth with an alert: embedded; fleet",
            f"{seconds(old)}; {seconds(open_store(track.redis.url))}",
        )


def _format_1(folder: Path, motors: int) -> Store:
    """The tests' plant, with copies of one motor and of one alert's shots."""
    folder.mkdir()
    (folder / "judder.sqlite").write_bytes(gzip.decompress(STORED.read_bytes()))
    store, writes = open_store(folder), Writes()
    own = ["state/{}", "summary/{}", "baselines/{}\tmain\t0"]
    records = store.get([key.format("c") for key in own])
    shots = store.get(sorted(store.keys("evidence/"))[:4])
    for number in range(motors):
        writes.put |= {key.format(number): data for key, data in zip(own, records, strict=True)}
        if number % 10 == 0:
            writes.put |= {f"evidence/{number}/{n}": data for n, data in enumerate(shots)}
    store.commit(writes)
    return store
