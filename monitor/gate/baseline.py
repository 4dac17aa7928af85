"""What one channel of one sensor sounds like in health."""

import msgspec

from ...signals import Array


class Baseline(msgspec.Struct, gc=False):
    """Its operating points, and how far health strays from them."""

    # One entry for each operating point.
    prototypes: Array
    shaft_hz: Array  # NaN when speed is neither reported nor audible
    levels: Array
    # The motor's own metric: diagonal, plus a few directions in which health is known to move.
    spread: Array
    directions: Array
    leeway: Array  # how far along each
    threshold: float
    typical: float  # the score of an ordinary healthy window
    # How its speed is known.
    by_rpm: bool
    comb: float  # the strength of its shaft harmonics; 0 when they do not give the speed away
    window_seconds: float
    settled: bool = True  # False while a first, wider gate stands in
    concerns: list[str] = []
