"""The causes that show as tones in the signal's own spectrum, by an analyst's rules.

A tone counts by how far it is over what is healthy: this motor's baseline if it has one, or else
the velocity that ISO 20816-3 allows a new machine. With neither, only sidebands can say anything.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...embedding.diagnosis.spectra import Spectra
from ...embedding.features import VIBRATION
from ...signals import Array
from ...signals.machine.causes import Cause, Diagnosis
from ...signals.machine.machine import MOST_SLIP, Machine

RAISED_DB = 6.0  # twice what is healthy
PLAIN_DB = 8.0  # over the floor, to be a tone and not noise
MINOR_DB = 8.0  # under the first order, for another to be of no account
SIDEBAND_DB = 20.0  # under their carrier: sound rotors and gears have fainter ones
BY_SIDEBANDS = 0.5  # the confidence that they give alone, which is only a possibility
_WHOLE, _HALVES = np.arange(1.0, 11), np.array([0.5, 1.5, 2.5, 3.5])
_ORDERS, _EDGES = VIBRATION.shaft_orders.tolist(), VIBRATION.band_edges.tolist()
_BETWEEN_ORDERS = [(low + high) / 2 for low, high in pairwise(_ORDERS)]


class Tone(NamedTuple):
    """One line of a spectrum."""

    hz: float
    level: float = -math.inf  # in dB; minus infinity if it is lost in the noise
    raised: float = 0.0  # dB over what is healthy


@dataclass(slots=True)
class Tones:
    """One window's spectrum, and what is healthy for it."""

    spectra: Spectra
    row: int
    shaft_hz: float
    rises: Array | None  # each feature's dB over the baseline, beyond what the whole spectrum rose
    allowed_db: float  # the level of a healthy first order at 1 Hz; infinite if it is not known
    slope: int  # how that grows with frequency, in dB a decade

    def between(self, low_hz: float, high_hz: float) -> Tone:
        """The strongest line in a range of frequencies."""
        levels, step = self.spectra.levels[self.row], self.spectra.step_hz
        first, last = round(low_hz / step), round(high_hz / step)
        if not 3 <= first <= last < len(levels):
            return Tone(first * step)
        near = levels[first - 1 : last + 2].tolist()  # so few that NumPy would be slower
        level = max(near[1 : last - first + 2])
        place = near.index(level, 1)
        point = first - 1 + place
        if self.spectra.lines[self.row, point] < PLAIN_DB or level < max(
            near[place - 1 : place + 2]
        ):
            return Tone(point * step)  # noise, or another tone's skirt
        tone = Tone(point * step, level)
        return Tone(tone.hz, level, max(self._rise(tone), self.velocity(tone) - self.allowed_db))

    def at(self, frequencies: Array) -> list[Tone]:
        reaches = ((hz, max(0.002 * hz, self.spectra.step_hz)) for hz in frequencies.tolist())
        return [self.between(hz - reach, hz + reach) for hz, reach in reaches]

    def velocity(self, tone: Tone) -> float:
        """In dB, of no particular unit."""
        return tone.level - self.slope * math.log10(tone.hz or 1)

    def _rise(self, tone: Tone) -> float:
        """Of its order's feature, or else of its band's; if it is what that feature hears most."""
        if self.rises is None:
            return 0.0
        order = tone.hz / self.shaft_hz
        nearest = bisect_left(_BETWEEN_ORDERS, order)
        rise, reach = float(self.rises[VIBRATION.orders.start + nearest]), 0.05 * tone.hz
        if abs(_ORDERS[nearest] / order - 1) > 0.03 or math.isnan(rise):
            band = bisect_left(_EDGES, tone.hz, 1, len(_EDGES) - 1) - 1
            rise, reach = float(self.rises[band]), _EDGES[band + 1] - _EDGES[band]
        return rise if rise > 0 and self._is_loudest(tone, reach) else 0.0

    def _is_loudest(self, tone: Tone, reach_hz: float) -> bool:
        point, reach = (round(hz / self.spectra.step_hz) for hz in (tone.hz, reach_hz))
        around = self.spectra.levels[self.row, max(point - reach, 0) : point + reach + 1]
        return bool(tone.level > around.max() - 3)


def shaft_causes(tones: Tones, bearing_is_damaged: bool) -> Iterator[Diagnosis]:
    """At most one. A damaged bearing puts lines beside every order, so only 1x can be read then."""
    first, *rest = tones.at(np.concatenate([_WHOLE, _HALVES]) * tones.shaft_hz)
    # A heavy spot lifts its harmonics too, but leaves them small beside it, as velocity.
    least = tones.velocity(first) - MINOR_DB if first.raised > RAISED_DB / 2 else -math.inf
    counted = [t for t in _raised(rest) if tones.velocity(t) > least and not bearing_is_damaged]
    harmonics = [tone for tone in counted if tone in rest[: len(_WHOLE) - 1]]
    low = [tone for tone in harmonics if tone in rest[:2]]
    if len(counted) - len(harmonics) > 1 or len(harmonics) > 5:
        yield _diagnosis("looseness", 0.8, counted, tones, "many orders")
    elif rest[0] in low and first.raised > max(rest[0].raised - RAISED_DB, RAISED_DB):
        yield _diagnosis("bent_shaft", 0.7, [first, rest[0]], tones, "the first two together")
    elif low and max(tone.raised for tone in low) > first.raised + RAISED_DB / 2:
        yield _diagnosis("misalignment", 0.75, harmonics[:3], tones, "more than the first order")
    elif first.raised > RAISED_DB / 2:
        yield _diagnosis("unbalance", 0.95, [first], tones, "the shaft's own order")


def electrical_causes(tones: Tones, machine: Machine) -> Iterator[Diagnosis]:
    """The magnetic pull is at twice the supply's frequency, a slip's worth above a whole order."""
    shaft_hz, bin_hz = tones.shaft_hz, 1 / tones.spectra.seconds
    orders = [
        poles * shaft_hz for poles in ([machine.pole_count] if machine.pole_count else [2, 4])
    ]
    pulls = [tones.between(hz + bin_hz, hz / (1 - MOST_SLIP)) for hz in orders]
    if not (machine.pole_count or machine.drive):
        pulls += tones.at(2 * np.array(machine.mains_hz))
    pulls = [p for p in pulls if abs(p.hz - shaft_hz * round(p.hz / shaft_hz)) >= 0.75 * bin_hz]
    pull = max(pulls, key=lambda tone: (tone.raised, tone.level), default=None)
    if pull and pull.raised > RAISED_DB / 2:
        yield _diagnosis("electrical", 0.8, [pull], None, "twice the supply's frequency")
    if pull and pull.level > -math.inf and (pole_pass := pull.hz % shaft_hz) > 2.5 * bin_hz:
        carrier, *sidebands = tones.at(shaft_hz + pole_pass * np.array([0, -1, 1]))
        if (under := carrier.level - min(s.level for s in sidebands)) < SIDEBAND_DB:
            text = f"pole-pass sidebands {pole_pass:.1f} Hz from 1x, only {under:.0f} dB under it"
            yield Diagnosis("rotor_bars", BY_SIDEBANDS, text, SIDEBAND_DB - under, _hz(sidebands))


def passing_causes(tones: Tones, machine: Machine) -> Iterator[Diagnosis]:
    """Of bars and teeth, which pass so often that `tones` must have the whole spectrum."""
    around = np.array([0, -1, 1, -2, 2, -3, 3])
    if bars := machine.rotor_bars:
        orders = np.concatenate([bars + around[:3], 2 * bars + around[:1]])
        if raised := _raised(tones.at(orders * tones.shaft_hz)):
            yield _diagnosis("rotor_bars", 0.75, raised, tones, f"where {bars} bars pass")
    if teeth := machine.gear_teeth:
        mesh, *sidebands = found = tones.at((teeth + around) * tones.shaft_hz)
        strong = [s for s in sidebands if s.level > mesh.level - SIDEBAND_DB / 2 > -math.inf]
        if raised := _raised(found):
            yield _diagnosis("gear", 0.8, raised, tones, f"where {teeth} teeth mesh")
        elif len(strong) > 3:
            text = f"{len(strong)} sidebands within {SIDEBAND_DB / 2:.0f} dB of the mesh, {teeth}x"
            yield Diagnosis("gear", BY_SIDEBANDS, text, RAISED_DB, _hz(strong))


def _hz(tones: list[Tone]) -> tuple[float, ...]:
    return tuple(tone.hz for tone in tones)


def _raised(tones: list[Tone]) -> list[Tone]:
    return [tone for tone in tones if tone.raised > RAISED_DB]


def _diagnosis(
    cause: Cause, most: float, found: list[Tone], of: Tones | None, what: str
) -> Diagnosis:
    """`most` is the confidence that the pattern deserves, however strong it is."""
    decibels = max(tone.raised for tone in found)
    places = [f"{round(2 * t.hz / of.shaft_hz) / 2:g}x" if of else f"{t.hz:.1f} Hz" for t in found]
    evidence = f"{', '.join(places[:6])}, {what}, {decibels:.0f} dB over what is healthy"
    confidence = most / (1 + math.exp(RAISED_DB - 1 - decibels))
    return Diagnosis(cause, confidence, evidence, round(decibels, 1), _hz(found))
