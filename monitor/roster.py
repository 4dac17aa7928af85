"""Finding the motor and sensor that a block belongs to, up to date with what people have said."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..registry.knowledge import Knowledge
from ..signals import BadSignal, Block
from .ledger import Ledger
from .motor import Channel, Motor, Sensor

MAX_SENSORS = 32


class Turn(NamedTuple):
    motor: Motor
    sensor: Sensor
    block: Block
    window: Block
    rows: slice


def _sensor_for(ledger: Ledger, motor: Motor, block: Block, knowledge: Knowledge) -> Sensor:
    if motor.version != knowledge.version:
        _catch_up(ledger, motor, knowledge)
    sensor = motor.sensors.get(block.sensor)
    if sensor is None:
        if len(motor.sensors) >= MAX_SENSORS:
            raise BadSignal(f"motor {motor.name!r} already has {MAX_SENSORS} sensors")
        sensor = ledger.start_sensor(
            motor, block.sensor, knowledge.generation(motor.name, block.sensor)
        )
        motor.changed = True
    if len(block.samples) > len(sensor.channels):
        sensor.have_channels(len(block.samples))
    return sensor


def _as_learned(block: Block, motor: Motor, sensor: Sensor) -> Block:
    """The block with the motor's nominal speed if it has none, and in terms its baseline knows.

    A sensor that began with no unit stays without, or declaring one would look like a fault.
    """
    state = sensor.state
    if state.unit is None or (state.unit and block.unit):
        state.unit = block.unit
    rpm = motor.settings.rpm if block.rpm is None else block.rpm
    return (
        block
        if (rpm, state.unit) == (block.rpm, block.unit)
        else replace(block, rpm=rpm, unit=state.unit)
    )


def cut(
    ledger: Ledger, blocks: Sequence[Block], knowledge: Knowledge, seconds: float
) -> tuple[list[Turn], list[Channel]]:
    """Every window in order, and the channel that each of their rows belongs to."""
    ledger.fetch(dict.fromkeys(block.motor for block in blocks), knowledge)
    turns: list[Turn] = []
    channels: list[Channel] = []
    for block in blocks:
        motor = ledger.motors[block.motor]
        sensor = _sensor_for(ledger, motor, block, knowledge)
        for window in _as_learned(block, motor, sensor).windows(seconds):
            first = len(channels)
            channels += sensor.channels[: len(window.samples)]
            turns.append(Turn(motor, sensor, block, window, slice(first, len(channels))))
    return turns, channels


def _catch_up(ledger: Ledger, motor: Motor, knowledge: Knowledge) -> None:
    motor.version, motor.settings = knowledge.version, knowledge.settings(motor.name)
    normals = knowledge.normals_by_motor.get(motor.name, [])
    for name, sensor in list(motor.sensors.items()):
        generation = knowledge.generation(motor.name, name)
        if generation != sensor.state.generation:
            sensor = ledger.start_sensor(motor, name, generation)
            motor.changed = True
            episode = motor.state.condition
            if episode and any(place.sensor == name for place in episode.alert.places):
                episode.alert.cleared = True
        own = [normal for normal in normals if normal.sensor == name]
        if [normal.id for normal in own] != [normal.id for normal in sensor.normals]:
            sensor.normals = own
            for channel in sensor.channels:
                sensor.use(channel, channel.baseline)
