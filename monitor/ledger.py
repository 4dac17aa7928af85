"""Motors' state between the store and memory. A motor has one owner at a time."""

import secrets
from collections.abc import Collection, Iterable

from ..registry.baseline import Baseline, baselines_key
from ..registry.codec import decode, encode
from ..registry.knowledge import Knowledge
from ..registry.store import UNCAPPED, Store, Writes
from ..signals import JudderError
from .motor import Motor, Sensor
from .samples import Sample
from .state import MotorState, SensorState


class Fenced(JudderError):
    """Another process has taken these motors over, and nothing was written."""


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.motors: dict[str, Motor] = {}
        self.alerts = Writes()  # stored before they are published
        self.rest = Writes()  # stored once results have been delivered
        self.touched: dict[str, Motor] = {}
        self._leases: dict[str, bytes | None] = {}

    def take(self, shards: Iterable[str]) -> None:
        """Become the owner of these shards of the fleet. Earlier owners can no longer write."""
        leases = {f"owner/{shard}": secrets.token_bytes(8) for shard in shards}
        self.store.commit(Writes(put=leases))
        self._leases = dict(leases)
        self.motors = {}
        self.abandon()

    def abandon(self) -> None:
        """Go back to the last checkpoint."""
        for name in self.touched:
            self.motors.pop(name, None)
        self.alerts, self.rest, self.touched = Writes(), Writes(), {}

    def fetch(self, names: Collection[str], knowledge: Knowledge) -> None:
        if missing := [name for name in names if name not in self.motors]:
            self.motors |= {motor.name: motor for motor in self.read(missing, knowledge)}
        self.touched.update({name: self.motors[name] for name in names})

    def read(self, names: list[str], knowledge: Knowledge) -> list[Motor]:
        """As checkpointed, whoever owns them."""
        motors = []
        for name, data in zip(names, self.store.get([f"state/{n}" for n in names]), strict=True):
            state = decode(data, MotorState) if data else MotorState()
            sensors = {key: Sensor(name, key, sensor) for key, sensor in state.sensors.items()}
            motors.append(Motor(name, state, knowledge.settings(name), sensors))
        self._read_baselines([sensor for motor in motors for sensor in motor.sensors.values()])
        return motors

    def start_sensor(self, motor: Motor, name: str, generation: int) -> Sensor:
        """Begin a sensor's life, or a new generation of it, or go back to the one before."""
        state = SensorState(generation)
        if old := motor.sensors.get(name):
            state.timeline, state.fault = old.state.timeline, old.state.fault
            if generation > old.state.generation:
                state.earlier_generation = old.state.generation
                if old.state.earlier_generation is not None:
                    self._discard(
                        Sensor(motor.name, name, SensorState(old.state.earlier_generation))
                    )
            else:
                self._discard(old)
        sensor = motor.sensors[name] = Sensor(motor.name, name, state)
        motor.state.sensors[name] = state
        if old:
            self._read_baselines([sensor])
        return sensor

    def baseline_before(self, sensor: Sensor, channel: int) -> Baseline | None:
        generation = sensor.state.earlier_generation
        if generation is None:
            return None
        (data,) = self.store.get([baselines_key(sensor.motor, sensor.name, generation)])
        return dict(enumerate(decode(data, list[Baseline | None]))).get(channel) if data else None

    def keep_sample(self, sensor: Sensor, sample: Sample) -> None:
        sensor.channels[sample.channel].samples.append(sample)
        self.rest.push.append((sensor.samples_key, encode(sample), UNCAPPED))

    def keep_learning(self, sensor: Sensor) -> None:
        """Rewrite a sensor's baselines, and the samples that it still needs."""
        key, rest = sensor.samples_key, self.rest
        rest.put[sensor.baselines_key] = encode([channel.baseline for channel in sensor.channels])
        rest.delete.append(key)
        rest.push = [push for push in rest.push if push[0] != key]
        rest.push += [(key, encode(s), UNCAPPED) for c in sensor.channels for s in c.samples]

    def store_alerts(self) -> None:
        if self.alerts:
            self._commit(self.alerts)
            self.alerts = Writes()

    def checkpoint(self) -> None:
        self.rest.put.update({f"state/{n}": encode(m.state) for n, m in self.touched.items()})
        if self.rest:
            self._commit(self.rest)
        self.rest, self.touched = Writes(), {}

    def _commit(self, writes: Writes) -> None:
        writes.expect |= self._leases
        try:
            if not self.store.commit(writes):
                raise Fenced("another process has taken over these motors")
        except BaseException:
            self.abandon()
            raise

    def _discard(self, sensor: Sensor) -> None:
        self.rest.delete += [sensor.baselines_key, sensor.samples_key]

    def _read_baselines(self, sensors: list[Sensor]) -> None:
        for sensor, data in zip(
            sensors, self.store.get([s.baselines_key for s in sensors]), strict=True
        ):
            baselines = decode(data, list[Baseline | None]) if data else []
            sensor.have_channels(len(baselines))
            for channel, baseline in zip(sensor.channels, baselines, strict=False):
                sensor.use(channel, baseline)
        learning = [s for s in sensors if not (s.channels and all(c.settled for c in s.channels))]
        for sensor, items in zip(
            learning, self.store.series([s.samples_key for s in learning]), strict=True
        ):
            for sample in (decode(item, Sample) for item in items):
                sensor.have_channels(sample.channel + 1)
                channel = sensor.channels[sample.channel]
                channel.samples.append(sample)
                channel.state.clock = max(channel.state.clock, sample.clock)
