"""Splitting a batch so that no window is judged before those that it depends on are learned."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from .gate.reading import Reading
from .policy import Policy
from .state.motor import Motor, Window


def rounds(
    windows: Sequence[Window], readings: Sequence[Sequence[Reading]], policy: Policy
) -> Iterator[list[int]]:
    """Places in the batch. Each round must be recorded before the next is asked for.

    A motor's part in a round ends with a window that may change its baseline.
    """
    if all(health.settled for window in windows for health in window.sensor.healths):
        yield list(range(len(windows)))
        return
    queues: dict[Motor, deque[int]] = defaultdict(deque)
    for place, window in enumerate(windows):
        queues[window.motor].append(place)
    while queues:
        places = []
        for queue in queues.values():
            elapsed = 0.0
            while queue:
                places.append(place := queue.popleft())
                elapsed += windows[place].step or 0
                if queue and _may_learn(windows[place], readings[place], elapsed, policy):
                    break
        yield sorted(places)
        queues = {motor: queue for motor, queue in queues.items() if queue}


def _may_learn(window: Window, readings: Sequence[Reading], elapsed: float, policy: Policy) -> bool:
    channels = zip(readings, window.sensor.healths, window.sensor.state.channels, strict=False)
    return any(
        reading.may_be_sound and health.may_change_by(state.clock + elapsed, policy)
        for reading, health, state in channels
    )
