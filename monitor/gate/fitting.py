"""Fitting a baseline: find the operating points, measure the spread, calibrate the gate."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import eigh
from scipy.ndimage import maximum_filter, median_filter
from scipy.spatial.distance import pdist, squareform

from ...embedding.features import Schema
from ...signals import Array
from ...signals.arrays import mean_of_known
from ..tuning import TUNING
from .baseline import Baseline
from .expectation import noise_variance, widened
from .samples import Sample
from .scoring import size, unexplained
from .speed import STANDSTILL_HZ, same_speed


def fit_baseline(samples: Sequence[Sample], schema: Schema, settled: bool = True) -> Baseline:
    samples, by_rpm = _with_true_speeds(samples)
    features = np.array([sample.features for sample in samples], np.float32)
    if not by_rpm:
        features[:, schema.by_speed] = np.nan
    speeds = np.array([s.reported_hz if by_rpm else s.heard_hz for s in samples], np.float32)
    groups = _operating_points(features[:, schema.bands], np.log(speeds) * by_rpm)
    prototypes = np.array([mean_of_known(features[rows], 0) for rows in groups])
    shaft_hz = np.array([np.sort(speeds[rows])[len(rows) // 2] for rows in groups])
    rows = np.concatenate(groups)
    point = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    tonal = _is_borne_out(samples) if by_rpm else _mostly(same_speed(speeds[rows], shaft_hz[point]))
    if not (by_rpm or tonal):
        shaft_hz[:] = np.nan

    # Each window against the mean of the others, as a new window will be; in order of time.
    company = np.bincount(point)[point]
    residuals = features[rows] - prototypes[point]
    residuals *= (company / np.maximum(company - 1, 1))[:, None]
    order = np.argsort(rows)[company[np.argsort(rows)] > 1]
    residuals, spill = residuals[order], (widened(prototypes, schema) - prototypes)[point[order]]

    seconds = float(np.median([sample.seconds for sample in samples]))
    seen = min((samples[-1].clock - samples[0].clock) / TUNING.seen_seconds, 1)
    movement = seen * _movement(features[:, schema.levels]) if settled else np.inf
    moving = min(movement / TUNING.still_db, 1) ** 2
    gain_db = TUNING.gain_db / (1 + moving)  # headroom covers part of it
    metric = _Metric(schema, prototypes, shaft_hz, seconds, seen, gain_db)
    halves = slice(0, None, 2), slice(1, None, 2)
    held_out = np.concatenate(
        [metric.scores(residuals[a], residuals[b] - spill[b]) for a, b in (halves, halves[::-1])]
    )
    typical, high = np.quantile(held_out, [0.5, 0.9]) if len(held_out) else (1, 1)
    threshold = max(1, TUNING.margin * high)
    spread, directions, leeway = metric.fit(residuals)

    loads = [load for row in rows if (load := samples[row].load) is not None]

    def by_point(values: list[float]) -> Array:
        return np.array([np.median(np.take(values, rows)) for rows in groups], np.float32)

    return Baseline(
        prototypes=prototypes,
        shaft_hz=shaft_hz,
        levels=by_point([sample.level for sample in samples]),
        combs=by_point([tonal * (s.support if by_rpm else s.strength) for s in samples]),
        spread=spread,
        headroom=np.float32(moving) * _headroom(schema, prototypes),
        directions=directions,
        leeway=leeway,
        threshold=float(threshold),
        typical=float(typical / threshold),
        by_rpm=by_rpm,
        window_seconds=seconds,
        settled=settled,
        loads=(min(loads), max(loads)) if loads else None,
    )


def _with_true_speeds(samples: Sequence[Sample]) -> tuple[list[Sample], bool]:
    """Go by rpm if most windows state it, or else by ear; and only by the windows whose speed is
    right, since health at every other speed is worked out from theirs."""
    stating = [sample for sample in samples if sample.reported_hz > STANDSTILL_HZ]
    if 2 * len(stating) <= len(samples):
        return _plainly_heard(samples), False
    stated, heard = np.array([(sample.reported_hz, sample.heard_hz) for sample in stating]).T
    right = np.array([s.agrees or s.strength <= TUNING.clear_comb_db for s in stating])
    # An rpm is stale if most windows bear it out and this one does not, or if this one sounds like
    # a speed that others both state and sound like. Otherwise its harmonics mislead.
    alike = same_speed(stated[:, None], stated)
    usually_right = 2 * (alike & right).sum(1) > alike.sum(1)
    stale = usually_right | same_speed(heard[:, None], stated[same_speed(heard, stated)]).any(1)
    believed = right | ~stale
    # An rpm that was polled during a ramp is stale for all of the windows that repeat it.
    trusted = believed & (2 * (alike & believed).sum(1) > alike.sum(1))
    return list(compress(stating, trusted if trusted.any() else believed)), True


def _plainly_heard(samples: Sequence[Sample]) -> list[Sample]:
    """Without those of a start or a ramp, in which a neighbour may be what is heard."""
    usual = np.median([sample.strength for sample in samples])
    least = TUNING.comb_share * usual if usual > TUNING.clear_comb_db else 0
    return [sample for sample in samples if not sample.strength < least]


def _is_borne_out(samples: Sequence[Sample]) -> bool:
    """Whether the harmonics of the stated speed are the ones that stand out."""
    return _mostly(np.array([s.agrees and s.strength > TUNING.clear_comb_db for s in samples]))


def _mostly(holds: Array) -> bool:
    return bool(holds.mean() > 0.5)


def _operating_points(bands: Array, log_speeds: Array) -> list[Array]:
    """The rows of each operating point. Transients are left out: lone windows, and knocks, which
    are louder than any lasting point and too few to have raised an alert."""
    if len(bands) < 3:
        return list(np.arange(len(bands))[:, None])
    bands = bands[:, np.isfinite(bands).all(0)]
    neighbour = (squareform(pdist(bands)) + np.diag(np.full(len(bands), np.inf))).argmin(1)
    noise = ((bands - bands[neighbour]) ** 2).mean(0) + TUNING.unseen_db**2 / 2
    places = np.column_stack([bands / np.sqrt(noise * len(noise)), log_speeds / TUNING.same_speed])
    labels = fcluster(linkage(places, "average"), TUNING.other_point, "distance")
    company, loudness = np.bincount(labels)[labels], bands.sum(1)
    loudest = loudness[company >= TUNING.evidence].max(initial=-np.inf)
    usual = (company > 1) & (loudness <= loudest)
    rows = np.flatnonzero(usual | (usual.mean() < 2 / 3))
    labels = labels[rows]
    if len(np.unique(labels)) > TUNING.most_points:
        labels = fcluster(linkage(places[rows], "average"), TUNING.most_points, "maxclust")
    return [rows[labels == label] for label in np.unique(labels)]


def _movement(levels: Array) -> float:
    """A typical feature's, in dB, less its noise: what one window shares with the next."""
    moves = np.nan_to_num(levels - mean_of_known(levels, 0))[:, np.isfinite(levels).any(0)]
    shared = (moves[1:] * moves[:-1]).sum(0) / len(moves)
    return float(np.sqrt(max(np.median(shared), 0))) if len(shared) else 0.0


def _headroom(schema: Schema, prototypes: Array) -> Array:
    """A machine that moves within a day moves further in a year, and a still one does not.

    The slowest bands get none: their tones follow only the gain, and it would hide their faults.
    """
    headroom = np.zeros(schema.size, np.float32)
    if len(schema.band_hz) > 1:
        # A resonance that shifts lifts the bands that lie furthest under a neighbour.
        broad = median_filter(mean_of_known(prototypes[:, schema.bands], 0), 3)
        steepness = np.nan_to_num((maximum_filter(broad, 3) - broad) / TUNING.slip_db).clip(max=1)
        headroom[schema.bands] = (1 + steepness) * (schema.band_hz > TUNING.neighbour_hz)
    headroom[schema.orders] = 1
    return headroom * np.float32(TUNING.lasting_db)


class _Metric:
    """What is known of a motor's variation before its residuals are counted in."""

    def __init__(
        self,
        schema: Schema,
        prototypes: Array,
        shaft_hz: Array,
        seconds: float,
        seen: float,
        gain_db: float,
    ) -> None:
        unseen = np.interp(seen, (0, 1), (TUNING.unseen_db, TUNING.still_db))
        ambient = TUNING.ambient_db * np.log(TUNING.ambient_hz / schema.band_hz).clip(0, 1)
        self._floor = np.full(schema.size, unseen**2)
        self._floor[schema.bands] += ambient**2
        self._floor[schema.orders] += TUNING.ambient_db**2
        self._floor[schema.envelope] = TUNING.envelope_db**2
        self._prior = noise_variance(schema, seconds)
        together = same_speed(shaft_hz[:, None], shaft_hz)
        loads = prototypes - np.array([mean_of_known(prototypes[same], 0) for same in together])
        gain = np.zeros(schema.size)
        gain[schema.levels] = gain_db * np.isfinite(prototypes[:, schema.levels]).any(0)
        self._movements = np.vstack([np.nan_to_num(loads) / np.sqrt(len(loads)), gain, 0 * gain])

    def fit(self, residuals: Array) -> tuple[Array, Array, Array]:
        """Spread, directions and leeway. The prior counts as the two windows that a variance
        needs, and leeway is two standard deviations."""
        counts, residuals = np.isfinite(residuals).sum(0), np.nan_to_num(residuals)
        spread = np.sqrt(((residuals**2).sum(0) + 2 * self._prior) / (counts + 2) + self._floor)
        scaled = np.vstack([residuals / np.sqrt(len(residuals) + 2), self._movements]) / spread
        largest = len(scaled) - TUNING.directions, len(scaled) - 1
        values, vectors = eigh(scaled @ scaled.T, subset_by_index=largest)
        sizes = np.sqrt(values.clip(1e-6))
        directions = vectors.T @ scaled / sizes[:, None]
        return spread.astype("f4"), directions.astype("f4"), (2 * sizes).astype("f4")

    def scores(self, fitted_on: Array, rises: Array) -> Array:
        spread, directions, leeway = self.fit(fitted_on)
        return size(unexplained(rises / spread, directions, leeway), np.isfinite(rises).sum(1))
