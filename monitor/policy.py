"""The monitor's settings."""

from dataclasses import dataclass
from typing import get_args

from ..registry.decisions.records import MotorSettings, Sensitivity
from .tuning import TUNING


@dataclass(frozen=True)
class Policy:
    """What a plant may choose. The gate's thresholds come from each motor's own signal.

    >>> from judder.monitor import Monitor
    >>> from judder.signals import SimulatedMotor
    >>> monitor = Monitor(policy=Policy(window=0.5, learn_windows=10))
    >>> verdicts = monitor.process(list(SimulatedMotor("pump").blocks(6))).verdicts
    >>> [verdict.state for verdict in verdicts[9:]]
    ['learning', 'normal', 'normal']
    """

    window: float = 1.0  # seconds of signal to a verdict
    learn_windows: int = 120  # running windows before the first verdict
    settle_seconds: float = 86_400  # running time that the final baseline covers
    max_motors: int = 200_000  # so that a counter in a motor's name cannot fill the store
    sensitivity: Sensitivity = "normal"  # for motors that have none of their own

    def gate_width(self, motor: MotorSettings) -> float:
        steps = 1 - get_args(Sensitivity).index(motor.sensitivity or self.sensitivity)
        return TUNING.sensitivity_step**steps
