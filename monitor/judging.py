"""From readings to a judgement of each channel. Nothing here remembers anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..embedding.layout import BANDS, Readings
from ..embedding.shot import Shot
from ..registry.recognition import Match, Recogniser
from ..signals import Array, Block
from .checks import SKI_SLOPE, find_problems, is_new_ski_slope
from .distance import size
from .gate import Assessment, assess
from .motor import Channel
from .samples import Sample, is_idle
from .speed import FADED, comb_near, pitch

if TYPE_CHECKING:
    from ..embedding.encoder import Encoder


@dataclass(slots=True)
class Judgement:
    """One channel of one window."""

    window: Block
    channel: Channel
    row: int
    rms: float
    integrated_rms: float
    shaft_hz: float
    problem: str | None = None
    score: float | None = None  # None without a baseline, or with a problem
    stopped: bool = False
    strangeness: float = 0.0
    match: Match | None = None  # only outside the gate
    source: tuple[Assessment, int, float] | None = None

    def shot(self, keep: bool = False) -> Shot:
        """With `keep`, one that holds on to nothing of its batch."""
        assert self.source is not None and self.score is not None
        found, row, level = self.source
        arrays = found.deviation[row], found.healthy[row], found.spread[row]
        number = self.channel.number
        window = self.window.only(number) if keep or len(self.window.samples) > 1 else self.window
        deviation, healthy, spread = np.array(arrays) if keep else arrays
        return Shot(window, number, self.score, self.shaft_hz, level, deviation, healthy, spread)

    @property
    def excess(self) -> Array:
        assert self.source is not None
        found, row, _ = self.source
        return found.excess[row]

    def beyond(self, reported: Array) -> float:
        """The score of what has risen since a deviation that people already know of."""
        assert self.source is not None
        found, row, _ = self.source
        news = (found.deviation[row] - np.fmax(reported, 0)) / found.decibels_a_unit[row]
        return float(size(np.minimum(np.fmax(news, 0), self.excess), np.isfinite(news).sum()))


class Batch:
    def __init__(
        self, encoder: "Encoder", windows: Sequence[Block], channels: Sequence[Channel]
    ) -> None:
        """`channels` has one entry for each channel of each window."""
        self._encoder = encoder
        self._pitches: list[list[float]] | None = None
        self.readings: Readings = encoder.read(windows)
        owners = [window for window in windows for _ in range(len(window.samples))]
        columns = self.readings.rms, self.readings.integrated_rms, self.readings.shaft_hz
        rms, integrated_rms, shaft_hz = (column.tolist() for column in columns)
        rows = range(len(owners))
        self.judgements = list(
            map(Judgement, owners, channels, rows, rms, integrated_rms, shaft_hz)
        )
        for row, problem in find_problems(windows, self.readings).items():
            self.judgements[row].problem = problem

    def gate(self, judgements: Sequence[Judgement]) -> list[Judgement]:
        """Score those that have a baseline. Returns the ones outside the gate."""
        asked = [j for j in judgements if j.channel.reference and j.problem in (None, SKI_SLOPE)]
        if not asked:
            return []
        whole = len(asked) == len(self.judgements)
        readings = self.readings if whole else self.readings.take([j.row for j in asked])
        references = [j.channel.reference for j in asked if j.channel.reference]
        found = assess(references, readings, np.array([j.window.seconds for j in asked]))
        columns = found.score, found.stopped, found.shaft_hz, found.strangeness, readings.level
        outside = []
        for row, (judgement, score, stopped, shaft_hz, strangeness, level) in enumerate(
            zip(asked, *(column.tolist() for column in columns), strict=True)
        ):
            judgement.match = None
            if stopped:  # with no vibration left, a sensor's drift is all there is to hear
                judgement.stopped, judgement.problem, judgement.score = True, None, None
            elif score > 1 and is_new_ski_slope(
                found.deviation[row], readings.sway[row], judgement.window.seconds
            ):
                judgement.problem, judgement.score = SKI_SLOPE, None
            elif judgement.problem is None:
                judgement.stopped, judgement.score = False, score
                judgement.shaft_hz, judgement.strangeness = shaft_hz, strangeness
                judgement.source = found, row, level
                if score > 1:
                    outside.append(judgement)
        return outside

    def judge(self, judgements: Sequence[Judgement], recogniser: Recogniser) -> None:
        if outside := self.gate(judgements):
            shots = [judgement.shot() for judgement in outside]
            matches = recogniser.match(shots, self._encoder.embed)
            for judgement, match in zip(outside, matches, strict=True):
                judgement.match = match

    def sample(self, judgement: Judgement) -> Sample:
        if self._pitches is None:
            combs, reported = self.readings.combs, self.readings.shaft_hz
            strength, heard = pitch(combs)
            support = comb_near(combs, reported[:, None])[0][:, 0]
            columns = self.readings.level, reported, support, heard, strength
            self._pitches = np.column_stack(columns).tolist()
        channel, row = judgement.channel, judgement.row
        features = self.readings.features[row].astype(np.float16)
        seconds = judgement.window.seconds
        return Sample(channel.number, channel.state.clock, seconds, features, *self._pitches[row])

    def is_fading(self, judgement: Judgement) -> bool:
        """Quieter on the whole, with its shaft harmonics smeared: coasting, whatever rpm says."""
        baseline = judgement.channel.baseline
        if (
            not (baseline and judgement.source)
            or self.readings.combs[judgement.row].max() >= FADED * baseline.comb
        ):
            return False
        found, row, _ = judgement.source
        return bool(np.nansum(np.sign(found.deviation[row, BANDS])) < 0)

    def check_running(self, judgement: Judgement) -> None:
        """For a channel with no baseline, where the gate cannot tell."""
        if judgement.problem in (None, SKI_SLOPE) and is_idle(
            self.sample(judgement), judgement.window, judgement.channel.samples
        ):
            judgement.stopped, judgement.problem = True, None
