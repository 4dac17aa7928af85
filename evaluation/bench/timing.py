"""What can be timed with no servers, on any device. It needs neither Faust nor Redis."""

import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...embedding.encoders.files import load_encoder
from ...monitor import Monitor, Verdict
from ...registry import Registry, open_store
from ...registry.storage.store import Store
from ...signals import Block, JudderError
from .workload import WARM_UP, Workload

BATCH = 512


def copy_of(source: Store, place: str | Path | None = None) -> Store:
    copy = open_store(place)
    for writes in source.dump():
        copy.commit(writes)
    return copy


def judge_all(monitor: Monitor, blocks: Sequence[Block]) -> list[Verdict]:
    return [
        v
        for first in range(0, len(blocks), BATCH)
        for v in monitor.process(blocks[first : first + BATCH]).verdicts
    ]


def motors_per_core(monitor: Monitor, workload: Workload, rounds: int = 6) -> float:
    for blocks in workload.rounds(WARM_UP):
        judge_all(monitor, blocks)
    timed = [block for blocks in workload.rounds(rounds, WARM_UP) for block in blocks]
    began = time.process_time()
    judge_all(monitor, timed)
    return len(timed) / (time.process_time() - began)


def measure(file: Path | None, device: str, motors: int) -> Iterator[str]:
    encoder, on_cpu = (
        load_encoder(file, device),
        Registry(encoder=partial(load_encoder, file, "cpu")),
    )
    workload = Workload(on_cpu, motors, faults=motors // 20)
    blocks = [block for blocks in workload.rounds(8) for block in blocks]
    where = encoder.device.name
    yield f"{motors} simulated motors on {where}, in seconds of 12 kHz signal a second:"

    singly = _rate(lambda: [encoder.read([block]) for block in blocks[:200]], 200)
    batched = _rate(lambda: encoder.read(blocks), len(blocks))
    yield f"  embedding, one call a message {singly:>10,.0f}"
    yield f"  embedding, batched            {batched:>10,.0f}  {batched / singly:.1f}x"
    if encoder.device.gpu is not None:
        import torch

        pinned = torch.from_numpy(np.array([block.samples for block in blocks])).pin_memory()
        copied = _rate(lambda: pinned.to(where), len(blocks))  # this waits for the copy
        yield f"  the bare copy to the device   {copied:>10,.0f}  {copied / batched:.1f}x that"
        ours, theirs = (
            judge_all(Monitor(Registry(copy_of(on_cpu.store), lambda e=e: e)), blocks)  # type: ignore[misc]
            for e in (encoder, on_cpu.encoder)
        )
        if differing := sum(not agree(one, other) for one, other in zip(ours, theirs, strict=True)):
            raise JudderError(f"{differing} of {len(ours)} verdicts differ from the CPU's")
        yield f"  all {len(ours)} verdicts equal the CPU's"
    rate = motors_per_core(Monitor(Registry(on_cpu.store, lambda: encoder)), workload)
    yield f"  the whole monitor, a CPU second {rate:>8,.0f}"


def agree(one: Verdict, other: Verdict) -> bool:
    """To rounding, which may tip a score that lies on the gate."""
    scores = one.score or 0, other.score or 0
    same = (one.state, one.label) == (other.state, other.label) or abs(scores[0] - 1) < 0.01
    return same and abs(scores[0] - scores[1]) <= 0.01 * max(*scores, 1)


def _rate(work: Callable[[], object], count: int) -> float:
    work()
    return count / min(timeit.repeat(work, number=1, repeat=3))
