"""The model of health: what each feature is expected to be, and how surely.

Health is known at the operating points. Between two speeds it runs straight from one to the other;
beyond them, forces grow with the square of speed; and a tone may stay or follow the shaft. Each
thing that learning did not see adds variance: the distance from a learned speed, doubt about the
speed, another length of window, and a load beyond those that were learned.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...embedding.features import Schema
from ...registry.faults.similarity import BEARING_TONE_DB
from ...signals import Array
from ..tuning import TUNING
from .reference import References
from .speed import Speeds

DB_PER_LOG_SPEED = 40 / np.log(10)  # forces grow with the square of speed
_LOG_POWER_VARIANCE = (10 / np.log(10)) ** 2  # in dB², times the independent bins that are averaged


@dataclass
class Expectation:
    """In dB, a row for each window."""

    healthy: Array
    ceiling: Array  # wherever its tones may have moved to
    spread: Array  # a standard deviation
    unseen: Array  # from 0 at a learned speed, towards 1 far from any
    slower_db: Array  # how much quieter it may be, for running slower than it ever has
    lighter_db: Array  # and for a lighter load


def expect(
    schema: Schema, known: References, features: Array, speeds: Speeds, seconds: Array, loads: Array
) -> Expectation:
    gaps = np.nan_to_num(np.log(speeds.hz[:, None] / known.learned_hz))
    gaps[~known.learned] = np.nan
    healthy, gap = _nearest(known, slice(None), gaps, features)
    ceiling, unseen = widened(healthy, schema), np.zeros(len(gaps), np.float32)
    # Slip moves the speed a little with load, which the operating point has seen.
    if len(rows := np.flatnonzero(np.abs(gap) > TUNING.same_speed / 2)):
        healthy[rows], moved, unseen[rows] = _between(schema, known, rows, gaps[rows], features)
        ceiling[rows] = np.maximum(widened(healthy[rows], schema), moved)
    ceiling += known.headroom
    if len(schema.band_hz) > 2:
        bands, slowness = ceiling[:, schema.bands], -np.nanmin(gaps, 1).clip(max=0)
        _allow_for_the_plant(schema, healthy, known.headroom, bands, slowness)
        orders = ceiling[:, schema.orders]
        np.maximum(orders, _under_orders(schema, bands, speeds.hz), out=orders)

    unseen = unseen + speeds.uncertainty
    unseen /= unseen + TUNING.same_speed
    shortest = np.minimum(seconds, known.seconds)
    other_length = np.abs(np.log(seconds / known.seconds)) / shortest
    top = np.fmax(known.heaviest, loads) + np.float32(1e-9)
    lighter, heavier = np.fmax([known.lightest - loads, loads - known.heaviest] / top, 0)
    other_load = (lighter + heavier) ** 2
    causes = np.column_stack([unseen, speeds.uncertainty**2, other_length, other_load]).astype("f4")
    lasting = known.headroom / TUNING.single_feature
    spread = np.sqrt(known.spread**2 + lasting**2 + causes @ _variances(schema))
    slower_db = -DB_PER_LOG_SPEED * np.minimum(np.nanmax(gaps, 1), 0)
    return Expectation(healthy, ceiling, spread, unseen, slower_db, TUNING.load_db * lighter)


def widened(features: Array, schema: Schema, drop: float = TUNING.slip_db) -> Array:
    """Let each peak spill into its neighbours, since tones move as the speed does."""
    lowered, wide = features - drop, features.copy()
    for view in (schema.bands, schema.envelope):
        left, right = slice(view.start, max(view.stop - 1, 0)), slice(view.start + 1, view.stop)
        np.fmax(wide[:, left], lowered[:, right], out=wide[:, left])
        np.fmax(wide[:, right], lowered[:, left], out=wide[:, right])
    return np.maximum(wide, features)  # what was unknown stays so


def as_if_sound(features: Array, schema: Schema) -> Array:
    """As a damaged machine would be if it were sound, as far as that can be told from it alone."""
    sound = features.copy()
    sound[..., schema.envelope] = features[..., schema.envelope].clip(max=BEARING_TONE_DB)
    sound[..., schema.others] = features[..., schema.others].clip(max=schema.sound)
    return sound


def noise_variance(schema: Schema, seconds: float) -> Array:
    """Of each feature, for noise alone, by how many independent bins it averages."""
    variance, bins = np.ones(schema.size), schema.band_widths * seconds
    variance[schema.bands] = _LOG_POWER_VARIANCE / np.maximum(bins, 1)
    variance[schema.orders] = _LOG_POWER_VARIANCE / 2
    return variance


@cache
def _variances(schema: Schema) -> Array:
    """What a unit of each cause adds to each feature's variance."""
    strays, slope = np.full(schema.size, TUNING.band_speed_db), np.zeros(schema.size)
    holds_tones = np.flatnonzero(schema.band_hz < 2 * TUNING.neighbour_hz)
    strays[schema.orders] = strays[holds_tones] = TUNING.order_speed_db
    strays[schema.envelope], slope[schema.levels] = TUNING.envelope_db, DB_PER_LOG_SPEED
    by_load = np.full(schema.size, TUNING.load_db)
    by_load[schema.envelope] = 0  # no load gives a sound bearing impacts
    return np.array([strays**2, slope**2, noise_variance(schema, 1), by_load**2], np.float32)


def _nearest(
    known: References, rows: Array | slice, gaps: Array, features: Array
) -> tuple[Array, Array]:
    """Of the points at the speed with the smallest gap, the one most alike; and that gap.

    Nothing says which load a window is at, so it is taken to be at the one that fits it best.
    """
    signed = np.where(np.isnan(gaps), np.inf, gaps)
    gaps, first = np.abs(signed), known.first_point[rows]
    gap, chosen = gaps.min(1), gaps.argmin(1)
    rivals = (gaps <= gap[:, None] + TUNING.same_speed) & (gaps < np.inf)
    contested = rivals.sum(1) > 1
    if contested.any():
        row, point = np.nonzero(rivals & contested[:, None])
        apart = (features[rows][row] - known.table[first[row] + point]) / known.spread[rows][row]
        distances = np.full(gaps.shape, np.inf)
        distances[row, point] = np.fmax(apart * apart, 0).sum(1)
        chosen = np.where(contested, distances.argmin(1), chosen)
    return known.table[first + chosen], signed[np.arange(len(gaps)), chosen]


def _between(
    schema: Schema, known: References, rows: Array, gaps: Array, features: Array
) -> tuple[Array, Array, Array]:
    """Health at a speed that was never learned: if its spectrum stayed where it is, and if it
    followed the shaft; and its distance from the learned speeds on either side."""
    slower, above = _nearest(known, rows, np.where(gaps > 0, gaps, np.nan), features)
    faster, below = _nearest(known, rows, np.where(gaps < 0, -gaps, np.nan), features)
    unseen = 1 / (1 / above + 1 / below)
    stayed, moved = np.zeros((2, *slower.shape), np.float32)
    for point, gap in ((slower, above), (faster, -below)):
        share, gap = (unseen / np.abs(gap))[:, None], np.where(np.isinf(gap), 0, gap)[:, None]
        # Only upwards: the sensor's noise and the supply's hum do not fall with speed.
        one_sided = np.isinf(above + below)[:, None]
        point[:, schema.levels] += DB_PER_LOG_SPEED * one_sided * gap.clip(0)
        stayed += share * point
        moved += share * _shifted(schema, widened(point, schema, drop=0), gap)
    return stayed, moved, unseen


def _shifted(schema: Schema, features: Array, gap: Array) -> Array:
    source = np.searchsorted(schema.band_edges[1:-1], schema.band_hz / np.exp(gap))
    bands = features[:, schema.bands]
    shifted = np.take_along_axis(bands, source, 1)
    features[:, schema.bands] = np.where(np.isnan(shifted), bands, shifted)
    return features


def _allow_for_the_plant(
    schema: Schema, healthy: Array, headroom: Array, ceiling: Array, slowness: Array
) -> None:
    """Raise the bands' ceiling for what comes through the floor. A slow tone must rival the motor's
    own; and the plant's rumble stays as the motor slows, so it needs more of the headroom then."""
    tones, rumble = np.searchsorted(schema.band_hz, (TUNING.neighbour_hz, TUNING.ambient_hz))
    ceiling[:, tones:rumble] += headroom[:, tones:rumble] * slowness[:, None]
    if tones > 2:
        # Its second tone, as the first may be at a resonance, and may fill two bands.
        faint = -np.sort(-healthy[:, :tones], 1)[:, 2:3] - TUNING.neighbour_db
        np.maximum(ceiling[:, :tones], faint, out=ceiling[:, :tones])


def _under_orders(schema: Schema, bands: Array, shaft_hz: Array) -> Array:
    """What each order hears of the spectrum that it lies on, which stays as the order moves."""
    hz = np.nan_to_num(shaft_hz)[:, None] * schema.shaft_orders
    place = np.searchsorted(schema.band_edges[1:-1], hz)
    floor = np.minimum(np.minimum(bands[:, :-2], bands[:, 1:-1]), bands[:, 2:])
    # An order is a sum over 6% of its frequency, and about 4 Hz at least, where a band is a mean.
    under = np.take_along_axis(floor, place.clip(1, floor.shape[1]) - 1, 1)
    return np.fmax(under + 10 * np.log10(np.maximum(0.06 * hz, 4)), -np.inf)
