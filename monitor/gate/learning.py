"""When a channel learns, and from which windows.

A first baseline comes after a few minutes, with room for what it has not seen. Windows that pass it
are sampled for a day, and the final baseline is fitted on those. Nothing is learned after that.
After a repair, the old baseline takes the first one's place, and stays if the final one is worse.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from ...embedding.features import Schema
from ...registry.decisions.records import Normal
from ..policy import Policy
from ..tuning import TUNING
from .baseline import Baseline
from .concerns import climb, find_concerns, is_worse
from .reference import Reference
from .samples import Sample, running


@dataclass(slots=True, eq=False)
class Health:
    """What is known of one channel when it is healthy. Learning gives a new one."""

    schema: Schema
    baseline: Baseline | None = None
    normals: Sequence[Normal] = ()  # operating points that people have added
    samples: Sequence[Sample] = ()  # until it has settled
    earlier: Baseline | None = None  # the baseline that it is learning to replace
    width: float = 1.0  # of its gate, by its sensitivity
    reference: Reference | None = field(init=False)
    settled: bool = field(init=False)
    unproven: bool = field(init=False)  # neither a baseline nor a person can vouch for its windows

    def __post_init__(self) -> None:
        self.reference = Reference(self.baseline, self.normals) if self.baseline else None
        self.settled = self.baseline is not None and self.baseline.settled
        self.unproven = not self.normals and (self.baseline is None or self.baseline.worn)

    @property
    def inherited(self) -> bool:
        return self.baseline is not None and self.baseline.inherited

    def after_repair(self) -> "Health":
        """Watched by the baseline that it replaces, if it has learned nothing of its own yet."""
        if self.earlier is None or self.baseline or self.samples:
            return self
        watch = msgspec.structs.replace(self.earlier, settled=False, inherited=True)
        return replace(self, baseline=watch)

    def progress(self, clock: float, policy: Policy) -> float:
        """Towards the first baseline, and then again towards the final one."""
        if self.settled:
            return 1.0
        if self.baseline is None or not self.samples:
            return min(len(self.samples) / policy.learn_windows, 0.99)
        return min((clock - self.samples[0].clock) / max(policy.settle_seconds, 1), 0.99)

    def wants_sample(self, clock: float, policy: Policy) -> bool:
        if self.baseline is None or (self.inherited and len(self.samples) < policy.learn_windows):
            return True
        spacing = policy.settle_seconds / TUNING.settling_samples
        return not self.settled and clock >= self.samples[-1].clock + 0.9 * spacing

    def may_change_by(self, clock: float, policy: Policy) -> bool:
        """Whether a sample taken by then could change how the next window is judged."""
        if self.baseline is None or (self.inherited and not self.samples):
            return True
        return not self.settled and clock - self.samples[0].clock >= policy.settle_seconds

    def after(self, sample: Sample, policy: Policy) -> "Health":
        samples = [*self.samples, sample]
        settled = sample.clock - samples[0].clock >= policy.settle_seconds
        enough = len(samples) >= policy.learn_windows or (
            len(samples) >= TUNING.fewest_windows and settled and policy.settle_seconds > 0
        )
        if not (enough if self.baseline is None else settled and (enough or not self.inherited)):
            return replace(self, samples=samples)
        usable = running(samples)
        if self.baseline is not None:
            usable = _evened(usable, policy.settle_seconds / TUNING.settling_samples / 2)
        elif 2 * len(usable) < len(samples):  # it mostly stood still
            return replace(self, samples=usable)
        learned = replace(self, samples=samples).fitted(usable, settled)
        old, new = self.baseline, learned.baseline
        if old and new and old.inherited and is_worse(new, old, self.schema):
            kept = msgspec.structs.replace(old, settled=True, inherited=False)
            return replace(learned, baseline=kept)
        return learned

    def fitted(self, samples: Sequence[Sample], settled: bool) -> "Health":
        from .fitting import fit_baseline  # much of SciPy, which those who only read do without

        risen = set(climb(samples, self.schema)[1].tolist())  # a rising fault is never health
        sound = [sample for row, sample in enumerate(samples) if row not in risen]
        baseline = fit_baseline(sound, self.schema, settled)
        baseline.worn = sum(sample.damaged for sample in samples) >= TUNING.evidence
        baseline.concerns = find_concerns(baseline, samples, self.earlier, self.schema)
        if settled:
            return Health(self.schema, baseline, self.normals, width=self.width)
        return replace(self, baseline=baseline)


def _evened(samples: list[Sample], spacing: float) -> list[Sample]:
    """So that the first minutes, sampled densely, do not outweigh the rest of the day."""
    kept = samples[:1]
    for number, sample in enumerate(samples[1:], 1):
        if number % 8 == 0 or sample.clock >= kept[-1].clock + spacing:
            kept.append(sample)
    return kept
