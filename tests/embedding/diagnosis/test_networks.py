import numpy as np
import pytest
from safetensors.numpy import load_file

from judder.embedding.diagnosis.measuring import Given, find_damage, find_shafts
from judder.embedding.diagnosis.networks import WEIGHTS, load_network
from judder.embedding.diagnosis.spectra import Spectra
from judder.embedding.training import diagnosis as training
from judder.signals.machine.causes import BEARING_CAUSES
from judder.signals.simulator.random_machine import record_random_machine


def test_a_tone_reads_as_its_mean_square_at_its_exact_frequency():
    seconds = np.arange(8000) / 8000
    for hz in (100, 100.2, 100.5):
        noise = np.random.default_rng(0).normal(0, 0.01, 8000)
        spectra = Spectra.of((3 * np.sin(2 * np.pi * hz * seconds) + noise)[None], 8000)
        assert spectra.levels.max() == pytest.approx(10 * np.log10(4.5), abs=1)
        off, _ = spectra.off_peak(spectra.levels + 99, np.array([[hz]]))
        assert abs(off[0, 0] * spectra.step_hz) < 0.1


def test_the_shipped_weights_are_small_and_judge_machines_that_they_never_heard():
    assert WEIGHTS.stat().st_size < 1e6
    found, blamed = [], []
    for recording in map(record_random_machine, range(900_000, 900_300)):
        spectra = Spectra.of(recording.samples[None], recording.rate)
        given = [Given(recording.shaft_hz * 1.01, bearing=recording.bearing)]
        shafts = find_shafts(load_network("speed"), spectra, given)
        odds = find_damage(load_network("parts"), spectra, given, shafts).log_odds[0]
        if not recording.damages:
            blamed.append(odds.max() > 1)
        elif spectra.seconds > 0.9 and recording.damages[0] in BEARING_CAUSES[:2]:
            found.append(odds[BEARING_CAUSES.index(recording.damages[0])] > 1)
    assert np.mean(found) > 0.6 and np.mean(blamed) < 0.06


def test_training_is_seeded(monkeypatch):
    monkeypatch.setattr(training, "SPEED_MACHINES", range(16))
    monkeypatch.setattr(training, "PART_MACHINES", range(16))
    monkeypatch.setattr(training, "BATCH", 8)
    first, second = (training.train() for _ in range(2))
    assert first.keys() == load_file(WEIGHTS).keys()
    assert all(np.array_equal(first[name], second[name]) for name in first)
