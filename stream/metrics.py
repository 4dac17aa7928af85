"""What a running pipeline tells Prometheus. No label set grows with the fleet."""

from collections import Counter as Tally
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, get_args

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from ..monitor import Results
from ..monitor.results import EventName, State
from ..registry import Registry
from ..registry.decisions.alerts import Kind
from ..registry.decisions.knowledge import DIAGNOSIS_RESULTS, RESULTS
from ..registry.decisions.records import NORMAL
from ..signals.machine.causes import CAUSES

if TYPE_CHECKING:
    from ..monitor import Monitor

LATENCY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, np.inf)
DRIFT_BANDS = {"steady": 0.25, "drifting": 0.6, "near_gate": 1.0, "beyond_gate": np.inf}
MOST_FAULTS = 50


def new_registry(registry: Registry) -> CollectorRegistry:
    collectors = CollectorRegistry()
    ProcessCollector(registry=collectors)
    collectors.register(_KnowledgeMetrics(registry))
    return collectors


class PipelineMetrics(Collector):
    """The figures of one worker, or of the embedded runner."""

    def __init__(self, monitor: "Monitor", collectors: CollectorRegistry) -> None:
        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"judder_{name}", text, labels, registry=collectors)

        self._monitor = monitor
        self._verdicts = counter("verdicts", "Windows judged.", "state")
        self._events = counter("alert_events", "Changes to alerts.", "event", "kind")
        self._causes = counter("diagnosed_windows", "Windows that were given a cause.", "cause")
        self._signal = counter("signal_seconds", "Signal judged.")
        self.dead_letters = counter("dead_letters", "Messages that could not be used.")
        self.expired = counter("expired_messages", "Messages that Kafka deleted unread.")
        self.forwarded = counter("forwarded_messages", "Blocks sent on to their motor's partition.")
        self.store_errors = counter("store_errors", "Batches held up because the store was away.")
        self.lag = Gauge("judder_lag_messages", "Messages waiting in Kafka.", registry=collectors)
        for state in get_args(State):
            self._verdicts.labels(state)
        for cause in CAUSES:
            self._causes.labels(cause)
        for event in get_args(EventName):
            for kind in get_args(Kind):
                self._events.labels(event, kind)
        self._latencies, self._latency_sum = np.zeros(len(LATENCY_BUCKETS)), 0.0
        collectors.register(self)

    def count(self, results: Results, signal_seconds: float, latencies: Sequence[float]) -> None:
        for state, count in Tally([verdict.state for verdict in results.verdicts]).items():
            self._verdicts.labels(state).inc(count)
        for cause, count in Tally([v.diagnosis for v in results.verdicts if v.diagnosis]).items():
            self._causes.labels(cause).inc(count)
        for event in results.events:
            self._events.labels(event.event, event.alert.kind).inc()
        self._signal.inc(signal_seconds)
        buckets = np.searchsorted(LATENCY_BUCKETS, latencies)
        self._latencies = self._latencies + np.bincount(buckets, minlength=len(LATENCY_BUCKETS))
        self._latency_sum += max(sum(latencies), 0)

    def collect(self) -> Iterator[Metric]:
        bounds = [str(float(bound)).replace("inf", "+Inf") for bound in LATENCY_BUCKETS]
        yield HistogramMetricFamily(
            "judder_verdict_latency_seconds",
            "From a block's arrival to the delivery of its verdicts.",
            list(zip(bounds, self._latencies.cumsum(), strict=True)),
            self._latency_sum,
        )
        drifts = [
            max((channel.drift.value for channel in sensor.channels), default=0.0)
            for motor in list(self._monitor.state.motors.values())
            for sensor in list(motor.state.sensors.values())
        ]
        text = "The furthest that a sensor has moved from its baseline; 1 is at the gate."
        yield GaugeMetricFamily("judder_drift_max_ratio", text, max(drifts, default=0.0))
        bands = np.bincount(
            np.searchsorted([*DRIFT_BANDS.values()], drifts), minlength=len(DRIFT_BANDS)
        )
        yield gauges(
            "drift_sensors",
            "Sensors by drift.",
            ["band"],
            zip(zip(DRIFT_BANDS), bands, strict=True),
        )
        devices = {
            "embed": self._monitor.registry.encoder.device.name.partition(":")[0],
            "search": self._monitor.namer.device,
        }
        yield gauges(
            "stage_info",
            "Where each stage runs.",
            ["stage", "device"],
            ((d, 1) for d in devices.items()),
        )


class _KnowledgeMetrics(Collector):
    """Every process reports the same figures for these, so aggregate them with max()."""

    def __init__(self, registry: Registry) -> None:
        self._log = registry.log

    def collect(self) -> Iterator[Metric]:
        knowledge = self._log.knowledge
        yield GaugeMetricFamily(
            "judder_registry_version", "The last change taken in.", knowledge.version
        )
        yield GaugeMetricFamily("judder_faults", "Faults that have a name.", len(knowledge.faults))
        labelled: Tally[str] = Tally()
        for (truth, _), count in knowledge.accuracy.items():
            labelled[truth] += count
        shown = {NORMAL, *dict(labelled.most_common(MOST_FAULTS))}
        counts = Tally(dict.fromkeys(((truth, result) for truth in shown for result in RESULTS), 0))
        for (truth, result), count in knowledge.accuracy.items():
            counts[truth if truth in shown else "(other)", result] += count
        text = "People's labels, by how the verdict that was given before each one fared."
        yield gauges("labels", text, ["fault", "result"], counts.items())
        scored = knowledge.diagnosis_accuracy
        text = "People's labels that speak of a cause, by how their alert's diagnosis fared."
        pairs = ((pair, scored[pair]) for pair in product(CAUSES, DIAGNOSIS_RESULTS))
        yield gauges("diagnoses", text, ["cause", "result"], pairs)
        right = sum(count for (_, result), count in counts.items() if result == "right")
        ratio = right / counts.total() if counts.total() else np.nan
        yield GaugeMetricFamily(
            "judder_accuracy_ratio", "The share of labels that were foreseen.", ratio
        )


def gauges(
    name: str, text: str, labels: list[str], values: Iterable[tuple[Sequence[str], float]]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"judder_{name}", text, labels=labels)
    for label_values, value in values:
        family.add_metric(label_values, value)
    return family
