"""One contract, on SQLite and on Redis."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from judder.registry import open_store
from judder.registry.errors import StoreUnavailable
from judder.registry.storage.store import Writes


def test_values_are_put_got_and_deleted(store):
    store.commit(Writes(put={f"k{n}": b"\0%d" % n for n in range(1200)} | {"é\t*": b"odd"}))
    store.commit(Writes(delete=["k1", "k2"], put={"k2": b"again"}))
    assert store.get(["k0", "k1", "k2", "é\t*"]) == [b"\x000", None, b"again", b"odd"]
    assert sum(map(bool, store.get([f"k{n}" for n in range(1200)]))) == 1199
    assert store.get([]) == []


def test_a_failed_expectation_changes_nothing(store):
    assert store.commit(Writes(expect={"a": None}, put={"a": b"1"}))
    everything = Writes({"a": b"0"}, {"b": b"1"}, ["a"], {("i", "m"): 1}, [("s", b"x", 9)])
    assert not store.commit(everything)
    assert (store.get(["a", "b"]), store.count("i"), store.series(["s"])) == ([b"1", None], 0, [[]])


def test_indexes_are_ordered_and_paged(store):
    store.commit(
        Writes(
            rank={("i", name): rank for name, rank in zip("abcde", [1, 5, 3, 3, 9], strict=True)}
        )
    )
    store.commit(Writes(rank={("i", "e"): None, ("i", "a"): 7}))
    assert (store.page("i"), store.count("i")) == (["a", "b", "d", "c"], 4)
    assert (store.page("i", 1, 2), store.page("i", 9), store.page("i", 0, 0)) == (
        ["b", "d"],
        [],
        [],
    )


def test_series_are_capped(store):
    store.commit(Writes(push=[("s", b"%d" % n, 3) for n in range(5)]))
    assert store.series(["s", "none"]) == [[b"2", b"3", b"4"], []]
    store.commit(Writes(delete=["s"], push=[("s", b"new", 3)]))
    assert store.series(["s"]) == [[b"new"]]


def test_racing_writers_lose_no_update(place, store):
    def increment(_):
        own = open_store(place)
        for _ in range(20):
            while not own.commit(
                Writes({"n": (old := own.get(["n"])[0])}, {"n": b"%d" % (int(old or 0) + 1)})
            ):
                pass

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(increment, range(4)))
    assert store.get(["n"]) == [b"80"]


def test_a_dump_rebuilds_the_store(store):
    store.commit(
        Writes(put={"a": b"1"}, rank={("i", "m"): 2.5}, push=[("s", b"x", 9), ("s", b"y", 9)])
    )
    copy = open_store()
    for writes in store.dump():
        copy.commit(writes)
    assert (copy.get(["a"]), copy.page("i"), copy.series(["s"])) == ([b"1"], ["m"], [[b"x", b"y"]])


def test_an_absent_redis_is_named_without_its_password(redis_server):
    redis_server.stop()
    with pytest.raises(StoreUnavailable, match=f"127.0.0.1:{redis_server.port}") as raised:
        open_store(redis_server.url.replace("//", "//:hunter2@")).get(["a"])
    assert "hunter2" not in str(raised.value)


def test_a_dump_is_of_one_moment_while_others_write(place, store):
    def version(number):
        keys = [f"{n:04}" for n in range(number, 1200, 2)]
        return Writes(
            delete=[f"{n:04}" for n in range(1200)],
            put=dict.fromkeys(keys, b"\xff%d" % number),
            rank={("i", "m"): number + 0.1, (f"i{number}", "m"): 1},
            push=[(key, b"%d" % number, 9) for key in keys],
        )

    store.commit(version(0))
    parts, copy = store.dump(), open_store()
    copy.commit(next(parts))
    open_store(place).commit(version(1))
    for writes in parts:
        copy.commit(writes)
    expected = open_store()
    expected.commit(version(0))
    assert list(copy.dump()) == list(expected.dump())


def test_a_later_dump_of_redis_stops_an_earlier_one_and_leaves_nothing(redis_server):
    store = open_store(redis_server.url)
    store.commit(Writes(put={f"k{n}": b"1" for n in range(1000)}))
    earlier = store.dump()
    next(earlier)
    assert sum(len(writes.put) for writes in store.dump()) == store.client.dbsize() == 1000
    with pytest.raises(StoreUnavailable, match="a later one"):
        next(earlier)
