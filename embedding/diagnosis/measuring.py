"""From spectra to the shaft's true speed, and the odds of damage to each part of the bearing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ...signals import Array
from ...signals.machine.bearings import Bearing
from .bearing import PartCandidates, part_candidates
from .networks import load_network
from .shaft import FASTEST_HZ, SpeedCandidates, speed_candidates
from .spectra import Spectra

SAME_SPEED = 0.015  # candidates so close together are one answer
# Log odds for each dB of a candidate's own tone. Real shafts show theirs more surely than the
# network has learned, which is led astray by a bearing's sidebands.
OWN_TONE = 0.1

Network = Callable[[Array], Array]


class Given(NamedTuple):
    """What is known beforehand, of one window. NaN where nothing is."""

    stated_hz: float = np.nan
    top_hz: float = FASTEST_HZ
    poles: int = 0
    driven_order: float = np.nan
    bearing: Bearing = Bearing()


class Shafts(NamedTuple):
    """One for each row."""

    hz: Array  # the likeliest; or the stated one, if none is likely
    confidence: Array


class Damage(NamedTuple):
    """A row for each window and a column for each part, of that part's likeliest candidate."""

    log_odds: Array
    orders: Array
    harmonics: Array
    sidebands: Array


def candidate_speeds(spectra: Spectra, given: list[Given]) -> SpeedCandidates:
    stated_hz, top_hz = np.array([(row.stated_hz, row.top_hz) for row in given]).T
    poles = np.array([row.poles for row in given])
    return speed_candidates(spectra, stated_hz, top_hz, poles)


def candidate_parts(spectra: Spectra, given: list[Given], shafts: Shafts) -> PartCandidates:
    orders = np.array([row.bearing.strikes for row in given])
    poles = np.array([row.poles for row in given])
    driven = np.array([row.driven_order for row in given])
    return part_candidates(spectra, *shafts, orders, poles, driven)


def find_shafts(
    network: Network, spectra: Spectra, given: list[Given], own_tone: float = OWN_TONE
) -> Shafts:
    hz, features = candidate_speeds(spectra, given)
    tones = spectra.at(spectra.lines, hz)
    scores = network(features).mean(0) + own_tone * (tones - tones.max(1, keepdims=True))
    # The last answer is that none of the candidates is right.
    chances = softmax(np.pad(scores, ((0, 0), (0, 1))), 1)[:, :-1]
    best = np.take_along_axis(hz, chances.argmax(1)[:, None], 1)
    confidence = (chances * (np.abs(hz / best - 1) < SAME_SPEED)).sum(1)
    stated_hz = np.array([row.stated_hz for row in given])
    unheard = np.isfinite(stated_hz) & (chances.sum(1) < 0.5)
    return Shafts(np.where(unheard, stated_hz, best[:, 0]), confidence)


def find_damage(network: Network, spectra: Spectra, given: list[Given], shafts: Shafts) -> Damage:
    *measured, features = candidate_parts(spectra, given, shafts)
    scores = network(features).mean(0)
    rows, parts = np.indices(scores.shape[:2])
    best = rows, parts, scores.argmax(2)
    return Damage(np.logaddexp.reduce(scores, 2), *(values[best] for values in measured))


def bearing_chances(samples: Array, rate: float, shaft_hz: list[float]) -> Array:
    """Of damage to each part, in each row, when nothing is known but roughly its speed."""
    spectra, given = Spectra.of(samples, rate), list(map(Given, shaft_hz))
    shafts = find_shafts(load_network("speed"), spectra, given)
    return expit(find_damage(load_network("parts"), spectra, given, shafts).log_odds)
