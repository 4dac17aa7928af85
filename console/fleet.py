"""Every motor's summary, held in memory in order of concern, so that lists need no queries."""

import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from ..monitor.summary import WORST_FIRST, Status, Summary, read_summaries
from ..registry import MotorSettings, Registry
from ..signals import JudderError

QUICK_SECONDS = 0.02  # a fleet that is read this quickly is read for each request
FRESH_SECONDS, STALE_SECONDS = 1.0, 120.0
_RANKS = {status: rank for rank, status in enumerate(WORST_FIRST)}


@dataclass(slots=True)
class Standing:
    order: tuple[bool, int, float, str]
    summary: Summary
    status: Status
    settings: MotorSettings
    drift: float
    text: str  # what a search looks in


class Fleet:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._standings: list[Standing] = []
        self._read_at, self._cost = -STALE_SECONDS, 0.0
        self._reading = threading.Lock()

    def standings(self) -> list[Standing]:
        """Worst first, retired last. A large fleet is read in the background, a moment behind."""
        age = time.monotonic() - self._read_at
        if self._cost < QUICK_SECONDS or age > STALE_SECONDS:
            self._read()
        elif age > max(FRESH_SECONDS, 10 * self._cost) and not self._reading.locked():
            threading.Thread(target=self._read_quietly, daemon=True).start()
        return self._standings

    def counts(self) -> Counter[Status]:
        return Counter(s.status for s in self.standings() if not s.settings.retired)

    def search(
        self, query: str = "", status: str = "", unprotected: bool = False
    ) -> list[Standing]:
        found = self.standings()
        for word in query.casefold().split():
            found = [standing for standing in found if word in standing.text]
        if status:
            found = [s for s in found if s.status == status and not s.settings.retired]
        if unprotected:
            found = [
                s for s in found if not (s.summary.is_protected(s.settings) or s.settings.retired)
            ]
        return found

    def _read_quietly(self) -> None:
        with suppress(JudderError):  # requests report it, since each of them reads the log
            self._read()

    def _read(self) -> None:
        with self._reading:
            began, now = time.monotonic(), time.time()
            knowledge = self._registry.log.follow()
            summaries = [s.as_labelled(knowledge) for s in read_summaries(self._registry.store)]
            unheard = knowledge.table(MotorSettings).keys() - {
                summary.motor for summary in summaries
            }
            standings = []
            for summary in summaries + [Summary(motor, None, None, []) for motor in unheard]:
                settings, status = knowledge.settings(summary.motor), summary.status(now)
                score = drift = 0.0
                for sensor in summary.sensors:
                    score, drift = max(score, sensor.score or 0), max(drift, sensor.drift)
                # Rounded, so that healthy motors do not change places at every glance.
                order = (
                    settings.retired,
                    _RANKS[status],
                    -int(score) - int(4 * drift) / 100,
                    summary.motor,
                )
                fault = knowledge.name_of(summary.fault) or ""
                text = f"{summary.motor} {settings.name} {settings.area} {fault}".casefold()
                standings.append(Standing(order, summary, status, settings, drift, text))
            self._standings = sorted(standings, key=lambda standing: standing.order)
            self._read_at = time.monotonic()
            self._cost = self._read_at - began
