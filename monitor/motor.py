"""A motor in memory: its checkpointed state, and the baselines that are stored beside it."""

from dataclasses import dataclass, field

from ..embedding.shot import Shot
from ..registry.baseline import Baseline, baselines_key, samples_key
from ..registry.records import MotorSettings, Normal
from .gate import Reference
from .samples import Sample
from .state import ChannelState, MotorState, SensorState


@dataclass(slots=True, eq=False)
class Channel:
    number: int
    place: str  # among all of the motor's channels
    state: ChannelState
    baseline: Baseline | None = None
    reference: Reference | None = None
    samples: list[Sample] = field(default_factory=list)
    shots: list[Shot] = field(default_factory=list)  # of the present suspicion

    @property
    def settled(self) -> bool:
        return self.baseline is not None and self.baseline.settled


@dataclass(slots=True, eq=False)
class Sensor:
    motor: str
    name: str
    state: SensorState
    channels: list[Channel] = field(default_factory=list)
    normals: list[Normal] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.have_channels(len(self.state.channels))

    @property
    def baselines_key(self) -> str:
        return baselines_key(self.motor, self.name, self.state.generation)

    @property
    def samples_key(self) -> str:
        return samples_key(self.motor, self.name, self.state.generation)

    def have_channels(self, count: int) -> None:
        states = self.state.channels
        states += [ChannelState() for _ in range(count - len(states))]
        for number in range(len(self.channels), count):
            self.channels.append(Channel(number, f"{self.name}\t{number}", states[number]))

    def use(self, channel: Channel, baseline: Baseline | None) -> None:
        channel.baseline = baseline
        normals = [normal for normal in self.normals if normal.channel == channel.number]
        channel.reference = Reference(baseline, normals) if baseline else None


@dataclass(slots=True, eq=False)
class Motor:
    name: str
    state: MotorState
    settings: MotorSettings
    sensors: dict[str, Sensor] = field(default_factory=dict)
    version: int = -1  # of the knowledge that it has caught up with
    changed: bool = False  # in a way that its summary shows
