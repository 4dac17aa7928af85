"""The life that all alerts share: opened, escalated, cleared, returned, resolved."""

from copy import copy
from typing import Any

from ..registry import Alert
from ..registry.alerts import Kind, Place
from ..registry.knowledge import Knowledge
from ..registry.store import Writes
from ..signals import Block
from ..signals.block import digest
from .motor import Motor
from .results import AlertEvent, EventName
from .state import Episode

EVIDENCE = 4.0  # windows' worth, to open an alert
CALM = 30.0  # and to clear one
FULL_WEIGHT_SECONDS = 0.5  # shorter windows, back to back, count for less
RETURNS_FOR = 86_400  # for so long, a cause that comes back is the same alert
UNDETERMINED_FOR = 600  # an operator can take about six alarms an hour


class Moment:
    """One window's turn at changing its motor's alerts."""

    __slots__ = ("events", "knowledge", "motor", "now", "step", "weight", "window", "writes")

    def __init__(
        self,
        motor: Motor,
        window: Block,
        step: float,
        now: float,
        knowledge: Knowledge,
        writes: Writes,
        events: list[AlertEvent],
    ) -> None:
        self.motor, self.window, self.step, self.now = motor, window, step, now
        self.knowledge, self.writes, self.events = knowledge, writes, events
        self.weight = 1.0 if step >= FULL_WEIGHT_SECONDS else step / FULL_WEIGHT_SECONDS

    def begin(self, kind: Kind, place: Place) -> Episode:
        """An episode whose alert is yet to be described and announced."""
        window = self.window
        cause = "condition" if kind in ("novel", "known") else kind
        alert = Alert(
            id=digest(f"{window.id}{cause}{place}"),
            motor=window.motor,
            kind=kind,
            places=[place],
            opened_at=window.start,
            updated_at=window.start,
            arrived_at=self.now,
        )
        return Episode(alert)

    def announce(self, episode: Episode, event: EventName, **changes: Any) -> None:
        """Change the alert, store it, and say so. Once it is resolved, nobody is told any more."""
        alert = episode.alert
        for name, value in changes.items():
            setattr(alert, name, value)
        if event in ("cleared", "returned", "escalated"):
            alert.cleared, episode.calm, episode.idle_seconds = event == "cleared", 0, 0
        alert.revision += event == "escalated"
        self.motor.changed = True
        if episode.outcome and event not in ("cleared", "resolved"):
            return
        alert.updated_at = self.window.start
        interrupts = event in ("opened", "escalated")
        alert.write(self.writes, to_inbox=interrupts and alert.resolution(self.knowledge) is None)
        # An interruption has one id, even if a replay reaches it at another window.
        occasion = alert.revision if interrupts else f"{self.window.id}{alert.places}{alert.kind}"
        names = [self.knowledge.name_of(fault) for fault in alert.suggestions]
        self.events.append(
            AlertEvent(
                id=digest(f"{alert.id}{event}{occasion}"),
                event=event,
                alert=copy(alert),
                verdict=self.window.id,
                label=self.knowledge.name_of(alert.fault),
                suggestions=[name for name in names if name],
            )
        )

    def follow(self, episode: Episode | None) -> Episode | None:
        """Take in what people have decided, and let time pass. None once the episode is over."""
        if episode is None:
            return None
        alert = episode.alert
        resolution = alert.resolution(self.knowledge)
        outcome = resolution.outcome if resolution else ""
        if outcome != episode.outcome:
            episode.outcome, episode.idle_seconds = outcome, 0
            if resolution and resolution.fault:
                episode.faults.append(resolution.fault)
            if outcome in ("repaired", "sensor_replaced"):
                alert.cleared = True
            self.announce(episode, "resolved" if outcome else "updated")
        if alert.fault and not self.knowledge.name_of(alert.fault):  # its teaching was undone
            self.announce(episode, "updated", kind="novel", fault=None)
        if (alert.cleared or outcome) and self.window.sensor == alert.places[0].sensor:
            episode.idle_seconds += self.step
        if outcome == "undetermined" and episode.idle_seconds > UNDETERMINED_FOR:
            return None
        return None if alert.cleared and episode.idle_seconds > RETURNS_FOR else episode

    def calm(self, episode: Episode | None, share: float = 1.0) -> None:
        if episode and not episode.alert.cleared:
            episode.calm += share * self.weight
            if episode.calm >= CALM:
                self.announce(episode, "cleared")

    def raise_plain(
        self, episode: Episode | None, kind: Kind, place: Place, level: int, detail: str
    ) -> Episode:
        """For a cause that has only a level: open, bring back or escalate its alert as needed."""
        worse = episode is not None and level > episode.level
        if episode is None or (episode.outcome and (worse or episode.alert.cleared)):
            episode = self.begin(kind, place)
            self.announce(episode, "opened", detail=detail)
        elif worse:
            self.announce(episode, "escalated", detail=detail, places=[place])
        elif episode.alert.cleared:
            self.announce(episode, "returned", detail=detail)
        episode.level, episode.calm = max(episode.level, level), 0
        return episode
