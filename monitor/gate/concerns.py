"""Reasons to doubt that a new baseline is of a healthy motor."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...embedding.features import Schema
from ...signals import Array
from ...signals.arrays import mean_of_known
from ..tuning import TUNING
from .baseline import Baseline
from .checks import is_featureless
from .expectation import widened
from .samples import Sample
from .scoring import size, unexplained
from .speed import same_speed

BEARING_ORDERS = 1.5, 9.0  # between which rolling bearings have their tones


def find_concerns(
    baseline: Baseline, samples: Sequence[Sample], before: Baseline | None, schema: Schema
) -> list[str]:
    found = (
        "it showed damage while it was learned"
        if baseline.worn
        else _bearing_tones(baseline, schema),
        (rise := climb(samples, schema)[0])
        and f"vibration rose by {rise:.0f} dB while it was learned",
        "rougher than the baseline that it replaces"
        if before and is_worse(baseline, before, schema)
        else None,
        _flat(baseline, schema),
    )
    return [concern for concern in found if concern]


def _bearing_tones(baseline: Baseline, schema: Schema) -> str | None:
    # A bearing's tone keeps its order at every speed, which a drive's or the supply's does not.
    envelopes = np.nan_to_num(widened(baseline.prototypes, schema, drop=0)[:, schema.envelope])
    peaks = np.nan_to_num(baseline.prototypes[:, schema.envelope]).mean(0)
    heard = (np.median(envelopes, 0) > TUNING.clear_comb_db) & (peaks >= np.roll(peaks, 1))
    orders, (low, high) = schema.envelope_orders, BEARING_ORDERS
    possible = (schema.between_orders == 1) & (orders > low) & (orders < high)
    tones = peaks * (heard & (peaks >= np.roll(peaks, -1)) & possible)
    if not tones.any():
        return None
    return f"impacts at {orders[tones.argmax()]:.1f}x shaft speed, as from a worn bearing"


def climb(samples: Sequence[Sample], schema: Schema) -> tuple[float, Array]:
    """A steady rise at the usual speed: how far, and the rows after its first quarter.

    A change of load is a step, and does not count.
    """
    speeds = np.array([s.reported_hz if s.reported_hz > 0 else s.heard_hz for s in samples])
    same = same_speed(speeds[:, None], speeds)
    quarters = np.array_split(np.flatnonzero(same[same.sum(1).argmax()]), 4)
    if len(quarters[-1]) > TUNING.evidence:
        bands = np.array([sample.features[schema.bands] for sample in samples], np.float32)
        stages = [
            mean_of_known(bands[rows][:, schema.band_hz > TUNING.ambient_hz], 0)
            for rows in quarters
        ]
        total = stages[-1] - stages[0]
        steady = np.all([after - before > total / 8 for before, after in pairwise(stages)], 0)
        if len(rises := total[steady & (total > TUNING.lasting_db)]) > 2:  # more than one tone
            return float(rises.max()), np.concatenate(quarters[1:])
    return 0.0, np.empty(0, int)


def is_worse(baseline: Baseline, before: Baseline, schema: Schema) -> bool:
    same = same_speed(baseline.shaft_hz[:, None], before.shaft_hz)
    rises = (baseline.prototypes[:, None] - widened(before.prototypes, schema)) / before.spread
    scores = size(unexplained(rises, before.directions, before.leeway), np.isfinite(rises).sum(-1))
    closest = np.where(same, scores, np.inf).min(1)[same.any(1)]
    return bool(len(closest) and closest.min() > before.threshold)


def _flat(baseline: Baseline, schema: Schema) -> str | None:
    if all(is_featureless(features, schema) for features in baseline.prototypes):
        return "the signal is plain noise: was the motor running?"
    return None
