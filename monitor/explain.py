"""What moved, in an engineer's terms."""

import numpy as np

from ..embedding.layout import BAND_EDGES, BANDS, ENVELOPE, ENVELOPE_ORDERS, ORDERS, SHAFT_ORDERS
from ..registry.alerts import Finding
from ..signals import Array

NOTABLE, NOTABLE_SHARE = 1.2, 0.2
MOST_OF_A_KIND = 2


def explain(deviation: Array, excess: Array) -> list[Finding]:
    """The largest rises of each kind, among the features that moved the score."""
    notable = excess >= min(max(NOTABLE, NOTABLE_SHARE * excess.max()), excess.max())
    rise = np.where(notable & (deviation > 0), deviation, 0)
    bands = [
        Finding("band", round(BAND_EDGES[low]), round(BAND_EDGES[high]), decibels)
        for low, high, decibels in _peaks(rise[BANDS])
    ]
    orders = [
        Finding(
            "order",
            float(SHAFT_ORDERS[i]),
            float(SHAFT_ORDERS[i]),
            round(float(rise[ORDERS][i]), 1),
        )
        for i in np.argsort(-rise[ORDERS])[:MOST_OF_A_KIND]
        if rise[ORDERS][i]
    ]
    impacts = []
    for low, high, decibels in _peaks(rise[ENVELOPE]):
        order = round(
            float(np.average(ENVELOPE_ORDERS[low:high], weights=rise[ENVELOPE][low:high])), 2
        )
        impacts.append(Finding("envelope", order, order, decibels))
    return impacts + sorted(orders + bands, key=lambda finding: -finding.decibels)


def _peaks(rise: Array) -> list[tuple[int, int, float]]:
    """The highest humps: where each begins and ends, and its height."""
    rise = rise.copy()
    found: list[tuple[int, int, float]] = []
    while rise.any() and len(found) < MOST_OF_A_KIND:
        peak = int(rise.argmax())
        low, high = _around(rise > rise[peak] * 0.7, peak)
        found.append((low, high, round(float(rise[peak]), 1)))
        rise[slice(*_around(rise > 0, peak))] = 0
    return found


def _around(mask: Array, place: int) -> tuple[int, int]:
    gaps = np.flatnonzero(~np.pad(mask, 1)) - 1
    return int(gaps[gaps < place][-1]) + 1, int(gaps[gaps > place][0])
