"""From a gateway's settings to its sender and its bridge."""

import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ...signals import BadSignal, Block, JudderError
from ...signals.units import checked_unit
from ..bridges.joining import Joined, Joiner
from ..bridges.mapping import Mapping
from ..client.cluster import Kafka
from ..client.http_sender import HttpSender
from ..client.producer import Producer
from ..client.sender import Sender
from ..client.spool import Spool
from .settings import GatewaySettings

if TYPE_CHECKING:
    from ..bridges.subscription import Subscription

OPCUA_SPOOL = Path("judder-spool")


def kafka(settings: GatewaySettings) -> Kafka:
    return Kafka(
        settings.kafka,
        settings.topic_prefix,
        settings.kafka_tls,
        settings.kafka_ca,
        settings.kafka_username,
        settings.kafka_password,
        settings.kafka_mechanism,
        settings.kafka_certificate,
        settings.kafka_key,
    )


def sender(settings: GatewaySettings, spool: Path | None = None) -> Sender:
    """The addresses are checked at once. With a spool, nothing needs to answer at them."""
    cluster = kafka(settings)
    http = HttpSender(settings.url, settings.token) if settings.url else None

    def connect() -> Sender:
        if http:
            return http  # it connects again by itself
        cluster.create_topics(settings.partitions)
        return Producer(cluster)

    return Spool(spool, connect, int(settings.spool_mb * 2**20)) if spool else connect()


def run_bridge(settings: GatewaySettings) -> None:
    """Until it is told to stop."""
    bridge: Any
    spool = settings.spool
    if settings.opcua:
        try:
            from ..bridges.opcua import OpcBridge, Server
        except ModuleNotFoundError:
            raise JudderError("OPC UA needs an extra: install judder-gateway[opcua]") from None
        from ..bridges.tags import read_tags

        if not settings.opcua_tags:
            raise JudderError("say which nodes to listen to, with --opcua-tags")
        login = settings.opcua_username, settings.opcua_password
        files = settings.opcua_certificate, settings.opcua_key, settings.opcua_server_certificate
        source: Any = Server(settings.opcua, *login, *files), read_tags(settings.opcua_tags)
        bridge, spool = OpcBridge, spool or OPCUA_SPOOL
    else:
        from ..bridges.mqtt import Bridge

        source, bridge = (subscription(settings),), Bridge
    with sender(settings, spool) as sink:
        running = bridge(*source, sink)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: running.stopping.set())
        running.run()


def subscription(settings: GatewaySettings) -> "Subscription":
    from ..bridges.subscription import Subscription

    given = {"sample_rate": settings.sample_rate, "unit": checked_unit(settings.unit)}
    defaults = {name: value for name, value in given.items() if value}
    return Subscription(
        settings.mqtt,
        settings.mqtt_topic,
        settings.mqtt_username,
        settings.mqtt_password,
        settings.mqtt_ca,
        settings.mqtt_client_id,
        Mapping(settings.mqtt_fields, settings.mqtt_encoding, defaults),
        settings.window,
        settings.mqtt_join,
    )


def dry_run(settings: GatewaySettings, path: Path) -> None:
    """Print what the MQTT bridge would make of a payload, or of one on each line."""
    wanted, refused = subscription(settings), 0
    joiner = Joiner[int](wanted.window, wanted.join)
    done: list[Joined[int]] = []
    for number, payload in enumerate(_payloads(path), 1):
        try:
            done += wanted.read(wanted.example_topic, payload, 1e9, number, joiner)
        except BadSignal as error:
            done.append(Joined([number], refusal=str(error)))
    for joined in [*done, *joiner.overdue(float("inf"))]:
        first, last = joined.receipts[0], joined.receipts[-1]
        which = f"message {first}" if first == last else f"messages {first} to {last}"
        print(
            f"{which}: {_described(joined.block) if joined.block else f'refused: {joined.refusal}'}"
        )
        refused += bool(joined.refusal)
    if refused:
        raise JudderError(f"{refused} would be refused")


def _payloads(path: Path) -> Iterator[bytes]:
    data = sys.stdin.buffer.read() if path == Path("-") else path.read_bytes()
    with suppress(msgspec.MsgspecError, RecursionError):
        lines = [line for line in data.splitlines() if line.strip()]
        if len(lines) > 1 and isinstance(msgspec.json.decode(lines[0]), dict):
            return iter(lines)
    return iter([data])


def _described(block: Block) -> str:
    whose = f"motor {block.motor!r}, sensor {block.sensor!r}"
    if block.is_value:
        return f"{whose}, {block.value:g} {block.unit}"
    (channels, frames), first = block.samples.shape, block.samples[:, 0] * block.scale
    facts = [
        f"{channels} x {frames} samples at {block.rate:g} Hz",
        f"beginning {', '.join(f'{value:.7g}' for value in first)} {block.unit or '(no unit)'}",
        f"{block.rpm:g} rpm" if block.rpm is not None else "no rpm",
    ]
    return ", ".join([whose, *facts])
