"""The gate's stage: from readings to a judgement of each channel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from ...embedding.shot import NO_CAUSES, Shot
from ...registry.faults.recognition import Match
from ...signals import Array
from ...signals.machine.causes import CAUSES, Diagnosis
from ..tuning import TUNING
from .assessment import Assessment, assess
from .checks import SKI_SLOPE, is_new_ski_slope
from .learning import Health
from .reading import Reading
from .samples import is_idle
from .scoring import GROUPS

IMPACTS = np.array(GROUPS) == "bearing tones"


class Judgement(msgspec.Struct, frozen=True, gc=False):
    """One channel of one window, against its baseline."""

    reading: Reading
    shaft_hz: float
    problem: str | None = None  # the sensor's
    stopped: bool = False
    score: float | None = None  # the rest is only for a running motor with a baseline
    unseen: float = 0.0  # how far it is from the learned speeds
    guessed: bool = False  # its speed, which is neither stated nor plainly heard
    assessment: Assessment | None = None
    row: int = 0  # of the assessment
    match: Match | None = None  # from the naming stage, outside the gate
    diagnoses: Sequence[Diagnosis] = ()  # from the diagnosis stage, likewise
    damage: float = 0.0  # a score, if it is so plain that no baseline is needed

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
        causes = NO_CAUSES.copy()
        for diagnosis in self.diagnoses:
            causes[CAUSES.index(diagnosis.cause)] = diagnosis.confidence
        return Shot(window, *facts, deviation, healthy, spread, batch.schema.name, causes)

    @property
    def deviation(self) -> Array:
        assert self.assessment is not None
        return self.assessment.deviation[self.row]

    @property
    def growth(self) -> float:
        """Of the overall level since it was healthy, in dB."""
        assert self.assessment is not None
        return self.assessment.growth(self.row)

    @property
    def excess(self) -> Array:
        assert self.assessment is not None
        return self.assessment.excess[self.row]

    @property
    def scores(self) -> Array:
        """One for each group of features. `score` is the highest."""
        assert self.assessment is not None
        scores = self.assessment.scores[self.row]
        return np.maximum(scores, self.damage * IMPACTS) if self.damage else scores

    def beyond(self, known: Array) -> Array:
        """The scores of what has risen since a deviation that people already know of."""
        assert self.assessment is not None
        return self.assessment.beyond(self.row, known)


def apply_gate(readings: Sequence[Reading], healths: Sequence[Health]) -> list[Judgement]:
    """A judgement for each reading, given the health of its channel."""
    judgements: dict[int, Judgement] = {}
    asked = defaultdict(list)
    for place, (reading, health) in enumerate(zip(readings, healths, strict=True)):
        if not reading.may_be_sound:
            judgements[place] = Judgement(reading, reading.reported_hz, reading.problem)
        elif reading.switched_off:
            judgements[place] = Judgement(reading, reading.reported_hz, stopped=True)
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
    seconds = np.array([reading.window.seconds for reading in readings])
    loads = np.array([reading.window.load for reading in readings], np.float32)
    widths = np.array([health.width for health in healths], np.float32)
    found = assess(references, batch, seconds, loads, widths)
    guesses = ~found.speeds.stated & (found.speeds.support < TUNING.comb_share)
    columns = found.scores.max(1), found.stopped, found.speeds.hz, found.unseen, guesses
    for row, (reading, score, stopped, shaft_hz, unseen, guessed) in enumerate(
        zip(readings, *(column.tolist() for column in columns), strict=True)
    ):
        problem = reading.problem
        if score > 1 and is_new_ski_slope(
            found.deviation[row, batch.schema.bands], batch.sway[row], reading.window.seconds
        ):
            problem = SKI_SLOPE
        if stopped:
            yield Judgement(reading, reading.reported_hz, stopped=True)
        elif problem:
            yield Judgement(reading, reading.reported_hz, problem)
        else:
            yield Judgement(reading, shaft_hz, None, False, score, unseen, guessed, found, row)
