"""How cost grows with the fleet, and how the console bears a large one."""

import gc
import time
import tracemalloc
from collections.abc import Iterator
from copy import copy
from functools import partial
from urllib.request import urlopen

import numpy as np
from msgspec.structs import replace

from judder.evaluation.bench.timing import copy_of, judge_all, motors_per_core
from judder.evaluation.bench.workload import Workload
from judder.monitor import Monitor
from judder.monitor.state.records import MOTORS, learned_keys, state_key
from judder.monitor.state.summary import read_summaries
from judder.registry import Registry
from judder.registry.decisions.alerts import INBOX
from judder.registry.decisions.log import Draft
from judder.registry.decisions.records import Prototype, Resolution
from judder.registry.storage.store import Store, Writes
from rig import JudderProcess

from .track import Track

PAGES = (
    "/",
    "/?q=motor-19",
    "/?sort=-velocity&area=area-3",
    "/inbox",
    "/repairs",
    "/areas",
    "/area?name=area-3",
    "/alerts?cause=outer_race&state=resolved",
    "/alerts?area=area-3&urgency=act&since=2020-01-01",
    "/alerts/{alert}",
    "/analysis?alert={alert}",
    "/report",
    "/report?since=2020-01-01",
    "/report?motor=motor-0",
    "/fault?name=fault-0",
    "/history?motor=motor-0",
    "/api/v1/analysis?alert={alert}",
    "/api/v1/report.html",
    "/api/v1/trends/motor-0",
    "/alerts?offset=90000",
    "/motor?id=motor-0",
    "/faults",
    "/history",
    "/settings",
    "/api/v1/motors?offset=9000",
    "/api/v1/alerts?offset=50000",
    "/api/v1/candidates",
    "/api/v1/faults",
)


def resized(track: Track, motors: int) -> tuple[Store, Workload]:
    """The track's motors, cut short or repeated under new names."""
    store, workload, writes = copy_of(track.registry.store), copy(track.workload), Writes()
    workload.takes = []
    for number in range(motors):
        takes = track.workload.takes[number % track.motors]
        old, new = takes[0].motor, f"motor-{number}"
        for key in (state_key("{}"), learned_keys("{}", "main", 0)[0]):
            writes.put[key.format(new)] = store.get([key.format(old)])[0] or b""
        writes.rank[MOTORS, new] = 0
        workload.takes.append([replace(take, motor=new) for take in takes])
    store.commit(writes)
    return store, workload


def growth(track: Track) -> Iterator[tuple[str, str]]:
    def rate(motors: int, prototypes: int = 0) -> float:
        store, workload = resized(track, motors)
        registry = Registry(store)
        if prototypes:
            registry.log.append("import", lambda draft: _add_prototypes(draft, prototypes), "bench")
        return motors_per_core(Monitor(registry), workload, rounds=10_000 // motors)

    small = rate(1000)
    yield "Cost of a window at 10,000 motors, over that at 1,000", f"{small / rate(10_000):.2f}x"
    yield (
        "Cost of a window at 10,000 prototypes, over that at 100",
        f"{small / rate(1000, 10_000):.2f}x",
    )
    store, workload = resized(track, 1000)
    monitor = Monitor(Registry(store))
    judge_all(monitor, next(workload.rounds(1))[:1])
    tracemalloc.start()
    for blocks in workload.rounds(6):
        judge_all(monitor, blocks)
    gc.collect()
    yield (
        "Worker memory for a sensor with one operating point",
        f"{tracemalloc.get_traced_memory()[0] / 1e6:.0f} KB",
    )
    tracemalloc.stop()


def console(track: Track) -> Iterator[tuple[str, str]]:
    store, workload = resized(track, 10_000)
    registry = Registry(store)
    monitor = Monitor(registry)
    for blocks in workload.rounds(5):
        for first in range(0, len(blocks), 1000):
            monitor.process(blocks[first : first + 1000], now=time.time())
    assert len(read_summaries(store)) == 10_000
    alert = registry.alerts.page(limit=1)[0].id
    registry.configure({f"motor-{n}": {"area": f"area-{n % 50}"} for n in range(10_000)})
    for first in range(0, 100_000, 1000):
        registry.log.append(
            "label", partial(_add_past_alerts, registry, range(first, first + 1000)), "bench"
        )
    track.fresh_redis(store)
    copy_of(store, track.folder / "large")
    for mode, place in (
        ("fleet", {"redis": track.redis.url}),
        ("embedded", {"data_dir": track.folder / "large"}),
    ):
        with JudderProcess("serve", track.folder / "serve.log", **place) as server:
            times = {
                page: np.sort([_fetch(server, page.format(alert=alert)) for _ in range(10)])
                for page in PAGES
            }
        slowest = max(times, key=lambda page: times[page][5])
        worst = max(seconds[-1] for seconds in times.values())
        text = f"{1000 * times[slowest][5]:.0f} ms (`{slowest}`); worst {1000 * worst:.0f} ms"
        middle = {page: f"{1000 * seconds[5]:.0f} ms" for page, seconds in times.items()}
        yield (
            f"The analysis page; its figures; the plant's report as a file, {mode}",
            "; ".join(
                middle[page]
                for page in (
                    "/analysis?alert={alert}",
                    "/api/v1/analysis?alert={alert}",
                    "/api/v1/report.html",
                )
            ),
        )
        yield f"Slowest page's median, 10,000 motors and 100,000 alerts, {mode}", text


def _fetch(server: JudderProcess, page: str) -> float:
    began = time.perf_counter()
    with urlopen(f"http://127.0.0.1:{server.port}{page}", timeout=30) as response:
        response.read()
    return time.perf_counter() - began


def _add_prototypes(draft: Draft, total: int) -> str:
    known, random = list(draft.knowledge.table(Prototype).values()), np.random.default_rng(0)
    draft.put(
        *(
            replace(
                p := known[number % len(known)],
                id=f"copy-{number}",
                vector=p.vector + random.normal(0, 1, len(p.vector)).astype("f4"),
            )
            for number in range(total - len(known))
        )
    )
    return "more prototypes"


def _add_past_alerts(registry: Registry, numbers: range, draft: Draft) -> str:
    """A year's worth in all, each named and none repaired."""
    model, fault = registry.alerts.page(limit=1)[0], draft.knowledge.faults[0].id
    ages = {
        n: dict.fromkeys(("opened_at", "arrived_at"), time.time() - 300 * (n + 1)) for n in numbers
    }
    alerts = [
        replace(model, id=f"past-{n}", motor=f"motor-{n % 10_000}", cleared=True, **ages[n])
        for n in numbers
    ]
    for alert in alerts:
        alert.write(draft.writes, to_inbox=True)
        draft.writes.rank[INBOX, alert.id] = None
    draft.put(
        *(
            Resolution(
                a.id,
                a.motor,
                "fault",
                fault,
                fault,
                False,
                "bench",
                draft.version,
                1,
                time=draft.time,
            )
            for a in alerts
        )
    )
    return "past alerts"
