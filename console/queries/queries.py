"""The questions that people ask of a running system."""

import time
from fnmatch import fnmatchcase

from ...monitor.state.summary import Summary, read_summaries
from ...registry import MotorSettings, Registry
from ...registry.errors import NotFound
from ...registry.faults.candidates import group_alerts
from .fleet import Fleet
from .views import AlertView, CandidateView, ChangeView, FaultView, MotorView, Page

INBOX_PAGE = 200  # alerts are grouped within a page


class Queries:
    """The API, the pages and the command line all ask these, and so always agree.

    >>> from judder.monitor import Monitor
    >>> from judder.signals import SimulatedMotor
    >>> monitor = Monitor()
    >>> _ = monitor.process([SimulatedMotor("pump-7").block()], now=time.time())
    >>> [(motor.id, motor.status) for motor in Queries(monitor.registry).motors("pump").items]
    [('pump-7', 'learning')]
    """

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.fleet = Fleet(registry)

    def motors(
        self,
        query: str = "",
        status: str = "",
        unprotected: bool = False,
        offset: int = 0,
        limit: int = 50,
    ) -> Page[MotorView]:
        knowledge, now = self.registry.log.follow(), time.time()
        found = self.fleet.search(query, status, unprotected)
        views = [MotorView.of(s.summary, knowledge, now) for s in found[offset : offset + limit]]
        return Page(views, len(found), offset, limit)

    def motor(self, motor: str) -> MotorView:
        knowledge = self.registry.log.follow()
        summaries = read_summaries(self.registry.store, [motor])
        if not summaries and motor not in knowledge.table(MotorSettings):
            raise NotFound(f"there is no motor {motor!r}")
        return MotorView.of(summaries[0] if summaries else Summary(motor), knowledge, time.time())

    def motor_ids(self, pattern: str) -> list[str]:
        """The motor with that very id, or else those that match it as a shell's pattern."""
        every = sorted(row.summary.motor for row in self.fleet.rows())
        found = [pattern] if pattern in every else [m for m in every if fnmatchcase(m, pattern)]
        if not found:
            raise NotFound(f"there is no motor {pattern!r}")
        return found

    def alerts(
        self, motor: str = "", inbox: bool = False, offset: int = 0, limit: int = 50
    ) -> Page[AlertView]:
        knowledge, book = self.registry.log.follow(), self.registry.alerts
        views = [AlertView.of(alert, knowledge) for alert in book.page(offset, limit, motor, inbox)]
        return Page(views, book.count(motor, inbox), offset, limit)

    def alert(self, alert_id: str) -> AlertView:
        return AlertView.of(self.registry.alerts.get(alert_id), self.registry.log.follow())

    def candidates(self, offset: int = 0, limit: int = INBOX_PAGE) -> Page[CandidateView]:
        """The inbox, in groups. `offset`, `limit` and the total count alerts."""
        knowledge, book = self.registry.log.follow(), self.registry.alerts
        alerts = [a for a in book.page(offset, limit, inbox=True) if not a.resolution(knowledge)]
        novel = book.appearances([a for a in alerts if a.kind_now(knowledge) == "novel"])
        groups = group_alerts(alerts, novel, knowledge.setup) if knowledge.setup else []
        views = [
            CandidateView([AlertView.of(alert, knowledge) for alert in group]) for group in groups
        ]
        return Page(views, book.count(inbox=True), offset, limit)

    def faults(self, offset: int = 0, limit: int = 50) -> Page[FaultView]:
        knowledge = self.registry.log.follow()
        faults = sorted(knowledge.faults, key=lambda fault: fault.name.casefold())
        return Page(
            FaultView.several(faults[offset : offset + limit], knowledge),
            len(faults),
            offset,
            limit,
        )

    def history(self, offset: int = 0, limit: int = 50) -> Page[ChangeView]:
        entries = self.registry.log.history(offset, limit)
        undone = self.registry.log.undone(entries)
        return Page(
            [ChangeView.of(entry, entry.version in undone) for entry in entries],
            self.registry.log.knowledge.version,
            offset,
            limit,
        )
