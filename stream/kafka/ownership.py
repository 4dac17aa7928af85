"""Which partition a motor belongs to. Whoever holds that partition's lease owns the motor."""

from functools import lru_cache

from aiokafka.partitioner import murmur2

from ...registry.storage.codec import decode, encode
from ...registry.storage.store import Store, Writes
from .topics import TopicState


@lru_cache(2**18)
def home_partition(key: bytes, partitions: int) -> int:
    """Where the Java client and kafka-python put this key.

    >>> home_partition(b"pump-7", 12)
    0
    """
    return (murmur2(key) & 0x7FFFFFFF) % partitions


def record_topic(store: Store, topic: str, state: TopicState) -> bool:
    """Returns whether the store already had this state of the signal topic.

    Another number of partitions gives motors other homes, so the same commit ends every lease
    that was taken under the old number. A lease is good if this returns True after it was taken.
    """
    key, wanted = f"topic/{topic}", encode(state)
    (stored,) = store.get([key])
    if stored == wanted:
        return True
    before = decode(stored, TopicState) if stored else TopicState()
    kinds = ("lease",) if before.id == state.id else ("lease", "position")
    ended = [f"{kind}/{topic}/{n}" for kind in kinds for n in range(before.partitions)]
    store.commit(Writes(expect={key: stored}, put={key: wanted}, delete=ended))
    return False
