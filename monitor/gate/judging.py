"""The gate's stage: from readings to a judgement of each channel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from ...embedding.shot import Shot
from ...registry.faults.recognition import Match
from ...signals import Array
from .assessment import Assessment, assess
from .checks import SKI_SLOPE, is_new_ski_slope
from .distance import size
from .learning import Health
from .reading import Reading
from .samples import is_idle
from .speed import FADED


class Judgement(msgspec.Struct, frozen=True, gc=False):
    """One channel of one window, against its baseline."""

    reading: Reading
    shaft_hz: float
    problem: str | None = None  # the sensor's
    stopped: bool = False
    score: float | None = None  # the rest is only for a running motor with a baseline
    extrapolation: float = 0.0
    operating_points: int = 0
    coasting: bool = False
    assessment: Assessment | None = None
    row: int = 0  # of the assessment
    match: Match | None = None  # from the naming stage, outside the gate

    def shot(self, keep: bool = False) -> Shot:
        """With `keep`, one that holds on to nothing of its batch."""
        assert self.assessment is not None and self.score is not None
        found, row, reading = self.assessment, self.row, self.reading
        window, batch = reading.window, reading.batch
        if keep or len(window.samples) > 1:
            window = window.only(reading.channel)
        arrays = found.deviation[row], found.healthy[row], found.spread[row]
        deviation, healthy, spread = np.array(arrays) if keep else arrays
        facts = reading.channel, self.score, self.shaft_hz, float(batch.level[reading.row])
        return Shot(window, *facts, deviation, healthy, spread, batch.schema.name)

    @property
    def excess(self) -> Array:
        assert self.assessment is not None
        return self.assessment.excess[self.row]

    def beyond(self, reported: Array) -> float:
        """The score of what has risen since a deviation that people already know of."""
        assert self.assessment is not None
        found, row = self.assessment, self.row
        news = (found.deviation[row] - np.fmax(reported, 0)) / found.decibels_a_unit[row]
        return float(size(np.minimum(np.fmax(news, 0), self.excess), np.isfinite(news).sum()))


def apply_gate(readings: Sequence[Reading], healths: Sequence[Health]) -> list[Judgement]:
    """A judgement for each reading, given the health of its channel."""
    judgements: dict[int, Judgement] = {}
    asked = defaultdict(list)
    for place, (reading, health) in enumerate(zip(readings, healths, strict=True)):
        if not reading.may_be_sound:
            judgements[place] = Judgement(reading, reading.reported_hz, reading.problem)
        elif health.baseline:
            asked[reading.batch].append(place)
        elif is_idle(reading, health.samples):
            judgements[place] = Judgement(reading, reading.reported_hz, stopped=True)
        else:
            judgements[place] = Judgement(reading, reading.reported_hz, reading.problem)
    for places in asked.values():
        scored = _score([readings[p] for p in places], [healths[p] for p in places])
        judgements.update(zip(places, scored, strict=True))
    return [judgements[place] for place in range(len(readings))]


def _score(readings: list[Reading], healths: list[Health]) -> Iterator[Judgement]:
    """All are of one batch, and have a baseline."""
    batch = readings[0].batch
    if len(readings) < len(batch.level):
        batch = batch.take([reading.row for reading in readings])
    references = [health.reference for health in healths if health.reference]
    found = assess(references, batch, np.array([reading.window.seconds for reading in readings]))
    columns = found.score, found.stopped, found.shaft_hz, found.extrapolation
    for row, (reading, health, score, stopped, shaft_hz, extrapolation) in enumerate(
        zip(readings, healths, *(column.tolist() for column in columns), strict=True)
    ):
        assert health.baseline is not None
        problem, coasting = reading.problem, False
        if score > 1:
            bands = found.deviation[row, batch.schema.bands]
            if is_new_ski_slope(bands, batch.sway[row], reading.window.seconds):
                problem = SKI_SLOPE
            # Quieter on the whole, with its shaft harmonics smeared, whatever the rpm says.
            smeared = batch.combs[row].max() < FADED * health.baseline.comb
            coasting = bool(smeared and np.nansum(np.sign(bands)) < 0)
        if stopped:
            yield Judgement(reading, reading.reported_hz, stopped=True)
        elif problem:
            yield Judgement(reading, reading.reported_hz, problem)
        else:
            points = len(health.baseline.prototypes)
            yield Judgement(
                reading, shaft_hz, None, False, score, extrapolation, points, coasting, found, row
            )
