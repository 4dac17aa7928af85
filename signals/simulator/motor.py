"""A physical model of an induction motor, as an accelerometer on its housing hears it."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..block import Block
from ..errors import JudderError

CONDITIONS = (
    "normal",
    "faulty_bearing",
    "bowed_rotor",
    "broken_rotor_bars",
    "misalignment",
    "unbalance",
    "phase_loss",
    "voltage_unbalance",
    "inner_race",
)
SUPPLY_HZ = 50.0
POLE_PAIRS = 2
COUNTS_PER_G = 2048  # a 16-bit converter with a range of 16 g
OUTER_RACE_ORDER, INNER_RACE_ORDER = 3.585, 5.415  # a 6205 bearing

# How many times stronger a full-blown fault makes each shaft harmonic.
_SHAFT_FAULTS = {
    "unbalance": {1: 12.0},
    "bowed_rotor": {1: 7.0, 2: 6.0},
    "misalignment": {1: 1.5, 2: 10.0, 3: 7.0, 4: 5.0},
}


@dataclass(frozen=True)
class Duty:
    """What a motor is doing, and what goes on around it."""

    speed: float = 1.0  # the drive's share of supply frequency; 0 is stopped
    load: float = 0.7
    condition: str = "normal"
    severity: float = 1.0
    warmth: float = 0.0  # from -1 to 1 over a day: heat softens the structure and thins the grease
    neighbour: float = 0.0  # how loudly the machine next door comes through, from 0 to 1
    season: float = 0.0  # from -1 to 1 over a year, with twice the effect of a day's warmth
    process: float = 0.0  # flow and material on their way through the driven machine, from 0 to 1
    knock: bool = False  # something strikes the housing, once

    def __post_init__(self) -> None:
        if self.condition not in CONDITIONS:
            raise JudderError(f"condition {self.condition!r} is not one of {', '.join(CONDITIONS)}")


class SimulatedMotor:
    """One motor. Its name and the seed decide its resonances, balance and mounting.

    >>> motor = SimulatedMotor("pump-7")
    >>> block = motor.block(Duty(condition="unbalance"))
    >>> block.samples.shape, block.unit
    ((1, 12000), 'g')
    """

    def __init__(
        self,
        name: str,
        seed: int = 0,
        rate: float = 12_000,
        channels: int = 1,
        start: float = 0,
        sequence: int = 0,
    ) -> None:
        self.name, self.rate, self.time = name, rate, start
        self._random = random = np.random.default_rng([seed, zlib.crc32(name.encode())])
        self._sequence = sequence
        self._turns = self._supply_cycles = 0.0
        self._speed: float | None = None
        self._response: tuple[tuple[int, float], Array] | None = None
        self._full_slip = random.uniform(0.015, 0.035)
        self._rotor_bars = int(random.choice([22, 28, 34, 40]))
        self._carrier_hz = random.choice([2500.0, 3000.0, 4000.0])
        self._neighbour_hz = random.uniform(12, 50)
        self._harmonics = 0.012 * random.lognormal(0, 0.35, 8) / np.arange(1, 9) ** 0.7
        self._hum = 0.004 * random.lognormal(0, 0.3)
        self._mount_hz = random.uniform(14, 21)
        self._modes_hz = random.uniform([300, 1100, 2200, 3400], [800, 1900, 3200, 4600])
        self._mode_gains = random.uniform(2, 7, (channels, 4))
        self._gains = random.lognormal(0, 0.3) * random.uniform(0.7, 1.3, (channels, 1))

    def block(self, duty: Duty | None = None, seconds: float = 1.0) -> Block:
        """The next stretch of signal. Speed moves evenly from the last block's to this one's."""
        duty = duty or Duty()
        frames = round(seconds * self.rate)
        before = duty.speed if self._speed is None else self._speed
        slip = self._full_slip * duty.load
        cycles = np.cumsum(np.linspace(before, duty.speed, frames)) * (SUPPLY_HZ / self.rate)
        turns = self._turns + cycles * ((1 - slip) / POLE_PAIRS)
        supply = self._supply_cycles + cycles
        speed = (before + duty.speed) / 2
        shaft_hz = speed * SUPPLY_HZ * (1 - slip) / POLE_PAIRS

        tones = self._shaft(turns, shaft_hz, speed, duty) + self._neighbour(frames, duty)
        if speed:
            tones += self._magnetic(supply, turns, duty)
        warmth = duty.warmth + 2 * duty.season
        rumble = 0.012 * speed**1.5 * (0.75 + 0.35 * duty.load) * (1 + 0.1 * warmth)
        forces = rumble * self._noise(frames) + self._impacts(turns, speed, duty)
        if duty.process:  # at its loudest it doubles the power of the rumble, under about 1 kHz
            forces += duty.process * rumble * self._smooth_noise(frames, 2300)
        if duty.knock:  # as hard as twenty impacts of a failed bearing
            forces[self._random.integers(frames)] += 16 * self.rate / 12_000
        g = self._gains * (tones + self._ring(forces, warmth))
        g += 0.0008 * self._noise(len(g), frames)

        counts = np.clip(np.rint(g * COUNTS_PER_G), -32768, 32767).astype(np.int16)
        block = Block(
            self.name,
            counts,
            self.rate,
            self.time,
            self._sequence,
            rpm=round(shaft_hz * 60, 1),
            unit="g",
            scale=1 / COUNTS_PER_G,
        )
        self._turns, self._supply_cycles, self._speed = turns[-1], supply[-1], duty.speed
        self._sequence += 1
        self.time += frames / self.rate
        return block

    def blocks(self, count: int, duty: Duty | None = None, seconds: float = 1.0) -> Iterator[Block]:
        return (self.block(duty, seconds) for _ in range(count))

    def wait(self, seconds: float) -> None:
        """Let time pass unheard, as between a burst sensor's readings."""
        self.time += seconds
        self._speed = None

    def remount(self) -> None:
        """Take the sensor off and put it back: its gain and the housing's modes differ a little."""
        self._gains = self._gains * self._random.lognormal(0, 0.1, self._gains.shape)
        self._modes_hz = self._modes_hz * self._random.lognormal(0, 0.015, self._modes_hz.shape)
        self._mode_gains = self._mode_gains * self._random.lognormal(0, 0.1, self._mode_gains.shape)
        self._response = None

    def _smooth_noise(self, frames: int, null_hz: float) -> Array:
        """White noise through a moving mean, whose first null is at this frequency."""
        taps = max(round(self.rate / null_hz), 1)
        return np.convolve(self._noise(frames), np.full(taps, 1 / taps), "same")

    def _noise(self, *shape: int) -> Array:
        return self._random.standard_normal(shape, np.float32)

    def _shaft(self, turns: Array, shaft_hz: float, speed: float, duty: Duty) -> Array:
        """Forces that go round with the shaft, amplified near the resonance of the mount."""
        orders = np.arange(1, len(self._harmonics) + 1)
        amplitudes = self._harmonics * speed**2
        amplitudes *= np.abs(1 + 3 * _resonance(orders * shaft_hz, self._mount_hz, quality=6))
        for order, times in _SHAFT_FAULTS.get(duty.condition, {}).items():
            amplitudes[order - 1] *= 1 + (times - 1) * duty.severity
        angle = _angle(turns)
        harmonics = (np.float32(a) * np.sin(k * angle + k * k) for k, a in enumerate(amplitudes, 1))
        return sum(harmonics, np.zeros_like(angle))

    def _magnetic(self, supply: Array, turns: Array, duty: Duty) -> Array:
        """Pull at twice supply frequency, rotor bars passing the slots, and the drive's carrier."""
        hum = self._hum * (0.6 + 0.6 * duty.load)
        pull, bars = _angle(2 * supply), _angle(self._rotor_bars * turns)
        carrier = _angle(self._carrier_hz / self.rate * np.arange(len(turns)))
        signal = np.sin(pull) + 0.4 * np.sin(2 * pull) + np.sin(bars) * (1 + 0.3 * np.cos(pull))
        if self._carrier_hz < 0.4 * self.rate:
            signal += 1.5 * np.sin(carrier) * np.cos(pull)
        if duty.condition == "voltage_unbalance":
            signal += duty.severity * 16 * np.sin(pull)
        elif duty.condition == "phase_loss":
            pulses = sum(np.sin(k * pull) / k**0.5 for k in range(1, 6))
            signal += duty.severity * (30 * pulses + 12 * np.sin(bars) * np.cos(pull))
        elif duty.condition == "broken_rotor_bars":
            pole_pass = 1 + np.cos(_angle(2 * (supply - POLE_PAIRS * turns)))
            sidebands = np.sin(bars) * np.cos(_angle(turns)) + np.sin(
                _angle(2 * self._rotor_bars * turns)
            )
            signal += duty.severity * (14 + 3 * pole_pass) * sidebands
        return np.float32(hum) * signal

    def _impacts(self, turns: Array, speed: float, duty: Duty) -> Array:
        """Rollers striking a pit, each a little early or late because they slip."""
        forces = np.zeros(len(turns), np.float32)
        order = {"faulty_bearing": OUTER_RACE_ORDER, "inner_race": INNER_RACE_ORDER}.get(
            duty.condition
        )
        if order:
            strikes = np.arange(np.ceil(turns[0] * order), turns[-1] * order)
            at = (strikes + self._random.normal(0, 0.01, len(strikes))) / order
            strength = self._random.uniform(0.7, 1.3, len(at)) * duty.severity * speed**1.5
            if duty.condition == "inner_race":  # the pit turns in and out of the load zone
                strength *= 1 + 0.6 * np.cos(2 * np.pi * at)
            frames = np.minimum(np.searchsorted(turns, at), len(turns) - 1)
            forces[frames] = 0.8 * strength * self.rate / 12_000
        return forces

    def _neighbour(self, frames: int, duty: Duty) -> Array | float:
        if not duty.neighbour:
            return 0.0
        angle = _angle(self._neighbour_hz * (self.time + np.arange(frames) / self.rate))
        rumble = 0.004 * self._smooth_noise(frames, 700)  # the floor passes low frequencies
        shaking = 0.003 * np.sin(angle) + 0.0015 * np.sin(2 * angle) + rumble
        return duty.neighbour * shaking

    def _ring(self, forces: Array, warmth: float) -> Array:
        """What each axis hears once the forces have rung the housing's modes."""
        state = len(forces), round(warmth, 2)
        if self._response is None or self._response[0] != state:
            hz = np.fft.rfftfreq(len(forces), 1 / self.rate).astype(np.float32)
            modes = (self._modes_hz * (1 - 0.015 * state[1])).astype(np.float32)
            gains = self._mode_gains.astype(np.float32)
            self._response = state, 0.3 + gains @ _resonance(hz, modes[:, None], quality=12)
        return np.fft.irfft(np.fft.rfft(forces) * self._response[1], len(forces))


def _angle(cycles: Array) -> Array:
    return ((cycles - np.floor(cycles)) * (2 * np.pi)).astype(np.float32)


def _resonance(hz: Array, natural_hz: Array | float, quality: float) -> Array:
    """A mode's complex response, which peaks at 1."""
    damping = 1j * hz * natural_hz / quality
    return damping / (natural_hz**2 - hz**2 + damping)
