"""ISO 20816-3 zones, from velocity RMS over 10 to 1000 Hz."""

from bisect import bisect_right

from ..signals.units import TO_SI, VELOCITY_UNITS

ZONES = "ABCD"
ALARM_ZONE = ZONES.index("C")

# Where zones B, C and D begin, in mm/s. Medium is 15 to 300 kW.
LIMITS = {
    "medium-rigid": (1.4, 2.8, 4.5),
    "medium-flexible": (2.3, 4.5, 7.1),
    "large-rigid": (2.3, 4.5, 7.1),
    "large-flexible": (3.5, 7.1, 11.0),
}


def velocity(rms: float, integrated_rms: float, declared: str, assumed: str) -> float | None:
    """In mm/s. The front end has made m/s² of a block that declared its unit, and of no other."""
    if declared:
        return 1000 * integrated_rms
    if not assumed:
        return None
    return 1000 * TO_SI[assumed] * (rms if assumed in VELOCITY_UNITS else integrated_rms)


def zone(mm_per_s: float, machine_class: str) -> int:
    return bisect_right(LIMITS[machine_class], mm_per_s)
