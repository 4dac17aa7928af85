"""Reasons to doubt that a new baseline is of a healthy motor."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...embedding.features import Schema
from ...registry.faults.similarity import mean_of_known
from .baseline import Baseline
from .distance import size, unexplained, widened
from .fitting import OTHER_SPEED
from .samples import Sample, is_featureless

BEARING_TONE_DB = 9.0
RISE_DB, RISE_STEPS = 3.0, 4
BEARING_ORDERS = 1.5, 9.0


def find_concerns(
    baseline: Baseline, samples: Sequence[Sample], before: Baseline | None, schema: Schema
) -> list[str]:
    found = (
        _bearing_tones(baseline, schema),
        _rising(samples, schema),
        before and _worse(baseline, before, schema),
        _flat(baseline, schema),
    )
    return [concern for concern in found if concern]


def _bearing_tones(baseline: Baseline, schema: Schema) -> str | None:
    # A bearing's tone keeps its order at every speed, which a drive's or the supply's does not.
    envelopes = np.nan_to_num(widened(baseline.prototypes, schema, drop=0)[:, schema.envelope])
    peaks = np.nan_to_num(baseline.prototypes[:, schema.envelope]).mean(0)
    heard = (np.median(envelopes, 0) > BEARING_TONE_DB) & (peaks >= np.roll(peaks, 1))
    orders, (low, high) = schema.envelope_orders, BEARING_ORDERS
    possible = (schema.between_orders == 1) & (orders > low) & (orders < high)
    tones = peaks * (heard & (peaks >= np.roll(peaks, -1)) & possible)
    if not tones.any():
        return None
    return f"impacts at {orders[tones.argmax()]:.1f}x shaft speed, as from a worn bearing"


def _rising(samples: Sequence[Sample], schema: Schema) -> str | None:
    """A steady climb at one speed. A change of load is a step, and does not count."""
    speeds = np.array([s.reported_hz if s.reported_hz > 0 else s.heard_hz for s in samples])
    same = np.abs(np.log(speeds[:, None] / speeds)) < OTHER_SPEED
    rows = np.flatnonzero(same[same.sum(1).argmax()])
    if len(rows) < 5 * RISE_STEPS:
        return None
    bands = np.array([samples[row].features[schema.bands] for row in rows], np.float32)[
        :, schema.band_hz > 1000
    ]
    stages = [mean_of_known(stage, 0) for stage in np.array_split(bands, RISE_STEPS)]
    total = stages[-1] - stages[0]
    steady = np.all([after - before > total / 8 for before, after in pairwise(stages)], 0)
    rises = total[steady & (total > RISE_DB)]
    return (
        f"vibration rose by {rises.max():.0f} dB while it was learned" if len(rises) > 2 else None
    )


def _worse(baseline: Baseline, before: Baseline, schema: Schema) -> str | None:
    same = ~(np.abs(np.log(baseline.shaft_hz[:, None] / before.shaft_hz)) > OTHER_SPEED)
    rises = (baseline.prototypes[:, None] - widened(before.prototypes, schema)) / before.spread
    scores = size(unexplained(rises, before.directions, before.leeway), np.isfinite(rises).sum(-1))
    closest = np.where(same, scores, np.inf).min(1)[same.any(1)]
    if len(closest) and closest.min() > before.threshold:
        return "rougher than the baseline that it replaces"
    return None


def _flat(baseline: Baseline, schema: Schema) -> str | None:
    if all(is_featureless(features, schema) for features in baseline.prototypes):
        return "the signal is plain noise: was the motor running?"
    return None
