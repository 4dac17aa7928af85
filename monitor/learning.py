"""When a channel learns, and from which windows.

A first baseline comes after a few minutes, with a wide gate. Windows that pass it are sampled for
a day, and the final baseline is fitted on those. Nothing is learned after that.
"""

from collections.abc import Sequence

from .concerns import find_concerns
from .drift import Drift
from .fitting import fit_baseline
from .ledger import Ledger
from .motor import Channel, Sensor
from .policy import Policy
from .samples import Sample, running

FEWEST_WINDOWS = 24  # a sensor that reports hourly is not kept waiting for more
SETTLING_SAMPLES = 144


class Learner:
    def __init__(self, ledger: Ledger, policy: Policy) -> None:
        self._ledger, self._policy = ledger, policy

    def progress(self, channel: Channel) -> float:
        """Towards the first baseline, and then again towards the final one."""
        if channel.settled:
            return 1.0
        if channel.baseline is None:
            return min(len(channel.samples) / self._policy.learn_windows, 0.99)
        return min(self._span(channel) / max(self._policy.settle_seconds, 1), 0.99)

    def wants(self, channel: Channel) -> bool:
        if channel.baseline is None:
            return True
        spacing = self._policy.settle_seconds / SETTLING_SAMPLES
        return (
            not channel.settled and channel.state.clock >= channel.samples[-1].clock + 0.9 * spacing
        )

    def learn(self, sensor: Sensor, channel: Channel, sample: Sample) -> bool:
        """Returns whether the channel now has a new baseline."""
        self._ledger.keep_sample(sensor, sample)
        count, policy = len(channel.samples), self._policy
        settled = self._span(channel) >= policy.settle_seconds
        enough = count >= policy.learn_windows or (
            count >= FEWEST_WINDOWS and settled and policy.settle_seconds > 0
        )
        if not (enough if channel.baseline is None else settled):
            return False
        samples = running(channel.samples)
        if channel.baseline is None and 2 * len(samples) < count:  # it mostly stood still
            channel.samples = samples
            self._ledger.keep_learning(sensor)
            return False
        if channel.baseline is not None:
            samples = _evened(samples, policy.settle_seconds / SETTLING_SAMPLES / 2)
        self.install(sensor, channel, samples, settled)
        return True

    def install(
        self, sensor: Sensor, channel: Channel, samples: Sequence[Sample], settled: bool
    ) -> None:
        baseline = fit_baseline(samples, settled)
        before = self._ledger.baseline_before(sensor, channel.number)
        baseline.concerns = find_concerns(baseline, samples, before)
        sensor.use(channel, baseline)
        channel.state.drift = Drift()
        if settled:
            channel.samples = []
        self._ledger.keep_learning(sensor)

    @staticmethod
    def _span(channel: Channel) -> float:
        return channel.state.clock - channel.samples[0].clock


def _evened(samples: list[Sample], spacing: float) -> list[Sample]:
    """So that the first minutes, sampled densely, do not outweigh the rest of the day."""
    kept = samples[:1]
    for number, sample in enumerate(samples[1:], 1):
        if number % 8 == 0 or sample.clock >= kept[-1].clock + spacing:
            kept.append(sample)
    return kept
