"""Fitting a baseline: find the operating points, measure the spread, calibrate the gate."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform

from ...embedding.features import Schema
from ...registry.faults.similarity import mean_of_known
from ...signals import Array
from .assessment import RANK, UNSETTLED_MARGIN
from .baseline import Baseline
from .distance import size, unexplained, widened
from .samples import Sample
from .speed import CLEAR_COMB_DB, STALE_SUPPORT, STANDSTILL_HZ, STILL_THERE

MAX_LEARNED_POINTS = 16
OTHER_POINT = 1.25  # times the distance between neighbouring windows
OTHER_SPEED = 0.04
CONSISTENT, EVER_AGREES = 0.6, 0.04

# Minutes at an operating point show little of how it varies, and half a day far more.
UNSEEN_SECONDS, UNSEEN_DB = (600, 43_200), (1.0, 0.35)
UNSEEN_ENVELOPE_DB = 1.3
AMBIENT_DB, AMBIENT_HZ = 1.5, (400, 1000)  # low frequencies carry from the rest of the plant
GAIN_DB = 2.0  # load and temperature move the whole spectrum
PRIOR_WINDOWS = 2
MARGIN, MIN_THRESHOLD = 1.3, 1.1


def fit_baseline(samples: Sequence[Sample], schema: Schema, settled: bool = True) -> Baseline:
    samples, by_rpm = _with_true_speeds(samples)
    features = np.array([sample.features for sample in samples], np.float32)
    reported, heard, strength, support, levels, clocks, seconds = np.array(
        [
            (s.reported_hz, s.heard_hz, s.strength, s.support, s.level, s.clock, s.seconds)
            for s in samples
        ]
    ).T
    if not by_rpm:
        features[:, schema.by_speed] = np.nan
    log_speeds = np.log(reported) if by_rpm else np.zeros(len(samples))
    groups = _operating_points(features[:, schema.bands], log_speeds)
    prototypes = np.array([mean_of_known(features[rows], 0) for rows in groups])
    speeds = reported if by_rpm else heard
    shaft_hz = np.array([np.sort(speeds[rows])[len(rows) // 2] for rows in groups], np.float32)

    rows = np.concatenate(groups)
    point = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    if by_rpm:
        agreeing = (support >= STILL_THERE * strength)[strength > CLEAR_COMB_DB]
        tonal = agreeing.sum() >= max(CONSISTENT * len(agreeing), len(samples) / 4)
    else:
        tonal = (np.abs(np.log(heard[rows] / shaft_hz[point])) < OTHER_SPEED).mean() >= CONSISTENT
    if not (by_rpm or tonal):
        shaft_hz[:] = np.nan

    # Each window against the mean of the others, as a new window will be.
    company = np.bincount(point)[point]
    residuals = (features[rows] - prototypes[point]) * (company / np.maximum(company - 1, 1))[
        :, None
    ]
    headroom = (widened(prototypes, schema) - prototypes)[point]
    order = np.argsort(rows)[company[np.argsort(rows)] > 1]
    residuals, headroom = residuals[order], headroom[order]
    window_seconds = float(np.median(seconds))
    spans = np.array([np.ptp(clocks[group]) for group in groups])
    span = float(np.quantile(spans[point], 0.2))
    metric = _Metric(schema, prototypes, shaft_hz, window_seconds, span)
    halves = slice(0, None, 2), slice(1, None, 2)
    held_out = np.concatenate(
        [metric.scores(residuals[a], residuals[b] - headroom[b]) for a, b in (halves, halves[::-1])]
    )
    typical, high = np.quantile(held_out, [0.5, 0.9]) if len(held_out) else (0.8, 1.2)
    threshold = max(MIN_THRESHOLD, MARGIN * high) * (1 if settled else UNSETTLED_MARGIN)
    spread, directions, leeway = metric.fit(residuals)
    return Baseline(
        prototypes=prototypes,
        shaft_hz=shaft_hz,
        levels=np.array([np.median(levels[rows]) for rows in groups], np.float32),
        spread=spread,
        directions=directions,
        leeway=leeway,
        threshold=float(threshold),
        typical=float(typical / threshold),
        by_rpm=by_rpm,
        comb=float(np.median(support if by_rpm else strength)) if tonal else 0.0,
        window_seconds=window_seconds,
        settled=settled,
    )


def _with_true_speeds(samples: Sequence[Sample]) -> tuple[list[Sample], bool]:
    """Go by rpm if most windows report it, and then only by the windows whose rpm is right."""
    reporting = [sample for sample in samples if sample.reported_hz > STANDSTILL_HZ]
    if 2 * len(reporting) <= len(samples):
        return list(samples), False
    clear = [sample for sample in reporting if sample.strength > CLEAR_COMB_DB]
    agreeing = sum(sample.support >= STILL_THERE * sample.strength for sample in clear)
    if agreeing <= EVER_AGREES * len(clear):  # then it is the comb that misleads
        return reporting, True
    return [
        s
        for s in reporting
        if s.strength <= CLEAR_COMB_DB or s.support >= STALE_SUPPORT * s.strength
    ], True


def _operating_points(bands: Array, log_speeds: Array) -> list[Array]:
    """The rows of each operating point. Lone windows are transients, and are left out."""
    if len(bands) < 3:
        return list(np.arange(len(bands))[:, None])
    bands = bands[:, np.isfinite(bands).all(0)]
    neighbour = (squareform(pdist(bands)) + np.diag(np.full(len(bands), np.inf))).argmin(1)
    noise = ((bands - bands[neighbour]) ** 2).mean(0) + 0.5
    places = np.column_stack([bands / np.sqrt(noise * len(noise)), log_speeds / OTHER_SPEED])
    labels = fcluster(linkage(places, "average"), OTHER_POINT, "distance")
    company = np.bincount(labels)[labels] > 1
    rows = np.flatnonzero(company | (company.mean() < 2 / 3))
    labels = labels[rows]
    if len(np.unique(labels)) > MAX_LEARNED_POINTS:
        labels = fcluster(linkage(places[rows], "average"), MAX_LEARNED_POINTS, "maxclust")
    return [rows[labels == label] for label in np.unique(labels)]


class _Metric:
    """What is known of a motor's variation before its residuals are counted in."""

    def __init__(
        self, schema: Schema, prototypes: Array, shaft_hz: Array, seconds: float, span: float
    ) -> None:
        unseen = np.interp(np.log(span + 1), np.log(UNSEEN_SECONDS), UNSEEN_DB)
        self._floor = np.full(schema.size, unseen**2)
        self._floor[schema.bands] += (
            np.interp(np.log(schema.band_hz), np.log(AMBIENT_HZ), (AMBIENT_DB, 0)) ** 2
        )
        self._floor[schema.orders] += AMBIENT_DB**2
        self._floor[schema.envelope] = UNSEEN_ENVELOPE_DB**2
        # The variance of noise in dB, from how many independent bins each feature averages.
        self._prior = np.ones(schema.size)
        self._prior[schema.bands] = 19 / np.maximum(0.8 * np.diff(schema.band_edges) * seconds, 1)
        self._prior[schema.orders] = 9
        together = ~(np.abs(np.log(shaft_hz[:, None] / shaft_hz)) > OTHER_SPEED)
        loads = prototypes - np.array([mean_of_known(prototypes[same], 0) for same in together])
        gain = np.zeros(schema.size)
        gain[schema.levels] = GAIN_DB * np.isfinite(prototypes[:, schema.levels]).any(0)
        self._movements = np.vstack([np.nan_to_num(loads) / np.sqrt(len(loads)), gain])

    def fit(self, residuals: Array) -> tuple[Array, Array, Array]:
        counts = np.isfinite(residuals).sum(0)
        residuals = np.nan_to_num(residuals)
        variance = ((residuals**2).sum(0) + PRIOR_WINDOWS * self._prior) / (counts + PRIOR_WINDOWS)
        spread = np.sqrt(variance + self._floor)
        moves = [
            residuals / np.sqrt(len(residuals) + PRIOR_WINDOWS),
            self._movements,
            np.zeros((1, len(spread))),
        ]
        scaled = np.vstack(moves) / spread
        values, vectors = eigh(
            scaled @ scaled.T, subset_by_index=(len(scaled) - RANK, len(scaled) - 1)
        )
        sizes = np.sqrt(values.clip(1e-6))
        directions = vectors.T @ scaled / sizes[:, None]
        return (
            spread.astype(np.float32),
            directions.astype(np.float32),
            (2 * sizes).astype(np.float32),
        )

    def scores(self, fitted_on: Array, rises: Array) -> Array:
        spread, directions, leeway = self.fit(fitted_on)
        return size(unexplained(rises / spread, directions, leeway), np.isfinite(rises).sum(1))
