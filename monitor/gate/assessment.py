"""Is this normal for this motor, at this speed? A whole batch is asked at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...embedding.features import Readings, Schema
from ...signals import Array
from ...signals.arrays import mean_of_known
from ..tuning import TUNING
from .expectation import DB_PER_LOG_SPEED, as_if_sound, expect
from .reference import Reference, References
from .scoring import GROUPS, group_limits, group_scores, size, unexplained
from .speed import STANDSTILL_HZ, Speeds, estimate_speed

_LOG_PER_DB = np.log(10) / 10


@dataclass
class Assessment:
    """One row for each channel that was asked about."""

    schema: Schema
    scores: Array  # one for each of GROUPS
    stopped: Array
    speeds: Speeds
    unseen: Array  # from 0 at a learned speed, towards 1 far from any
    healthy: Array
    deviation: Array  # each feature's dB over `healthy`
    spread: Array  # of each feature in health, at a learned operating point
    excess: Array  # each feature's unexplained rise, in units of `scale`
    scale: Array  # in dB
    limits: Array

    def growth(self, row: int) -> float:
        """Of the overall level since it was healthy, in dB."""
        rises = self.deviation[row, self.schema.bands]
        known = np.isfinite(rises)
        powers = np.exp(self.healthy[row, self.schema.bands][known] * _LOG_PER_DB)
        powers *= self.schema.band_widths[known]
        before, after = powers.sum(), powers @ np.exp(rises[known] * _LOG_PER_DB)
        return 10 * math.log10(after / before) if before else 0.0

    def beyond(self, row: int, known: Array) -> Array:
        news = (self.deviation[row] - np.fmax(known, 0)) / self.scale[row]
        excess = np.minimum(np.fmax(news, 0), self.excess[row])
        return group_scores(self.schema, excess, self.limits[row])


def assess(
    references: Sequence[Reference], readings: Readings, seconds: Array, loads: Array, width: Array
) -> Assessment:
    """For each row: its load or NaN, and its gate's width, which is 1 at normal sensitivity."""
    schema, known = readings.schema, References(references)
    stated_hz = np.where(known.by_rpm > 0, readings.shaft_hz, np.nan)
    speeds = estimate_speed(readings.combs, stated_hz, known.from_learned, known.combs)
    features = readings.features.copy()
    features[~speeds.stated, schema.by_speed] = np.nan  # orders of a wrong speed mean nothing
    expected = expect(schema, known, features, speeds, seconds, loads)

    scale, deviation = expected.spread * width[:, None], features - expected.healthy
    rises = (features - expected.ceiling) / known.spread
    excess = unexplained(rises, known.directions, known.leeway) * (known.spread / scale)
    limits = group_limits(schema, np.isfinite(rises), known.threshold)

    change = np.nan_to_num(mean_of_known(deviation[:, schema.bands], 1))
    fallen = -change - expected.slower_db - DB_PER_LOG_SPEED * speeds.uncertainty
    allowed = np.sqrt(TUNING.fall_db**2 + TUNING.band_speed_db**2 * expected.unseen) * width
    fallen -= expected.lighter_db
    fall = np.maximum(fallen, 0) / allowed * (1 - known.inherited)  # a repair may do any good
    reshaped = (deviation[:, schema.bands] - change[:, None]) / expected.spread[:, schema.bands]
    return Assessment(
        schema=schema,
        scores=np.column_stack([group_scores(schema, excess, limits), fall]),
        stopped=_is_stopped(
            readings, known, speeds, expected.slower_db + expected.lighter_db, change, reshaped
        ),
        speeds=speeds,
        unseen=expected.unseen,
        healthy=expected.healthy,
        deviation=deviation,
        spread=known.spread,
        excess=excess,
        scale=scale,
        limits=limits,
    )


def assess_alone(readings: Readings) -> Assessment:
    """With no baseline, only what no sound machine shows is known not to be healthy."""
    schema, features, rows = readings.schema, readings.features, len(readings.level)
    healthy, spread = as_if_sound(features, schema), np.full_like(features, TUNING.envelope_db)
    no, zero = np.zeros(rows, bool), np.zeros(rows)
    return Assessment(
        schema=schema,
        scores=np.zeros((rows, len(GROUPS))),
        stopped=no,
        speeds=Speeds(readings.shaft_hz, zero, ~no, zero),
        unseen=zero,
        healthy=healthy,
        deviation=features - healthy,
        spread=spread,
        excess=np.fmax(features - healthy, 0) / spread,
        scale=spread,
        limits=group_limits(schema, np.isfinite(features), zero + 1),
    )


def _is_stopped(
    readings: Readings,
    known: References,
    speeds: Speeds,
    slower_db: Array,
    change: Array,
    reshaped: Array,
) -> Array:
    """Being quiet is not enough. The rpm must say 0, or the sound of the shaft must be gone."""
    tonal, says_so = known.combs[:, 0] > 0, readings.shaft_hz <= STANDSTILL_HZ
    floor = known.quietest - slower_db * speeds.stated
    quiet = readings.level < floor - np.where(says_so, TUNING.fall_db, TUNING.stopped_db)
    # A fault's tones can pass for a faster shaft's, against which all else seems to have fallen.
    quiet |= (tonal | says_so) & (change < -TUNING.fall_db) & (readings.level < known.quietest)
    # With no rpm to agree with them, harmonics could be a neighbour's, and must be more whole.
    needed = np.where(speeds.stated, TUNING.comb_share, np.sqrt(TUNING.comb_share))
    # A motor that has no harmonics to go by is turning if it sounds the same, only fainter.
    distance = size(np.fmax(reshaped, 0), np.isfinite(reshaped).sum(1))
    alike = (distance < TUNING.margin * known.threshold) & bool(reshaped.size)
    turning = np.where(tonal, speeds.support >= needed, alike)
    return quiet & (says_so | ~turning)
