"""A small simulated plant, and the story of one fault in it."""

import time
from collections.abc import Callable

from ..monitor import AlertEvent, Policy, Results
from ..registry.decisions.records import Repair
from ..signals import Duty, JudderError, SimulatedMotor
from .server import Console

POLICY = Policy(learn_windows=90, settle_seconds=0)
HISTORY, HISTORY_STEP = 120, 60  # readings, and the seconds between them, before the story begins
AREAS = {"Pump house": ("pump", 4), "Kiln": ("fan", 3), "Packing": ("conveyor", 3)}
FIRST, SECOND, FAULT = "pump-3", "fan-2", "bearing outer race"
PATIENCE = 30


class Demo:
    """Tells the story through a running console, a line at a time."""

    def __init__(self, console: Console, say: Callable[[str], None], pace: float) -> None:
        """`pace` is the real time that a second of signal takes."""
        self._console, self._say, self._pace = console, say, pace
        self._registry = console.context.queries.registry
        self._areas = {
            f"{kind}-{n + 1}": area for area, (kind, count) in AREAS.items() for n in range(count)
        }
        start = time.time() - HISTORY * HISTORY_STEP
        self._motors = [SimulatedMotor(name, start=start) for name in self._areas]
        self._duties = {"conveyor-3": Duty(speed=0.8)}

    def tell(self, unattended: bool) -> None:
        say, url = self._say, self._console.url
        say(f"The console is at {url}")
        say(f"1. {len(self._motors)} simulated motors, no two alike, learn what is normal.")
        alike = {
            "machine_class": "medium-rigid",
            "machine_type": "15 kW",
            "bearing": "6205",
            "poles": 4,
        }
        settings = {motor: alike | {"area": area} for motor, area in self._areas.items()}
        settings[FIRST] |= {"criticality": "high"}
        self._registry.configure(settings, "demo")
        for _ in range(HISTORY):
            self._second()
            for motor in self._motors:
                motor.wait(HISTORY_STEP - 1)

        say(f"2. A bearing begins to fail on {FIRST}: a fault that nobody has taught.")
        alert = self._break(FIRST).alert
        if not alert.diagnoses:
            raise JudderError(f"the fault on {FIRST} was not diagnosed")
        found = alert.diagnoses[0]
        say(f"3. One {alert.kind} alert, diagnosed with nothing taught: {found.evidence}.")
        say(f"   Its urgency is {alert.urgency!r}. {found.action}")
        if unattended:
            self._run(8)
            self._registry.label(alert.id, "fault", FAULT, "demo")
        else:
            say(f"   Give it a name at {url}/alerts/{alert.id}")
        while not ((done := alert.resolution(self._registry.log.follow())) and done.fault):
            if done:
                say("   That outcome teaches no fault. Undo it, and give the alert a name.")
                while alert.resolution(self._registry.log.follow()):
                    self._run(1)
            self._run(1)
        name = self._registry.log.knowledge.name_of(done.fault)
        say(f"4. It is labelled {name!r}. Nothing is retrained.")

        event = self._break(SECOND)
        if event.label is None:
            raise JudderError(f"the fault on {SECOND} was not recognised")
        say(f"5. The same fault begins on {SECOND}, and the alert names it: {event.label!r}.")

    def keep_running(self) -> None:
        """A repair that is marked in the console is made, but the second motor's takes two."""
        self._say(
            f"6. Mark each as repaired. It will work on {FIRST}, and on {SECOND} not at first."
        )
        while True:
            self._run(1)
            for repair in self._registry.log.follow().table(Repair).values():
                alert = self._registry.alerts.get(repair.id)
                failed = alert.check is not None and alert.check.version != repair.version
                if repair.motor == FIRST or (repair.motor == SECOND and failed):
                    self._duties.pop(repair.motor, None)

    def _break(self, motor: str) -> AlertEvent:
        self._run(2)
        self._duties[motor] = Duty(condition="faulty_bearing")
        for _ in range(PATIENCE):
            for event in self._run(1):
                if event.interrupts and event.alert.motor == motor:
                    return event
        raise JudderError(f"the fault on {motor} raised no alert")

    def _run(self, seconds: int) -> list[AlertEvent]:
        events = []
        for _ in range(seconds):
            due = time.monotonic() + self._pace
            events += self._second().events
            time.sleep(max(due - time.monotonic(), 0))
        return events

    def _second(self) -> Results:
        blocks = [motor.block(self._duties.get(motor.name)) for motor in self._motors]
        return self._console.context.intake(blocks).result() or Results()
