"""What is wrong in each of some windows, from the machine's own frequencies."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from ...embedding.devices import CPU
from ...embedding.diagnosis.measuring import Damage, Given, find_damage, find_shafts
from ...embedding.diagnosis.networks import load_network
from ...embedding.diagnosis.spectra import Spectra
from ...embedding.features.stacks import stacks
from ...signals import Array, Block
from ...signals.machine.causes import BEARING_CAUSES, POSSIBLE, Diagnosis
from ...signals.machine.machine import Machine
from ...signals.units import TO_SI, VELOCITY_UNITS
from .hearing import hears_shaft, is_slow
from .severity import LIMITS
from .tones import PLAIN_DB, Tones, electrical_causes, passing_causes, shaft_causes

SPEED_IS_FOUND = 0.45  # the confidence that it takes, when none is stated
USUAL_TOP_HZ = 65.0  # a two-pole motor's, and a little. Above it are mostly bearings' tones
FEWEST_TURNS, SHORTEST_TURN = 2, 0.02  # in a window; and seconds that count as one, at least
SECONDS, TURNS, LONGEST = 2.0, 16, 30.0  # of a window; longer if the shaft turns fewer times in it
_LENIENT = max(limits[0] for limits in LIMITS.values())


class Case(NamedTuple):
    """One channel of one window, and what is known of it."""

    window: Block
    channel: int
    shaft_hz: float  # roughly; NaN if it is not known
    machine: Machine
    unit: str = ""
    machine_class: str = ""
    rises: Array | None = None  # each feature's dB over its baseline


class Examination(NamedTuple):
    """What one case shows."""

    shaft_hz: float  # NaN if it is neither stated nor found
    speed_confidence: float
    diagnoses: list[Diagnosis]  # every cause that has a chance, in no order


def window_seconds(shaft_hz: float) -> float:
    """The length that suits a diagnosis. Over much longer, the speed wanders and tones smear."""
    return min(max(SECONDS, TURNS / shaft_hz), LONGEST) if shaft_hz > 0 else SECONDS


def examine(cases: Sequence[Case]) -> list[Examination]:
    found = [Examination(case.shaft_hz, 0.0, []) for case in cases]
    cases = [case._replace(window=_last_piece(case), channel=0) for case in cases]
    given = [_given(case) for case in cases]
    groups = defaultdict(list)
    for place, facts in enumerate(given):
        fastest_hz = facts.stated_hz if facts.stated_hz > 0 else facts.top_hz
        window = cases[place].window
        # A slow sensor hears too few harmonics to find the speed by.
        is_heard = not is_slow(window.rate) or hears_shaft(window.rate, facts.stated_hz)
        if is_heard and window.seconds >= FEWEST_TURNS * max(1 / fastest_hz, SHORTEST_TURN):
            groups[math.isnan(facts.stated_hz)].append(place)
    for group in groups.values():
        for rate, rows, _, channels in stacks([cases[p].window for p in group], CPU.samples_a_call):
            places = [group[row] for row in rows]
            spectra = Spectra.of(np.array(channels), rate, whole=is_slow(rate))
            some = _examine_alike(
                spectra, rate, [cases[p] for p in places], [given[p] for p in places]
            )
            for place, examination in zip(places, some, strict=True):
                found[place] = examination
    return found


def _last_piece(case: Case) -> Block:
    """Of its channel, since a burst may be of any length."""
    channel = replace(case.window, samples=case.window.samples[case.channel], burst=False)
    return channel.windows(window_seconds(case.shaft_hz))[-1]


def _given(case: Case) -> Given:
    machine, stated_hz = case.machine, case.shaft_hz
    if not stated_hz > 0:
        is_fixed = machine.drive is False
        stated_hz = machine.rpm_rated / 60 if machine.rpm_rated and is_fixed else math.nan
    top_hz = machine.rpm_max / 60 if machine.rpm_max else USUAL_TOP_HZ
    bearing = machine.bearing_at(case.window.sensor)
    return Given(stated_hz, top_hz, machine.pole_count or 0, machine.driven_order, bearing)


def _examine_alike(
    spectra: Spectra, rate: float, cases: list[Case], given: list[Given]
) -> Iterator[Examination]:
    if is_slow(rate):  # the networks have never heard one
        for row, (case, facts) in enumerate(zip(cases, given, strict=True)):
            causes = _tone_causes(spectra, row, case, facts.stated_hz, False)
            yield Examination(facts.stated_hz, 1.0, list(causes))
        return
    shafts = find_shafts(load_network("speed"), spectra, given)
    damage = find_damage(load_network("parts"), spectra, given, shafts)
    for row, (shaft_hz, confidence) in enumerate(np.transpose(shafts).tolist()):
        if math.isnan(given[row].stated_hz) and confidence < SPEED_IS_FOUND:
            yield Examination(math.nan, confidence, [])
            continue
        own = Damage(*(column[row] for column in damage))
        found = list(_bearing_causes(own, shaft_hz, given[row]))
        damaged = any(diagnosis.confidence > POSSIBLE for diagnosis in found)
        found += _tone_causes(spectra, row, cases[row], shaft_hz, damaged)
        yield Examination(shaft_hz, confidence, found)


def _bearing_causes(damage: Damage, shaft_hz: float, given: Given) -> Iterator[Diagnosis]:
    """No part is blamed without a tone to show for it, whatever the network makes of the rest."""
    chances = expit(damage.log_odds)
    for part in np.flatnonzero((chances > 0.05) & (damage.harmonics.max(1) >= PLAIN_DB)):
        cause, order, heights = BEARING_CAUSES[part], damage.orders[part], damage.harmonics[part]
        numbers, name = np.flatnonzero(heights >= PLAIN_DB) + 1, cause.replace("_", " ")
        evidence = [
            f"{len(numbers)} harmonic{'s' * (len(numbers) > 1)} of {order:.2f}x",
            f"the {name}'s order" if given.bearing[part] > 0 else f"as from a bearing's {name}",
            f"{heights.max():.0f} dB over the floor",
        ]
        if damage.sidebands[part].min() > PLAIN_DB:
            evidence.append("with sidebands at 1x")
        decibels, hz = round(float(heights.max()), 1), (numbers * order * shaft_hz).round(2)
        yield Diagnosis(cause, float(chances[part]), ", ".join(evidence), decibels, (*hz.tolist(),))


def _tone_causes(
    spectra: Spectra, row: int, case: Case, shaft_hz: float, damaged: bool
) -> Iterator[Diagnosis]:
    window, machine, allowed_db = case.window, case.machine, math.inf
    slope = 0 if case.unit in VELOCITY_UNITS else 20
    if case.unit:
        mm_per_s = LIMITS[case.machine_class][0] if case.machine_class else _LENIENT
        in_counts = mm_per_s / 1000 / (window.scale * TO_SI[case.unit])
        allowed_db = 20 * math.log10(in_counts) + slope * math.log10(2 * math.pi)
    healthy = shaft_hz, case.rises, allowed_db, slope
    tones = Tones(spectra, row, *healthy)
    yield from shaft_causes(tones, damaged)
    if not damaged:
        yield from electrical_causes(tones, machine)
        if machine.rotor_bars or machine.gear_teeth:
            whole = Spectra.of(window.samples, window.rate, whole=True)
            yield from passing_causes(Tones(whole, 0, *healthy), machine)
