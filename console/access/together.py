"""Handing a look-up to a thread costs ten times as much as making it."""

import asyncio
from collections.abc import Callable

from fastapi.concurrency import run_in_threadpool


class Together[T]:
    """Makes the calls of one turn of the event loop in one thread. If one raises, all do."""

    def __init__(self) -> None:
        self._calls: list[Callable[[], T]] = []
        self._answers: asyncio.Task[list[T]]

    async def run(self, call: Callable[[], T]) -> T:
        if not (place := len(self._calls)):
            self._answers = asyncio.create_task(self._run_all())
        self._calls.append(call)
        return (await asyncio.shield(self._answers))[place]

    async def _run_all(self) -> list[T]:
        calls, self._calls = self._calls, []
        return await run_in_threadpool(lambda: [call() for call in calls])
