import numpy as np
import pytest
import torch

from judder.embedding.devices.cuda import TorchDevice
from judder.embedding.encoders.encoder import SpectralEncoder
from judder.embedding.encoders.files import load_encoder, save_encoder
from judder.embedding.features import CURRENT, VIBRATION
from judder.embedding.features.speed import SPEEDS
from judder.embedding.features.stacks import stacks
from judder.signals import Block, Duty, JudderError, SimulatedMotor
from support import untrained_cnn

encoder = load_encoder(device="cpu")


def tone(hz, rate, seconds=1.0, amplitude=1.0):
    time = np.arange(round(rate * seconds)) / rate
    return amplitude * np.sin(2 * np.pi * hz * time) + np.random.default_rng(0).normal(
        0, 1e-3 * amplitude, len(time)
    )


@pytest.mark.parametrize("rate", [3200, 12_000, 20_480, 51_200])
def test_a_tone_has_the_same_band_and_level_at_any_rate(rate):
    bands = encoder.read([Block("m", tone(700, rate), rate)]).features[0, VIBRATION.bands]
    reference = encoder.read([Block("m", tone(700, 48_000), 48_000)]).features[0, VIBRATION.bands]
    assert VIBRATION.band_hz[np.nanargmax(bands)] == pytest.approx(700, rel=0.05)
    assert np.nanmax(bands) == pytest.approx(np.nanmax(reference), abs=0.1)
    assert np.isnan(bands[rate / 2 < VIBRATION.band_hz]).all()


@pytest.mark.parametrize("frames", [512, 513, 2560, 12_000, 60_000])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_any_length_and_up_to_three_channels(frames, channels):
    samples = np.random.default_rng(1).normal(size=(channels, frames))
    readings = encoder.read([Block("m", samples, 12_000, rpm=1500)])
    assert len(readings.features) == channels
    assert readings.level == pytest.approx(10 * np.log10(0.84), abs=1.2)


def test_orders_follow_the_shaft_and_need_an_rpm():
    with_rpm, without = encoder.read(
        [Block("m", tone(60, 12_000), 12_000, rpm=r) for r in (1200, None)]
    ).features
    assert VIBRATION.shaft_orders[with_rpm[VIBRATION.orders].argmax()] == 3
    assert with_rpm[VIBRATION.orders].max() == pytest.approx(-3, abs=0.1)
    assert np.isnan(without[VIBRATION.orders.start :]).all()


@pytest.mark.parametrize(("condition", "order"), [("faulty_bearing", 3.585), ("inner_race", 5.415)])
@pytest.mark.parametrize("speed", [0.6, 1.0])
def test_the_envelope_finds_a_bearings_order_and_the_comb_the_speed(condition, order, speed):
    block = SimulatedMotor("m").block(Duty(speed, condition=condition, severity=0.5))
    readings = encoder.read([block])
    assert VIBRATION.envelope_orders[
        np.nanargmax(readings.features[0, VIBRATION.envelope])
    ] == pytest.approx(order, abs=0.15)
    healthy = encoder.read([SimulatedMotor("m").block(Duty(speed))])
    assert SPEEDS[healthy.combs.argmax()] == pytest.approx(block.rpm / 60, rel=0.02)


@pytest.mark.parametrize(
    ("unit", "amplitude"), [("m/s2", 3.1416), ("g", 0.32035), ("mm/s", 10), ("in/s", 0.3937)]
)
def test_one_motion_reads_the_same_in_every_unit(unit, amplitude):
    readings = encoder.read([Block("m", tone(50, 12_000, amplitude=amplitude), 12_000, unit=unit)])
    assert 1000 * readings.integrated_rms[0] == pytest.approx(10 / np.sqrt(2), rel=0.005)


def test_sensors_whose_lengths_and_rates_differ_a_little_are_read_together():
    blocks = [Block("m", np.zeros(12_000 + n), 12_000 + n / 10) for n in range(30)]
    assert len(list(stacks(blocks, 10**6))) <= 2


def test_a_row_does_not_depend_on_its_batch():
    blocks = [
        SimulatedMotor(f"m{n}", rate=rate).block() for n, rate in enumerate([12_000, 20_000] * 3)
    ]
    blocks.append(Block("broken", np.full(12_000, np.nan), 12_000))
    alone = np.vstack([encoder.read([block]).features for block in blocks])
    np.testing.assert_allclose(encoder.read(blocks).features, alone, atol=2e-3)


@pytest.mark.parametrize("schema", [VIBRATION, CURRENT])
def test_torch_reads_what_numpy_does(schema):
    random, blocks = np.random.default_rng(0), []
    for rate, seconds, channels in [(12_000, 1, 1), (25_600, 0.05, 2), (800, 5, 3)]:
        turns = 50 * np.arange(round(rate * seconds)) / rate + np.arange(channels)[:, None] / 3
        for rpm, unit in [(1475, "g"), (None, "g"), (0, "g"), (30_000, "mm/s"), (None, "m/s2")]:
            samples = np.sin(2 * np.pi * turns) + random.normal(0, 0.1, turns.shape)
            blocks.append(Block("m", samples, rate, rpm=rpm, unit=unit))
    ours = encoder.read(blocks, schema)
    torchs = SpectralEncoder(device=TorchDevice("cpu")).read(blocks, schema)
    for name in ("features", "combs", "level", "sway", "rms", "integrated_rms", "shaft_hz"):
        np.testing.assert_allclose(getattr(torchs, name), getattr(ours, name), 1e-3, 0.01)


def test_the_default_encoders_fingerprint_stays_the_one_in_stored_registries():
    assert encoder.fingerprint == "spectral-a32e962d608d"


def test_an_encoder_survives_its_file(tmp_path):
    saved = untrained_cnn()
    save_encoder(saved, tmp_path / "cnn.safetensors")
    assert load_encoder(tmp_path / "cnn.safetensors", "cpu").fingerprint == saved.fingerprint
    assert saved.fingerprint != untrained_cnn().fingerprint


def test_mistakes_are_named(tmp_path):
    (tmp_path / "other").write_bytes(b"not a model at all")
    with pytest.raises(JudderError, match="not an encoder"):
        load_encoder(tmp_path / "other")
    with pytest.raises(JudderError, match="is not auto, cpu"):
        load_encoder(device="tpu")
    with pytest.raises(JudderError, match="no CUDA device"):
        load_encoder(device=f"cuda:{torch.cuda.device_count()}")
