"""A figure from several runs."""

from collections.abc import Sequence
from statistics import median

RUNS = 3


def spread(runs: Sequence[float], form: str = ",.0f", unit: str = "") -> str:
    """The median, and the least and the most."""
    return f"{median(runs):{form}}{unit} ({min(runs):{form}} to {max(runs):{form}})"
