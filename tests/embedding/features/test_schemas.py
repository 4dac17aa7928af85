"""A new kind of signal is a schema and a front end, and every layer follows."""

import numpy as np
import pytest

from judder.console.figures.evidence import evidence
from judder.console.queries.queries import Queries
from judder.embedding.features import SCHEMAS, Readings, Schema
from judder.monitor import Monitor
from judder.registry.library import export_faults, import_faults
from judder.signals import Block, Duty
from support import QUICK, Plant, happenings, states


def read_pulsation(signal, gain, shaft_hz):
    power = (signal * gain[:, None]) ** 2
    features = 10 * np.log10(power.reshape(len(power), -1, 3).mean(1))
    table = np.zeros((len(signal), Readings.columns(PULSATION)))
    table[:, :3], table[:, -5], table[:, -1] = features, features.mean(1), shaft_hz
    return table


PULSATION = Schema(
    "pulsation",
    accepts=lambda block: block.sensor == "pressure",
    front_end=lambda device, frames, rate, unit, channels: read_pulsation,
    quantities=("first piston", "second piston", "third piston"),
)


@pytest.fixture
def pressure(monkeypatch):
    monkeypatch.setitem(SCHEMAS, PULSATION.name, PULSATION)
    random = np.random.default_rng(0)

    def blocks(motor, count, pistons=(1, 1, 1)):
        takes = random.normal(size=(count, 400, 3)) * pistons
        return [Block(motor, take.ravel(), 1200, sensor="pressure") for take in takes]

    return blocks


def test_another_kind_of_signal_is_learned_alerted_and_named_beside_vibration(pressure, tmp_path):
    plant = Plant().commission("a", "b", "c", "d")
    plant.teach("c", "faulty_bearing")
    plant.monitor.process([*pressure("a", 21), *pressure("b", 21)])
    plant.monitor = Monitor(plant.registry, QUICK)
    results = plant.monitor.process(pressure("a", 8, (1, 6, 1)))
    assert happenings(results) == [("opened", "novel")]
    alert = results.events[0].alert
    assert alert.why.startswith("second piston +1")
    assert list(evidence(plant.registry.alerts.shots(alert))) == ["waveform"]
    plant.alert("d", "unbalance")
    assert len(Queries(plant.registry).candidates().items) == 2

    plant.registry.label(alert.id, "fault", "leaking valve")
    worn = plant.motor("b").block(Duty(condition="faulty_bearing"))
    mixed = plant.monitor.process(
        [*pressure("b", 1, (1, 6, 1)), worn, *pressure("b", 1, (6, 1, 1))]
    )
    assert [v.label or v.state for v in mixed.verdicts] == [
        "leaking valve",
        "faulty_bearing",
        "novel",
    ]

    export_faults(plant.registry, tmp_path / "faults")
    import_faults((other := Plant()).registry, tmp_path / "faults")
    other.monitor.process(pressure("z", 21))
    assert states(other.monitor.process(pressure("z", 2, (1, 6, 1)))) == {"leaking valve"}
