"""The gate: is this normal for this motor, at this speed? A whole batch is asked at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...embedding.features import Readings, Schema
from ...registry.decisions.records import Normal
from ...signals import Array
from .baseline import Baseline
from .distance import size, unexplained, widened
from .speed import STANDSTILL_HZ, shaft_speeds

RANK = 3
SAME_SPEED = 0.03
# A speed counts as learned within 1% of a learned one, and as wholly unseen from 5%.
LEARNED, UNSEEN = 0.01, 0.05
STOPPED_DB = 15.0
UNSETTLED_MARGIN = 2.0  # on the threshold of a first baseline, for loads that it has not seen
NEIGHBOUR_HZ, NEIGHBOUR_DB = 120, 8.0

# At an unseen speed, tones have moved and may have met a resonance.
SHAFT_TONES_UP_TO = 12
RESONANCE_DB = 10.0
DB_PER_LOG_SPEED = 40 / np.log(10)  # forces grow with the square of speed
UNSEEN_SPEED_DB, UNSEEN_SPEED_ENVELOPE_DB = 4.0, 0.5  # added to the spread


class Reference:
    """A baseline and the operating points that people have added, laid out for stacking."""

    __slots__ = ("numbers", "speeds", "table")

    def __init__(self, baseline: Baseline, normals: Sequence[Normal] = ()) -> None:
        self.speeds = np.array([*baseline.shaft_hz, *(n.shaft_hz for n in normals)], np.float32)
        rows = [baseline.spread, baseline.directions, baseline.prototypes]
        self.table = np.vstack(rows + [normal.features for normal in normals], dtype=np.float32)
        quietest = min([*baseline.levels, *(normal.level for normal in normals)])
        facts = [baseline.threshold, baseline.settled, baseline.by_rpm, baseline.comb]
        facts += [baseline.window_seconds, quietest, len(self.speeds)]
        self.numbers = np.array([*baseline.leeway, *facts], np.float32)


@dataclass
class Assessment:
    """One row for each channel that was asked about."""

    score: Array
    stopped: Array
    shaft_hz: Array
    extrapolation: Array  # 0 at a learned speed and window length, and 1 far from them
    healthy: Array
    deviation: Array
    spread: Array
    excess: Array  # each feature's part in the score
    decibels_a_unit: Array  # of `excess`


def assess(references: Sequence[Reference], readings: Readings, seconds: Array) -> Assessment:
    schema = readings.schema
    table = np.concatenate([reference.table for reference in references])
    numbers = np.array([reference.numbers for reference in references])
    leeway = numbers[:, :RANK]
    threshold, settled, by_rpm, comb, learned_seconds, quietest, points = numbers[:, RANK:].T
    learned = np.arange(points.max()) < points[:, None]
    learned_hz = np.full(learned.shape, np.nan, np.float32)
    learned_hz[learned] = np.concatenate([reference.speeds for reference in references])
    heights = points.astype(int) + 1 + RANK
    first = heights.cumsum() - heights
    spread, directions = table[first], table[first[:, None] + np.arange(1, 1 + RANK)]

    shaft_hz, by_report = shaft_speeds(readings, learned_hz, by_rpm > 0, comb)
    features = readings.features.copy()
    features[~by_report, schema.by_speed] = np.nan  # orders of a wrong speed mean nothing
    gaps = np.nan_to_num(np.log(shaft_hz[:, None] / learned_hz))
    gaps[~learned] = np.nan
    points_of = _Points(schema, table, first + 1 + RANK, features, spread)
    healthy, gap = points_of.nearest(slice(None), gaps)
    ceiling = widened(healthy, schema)

    extrapolation = ((np.abs(gap) - LEARNED) / (UNSEEN - LEARNED)).clip(0, 1)
    extrapolation[np.abs(np.log(seconds / learned_seconds)) > 0.4] = (
        1  # tones fill bands differently
    )
    allowed = spread
    if len(rows := np.flatnonzero(extrapolation)):
        doubt = extrapolation[rows, None]
        moved = _at_speed(ceiling[rows], gap[rows], schema)
        healthy[rows] += doubt * (points_of.between(rows, gaps[rows]) - healthy[rows])
        close = widened(healthy[rows], schema)
        far = _unseen_ceiling(np.maximum(healthy[rows], moved), shaft_hz[rows], schema)
        ceiling[rows] = close + np.minimum(2 * doubt, 1) * (far - close)  # tones move first
        unseen = np.full(schema.size, UNSEEN_SPEED_DB, np.float32)
        unseen[schema.envelope] = UNSEEN_SPEED_ENVELOPE_DB
        allowed = spread.copy()
        allowed[rows] = np.hypot(spread[rows], doubt * unseen)
    _allow_for_neighbours(ceiling, shaft_hz, schema)

    # An unseen speed's allowance covers much of an unseen load, and both in full would be deaf.
    threshold = threshold / (1 + (UNSETTLED_MARGIN - 1) / 2 * (1 - settled) * extrapolation**2)

    rises = (features - ceiling) / allowed
    excess = unexplained(rises, directions, leeway) / threshold[:, None]
    slower = np.where(by_report, np.minimum(np.nanmax(gaps, 1), 0), 0)
    margin = np.where(readings.shaft_hz <= STANDSTILL_HZ, STOPPED_DB / 2, STOPPED_DB)
    return Assessment(
        score=size(excess, np.isfinite(rises).sum(1)),
        stopped=readings.level < quietest + DB_PER_LOG_SPEED * slower - margin,
        shaft_hz=shaft_hz,
        extrapolation=extrapolation,
        healthy=healthy,
        deviation=features - healthy,
        spread=spread,
        excess=excess,
        decibels_a_unit=allowed * threshold[:, None],
    )


@dataclass
class _Points:
    """Every row's operating points."""

    schema: Schema
    table: Array
    first: Array
    features: Array
    spread: Array

    def nearest(self, rows: Array | slice, gaps: Array) -> tuple[Array, Array]:
        """Of the points at the speed with the smallest gap, the one most alike; and that gap."""
        signed = np.where(np.isnan(gaps), np.inf, gaps)
        gaps = np.abs(signed)
        gap, chosen = gaps.min(1), gaps.argmin(1)
        first = self.first[rows]
        rivals = (gaps <= gap[:, None] + SAME_SPEED) & (gaps < np.inf)
        contested = rivals.sum(1) > 1
        if contested.any():
            row, point = np.nonzero(rivals & contested[:, None])
            apart = (self.features[rows][row] - self.table[first[row] + point]) / self.spread[rows][
                row
            ]
            distances = np.full(gaps.shape, np.inf)
            distances[row, point] = np.fmax(apart * apart, 0).sum(1)
            chosen = np.where(contested, distances.argmin(1), chosen)
        return self.table[first + chosen], signed[np.arange(len(gaps)), chosen]

    def between(self, rows: Array, gaps: Array) -> Array:
        """Health at a speed that was never seen, from the speeds on either side of it."""
        slower, below = self.nearest(rows, np.where(gaps >= 0, gaps, np.nan))
        faster, above = self.nearest(rows, np.where(gaps < 0, -gaps, np.nan))
        beyond = np.isinf(above)
        slower[beyond, self.schema.levels] += DB_PER_LOG_SPEED * np.minimum(
            below[beyond, None], np.log(2)
        )
        share = np.where(np.isinf(below), 1, np.minimum(below, 9) / (below + above))
        return slower + share[:, None] * (faster - slower)


def _allow_for_neighbours(ceiling: Array, shaft_hz: Array, schema: Schema) -> None:
    """Slow vibration comes through the floor, so a slow tone must rival the motor's own."""
    slow = ceiling[:, : np.searchsorted(schema.band_hz, NEIGHBOUR_HZ)]
    faint = np.fmax.reduce(slow, 1, keepdims=True, initial=np.nan) - NEIGHBOUR_DB
    np.maximum(slow, faint, out=slow)
    # An order is a sum over about 4 Hz, where a band is a mean.
    orders = np.where(shaft_hz[:, None] * schema.shaft_orders < NEIGHBOUR_HZ, faint + 6, -np.inf)
    np.maximum(ceiling[:, schema.orders], orders, out=ceiling[:, schema.orders])


def _at_speed(healthy: Array, gap: Array, schema: Schema) -> Array:
    """The bands as they would be if every tone followed the shaft. -inf for all else."""
    ratio = np.exp(gap)[:, None]
    source = np.searchsorted(schema.band_edges[1:-1], schema.band_hz / ratio)
    moved = np.full_like(healthy, -np.inf)
    moved[:, schema.bands] = np.fmax(np.take_along_axis(healthy, source, 1), -np.inf)
    return moved


def _unseen_ceiling(healthy: Array, shaft_hz: Array, schema: Schema) -> Array:
    ceiling = widened(widened(healthy, schema, drop=0), schema, drop=0)
    tonal = SHAFT_TONES_UP_TO * np.nan_to_num(shaft_hz, nan=25)[:, None] > schema.band_hz
    loudest = np.fmax.reduce(
        np.where(tonal, healthy[:, schema.bands], -np.inf), 1, keepdims=True, initial=np.nan
    )
    ceiling[:, schema.bands] = np.maximum(
        ceiling[:, schema.bands], np.where(tonal, loudest, -np.inf)
    )
    ceiling[:, schema.orders] += RESONANCE_DB
    return ceiling
