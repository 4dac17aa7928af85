"""Opening a file can take a pass over all of it, and a command goes back to one several times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from .recording import Recording

_opener: ContextVar[Callable[[Path, float | None], Recording]] = ContextVar(
    "opener", default=Recording
)


def open_recording(path: Path, rate: float | None) -> Recording:
    return _opener.get()(path, rate)


@contextmanager
def keeping_last_open() -> Iterator[None]:
    """For a job during which no recording changes."""
    before = _opener.set(lru_cache(maxsize=1)(Recording))
    try:
        yield
    finally:
        _opener.reset(before)
