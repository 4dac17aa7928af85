"""What moved, in an engineer's terms."""

import numpy as np

from ...embedding.features import Schema
from ...registry.decisions.alerts import Finding
from ...signals import Array

NOTABLE, NOTABLE_SHARE = 1.2, 0.2
MOST_OF_A_KIND = 2


def explain(deviation: Array, excess: Array, scores: Array, schema: Schema) -> list[Finding]:
    """`scores` has one for each group, and the last is of a fall."""
    *rises, fall = scores
    findings = _rises(deviation, excess, schema) if max(rises) > min(fall, 1) else []
    if fall > min(max(rises), 1):
        change = round(float(np.nanmean(deviation[schema.bands])), 1)
        findings.append(Finding("quantity", 0, 0, change, "overall level"))
    return findings


def _rises(deviation: Array, excess: Array, schema: Schema) -> list[Finding]:
    """The largest of each kind, among the features that moved the score."""
    notable = excess >= min(max(NOTABLE, NOTABLE_SHARE * excess.max()), excess.max())
    rise = np.where(notable & (deviation > 0), deviation, 0)
    bands = [
        Finding("band", round(schema.band_edges[low]), round(schema.band_edges[high]), decibels)
        for low, high, decibels in _peaks(rise[schema.bands])
    ]
    orders = [
        Finding(
            "order",
            float(schema.shaft_orders[i]),
            float(schema.shaft_orders[i]),
            round(float(rise[schema.orders][i]), 1),
        )
        for i in np.argsort(-rise[schema.orders])[:MOST_OF_A_KIND]
        if rise[schema.orders][i]
    ]
    impacts = []
    for low, high, decibels in _peaks(rise[schema.envelope]):
        order = round(
            float(
                np.average(
                    schema.envelope_orders[low:high], weights=rise[schema.envelope][low:high]
                )
            ),
            2,
        )
        impacts.append(Finding("envelope", order, order, decibels))
    others = [
        Finding("quantity", 0, 0, round(decibels, 1), name)
        for name, decibels in zip(schema.quantities, rise[schema.others].tolist(), strict=True)
        if decibels
    ]
    return impacts + sorted(orders + bands + others, key=lambda finding: -finding.decibels)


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
