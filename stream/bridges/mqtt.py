"""From MQTT to Kafka or a console. Only what is safely passed on is acknowledged."""

import logging
import queue
import ssl
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from tenacity import Retrying, retry_if_exception_type, stop_when_event_set, wait_fixed

from ...signals import BadSignal, Block, JudderError
from ..client import wire
from ..client.address import is_loopback
from ..client.producer import DeliveryFailed, Sink
from .subscription import Subscription

log = logging.getLogger(__name__)
IN_FLIGHT = 256
SESSION_SECONDS = 7 * 86_400


class Bridge:
    """One MQTT session, whose blocks go to a sink."""

    def __init__(self, subscription: Subscription, sink: Sink) -> None:
        self._subscription, self._sink = subscription, sink
        # Bounded, since a broker does not wait for acknowledgements of QoS 0.
        self._inbox: queue.Queue[tuple[mqtt.MQTTMessage, float, int]] = queue.Queue(4 * IN_FLIGHT)
        self._refusal: str | None = None
        self._connection = 0
        self.subscribed, self.stopping = threading.Event(), threading.Event()
        self._client = mqtt.Client(
            CallbackAPIVersion.VERSION2,
            subscription.client_id,
            protocol=mqtt.MQTTv5,
            manual_ack=True,
        )
        self._client.on_connect, self._client.on_subscribe = self._connected, self._granted
        self._client.on_message = self._received

    def run(self) -> None:
        """Until `stopping` is set."""
        self._connect()
        self._client.loop_start()
        try:
            while not self.stopping.is_set():
                if self._refusal:
                    raise JudderError(self._refusal)
                batch = []
                with suppress(queue.Empty):
                    batch.append(self._inbox.get(timeout=0.2))
                    while len(batch) < IN_FLIGHT:
                        batch.append(self._inbox.get_nowait())
                self._forward(batch)
        finally:
            self.stopping.set()
            self._client.disconnect()
            self._client.loop_stop()

    def _connect(self) -> None:
        wanted = self._subscription
        address = urlsplit(wanted.url)
        if address.scheme not in ("mqtt", "mqtts") or not address.hostname or address.username:
            raise JudderError("the broker's URL is not like mqtts://host:8883 or mqtt://host:1883")
        secure = address.scheme == "mqtts"
        if (
            wanted.ca_file or (wanted.password and not is_loopback(address.hostname))
        ) and not secure:
            raise JudderError("a password or a CA file needs an mqtts:// URL")
        if wanted.username:
            self._client.username_pw_set(wanted.username, wanted.password)
        # A lasting session, so that the broker keeps what is sent while the bridge is away.
        properties = Properties(PacketTypes.CONNECT)
        properties.SessionExpiryInterval, properties.ReceiveMaximum = SESSION_SECONDS, IN_FLIGHT
        try:
            if secure:
                self._client.tls_set_context(ssl.create_default_context(cafile=wanted.ca_file))
            port = address.port or (8883 if secure else 1883)
            self._client.connect(address.hostname, port, clean_start=False, properties=properties)
        except (OSError, ValueError) as error:
            raise JudderError(f"cannot use MQTT at {address.netloc}: {error}") from None

    def _connected(self, client: mqtt.Client, _: Any, __: Any, reason: Any, ___: Any) -> None:
        self._connection += 1
        if not reason.is_failure:
            # Not retained messages: they are old, and would come again at each connection.
            options = mqtt.SubscribeOptions(qos=1, retainHandling=2)  # type: ignore[attr-defined]
            client.subscribe(self._subscription.filter, options=options)
        elif not self.subscribed.is_set():
            self._refusal = f"the MQTT broker refused the connection: {reason}"

    def _granted(self, _: mqtt.Client, __: Any, ___: int, reasons: list[Any], ____: Any) -> None:
        if reasons[0].is_failure:
            self._refusal = f"the MQTT broker refused the subscription: {reasons[0]}"
        else:
            log.info("listening to %s", self._subscription.filter)
            self.subscribed.set()

    def _received(self, _: mqtt.Client, __: Any, message: mqtt.MQTTMessage) -> None:
        while not self.stopping.is_set():
            with suppress(queue.Full):
                return self._inbox.put((message, time.time(), self._connection), timeout=0.2)
        return None

    def _forward(self, batch: list[tuple[mqtt.MQTTMessage, float, int]]) -> None:
        blocks = []
        for message, arrived, _ in batch:
            try:
                blocks.append(
                    self._subscription.read(message.topic, bytes(message.payload), arrived)
                )
            except BadSignal as error:
                self._refuse(message.topic, bytes(message.payload), error)
        if self._deliver(blocks):
            for message, _, connection in batch:
                if connection == self._connection:  # otherwise the broker is sending it again
                    self._client.ack(message.mid, message.qos)

    def _deliver(self, blocks: list[Block]) -> bool:
        """Returns False if the bridge is stopped first."""
        attempts = Retrying(
            sleep=self.stopping.wait,  # type: ignore[arg-type]
            retry=retry_if_exception_type(DeliveryFailed),
            stop=stop_when_event_set(self.stopping),
            wait=wait_fixed(2),
            before_sleep=lambda at: log.warning(
                "%s; trying again", at.outcome and at.outcome.exception()
            ),
            reraise=True,
        )
        try:
            attempts(self._send, blocks)
        except DeliveryFailed:
            return False
        except BadSignal as error:
            if len(blocks) > 1:
                return all(self._deliver([block]) for block in blocks)
            self._refuse(blocks[0].motor, wire.encode(blocks[0]), error)
        return True

    def _send(self, blocks: list[Block]) -> None:
        if self.stopping.is_set():
            raise DeliveryFailed("the bridge is stopping", blocks)
        for block in blocks:
            self._sink.send_block(block)
        self._sink.flush()

    def _refuse(self, source: str, payload: bytes, error: BadSignal) -> None:
        """Hand it back to the broker, with the reason, for whoever listens for dead letters."""
        log.warning("refused a message from %r: %s", source, error)
        properties = Properties(PacketTypes.PUBLISH)
        properties.UserProperty = [("reason", ascii(str(error))[1:-1]), ("topic", source)]
        topic = f"{self._subscription.client_id}/dead-letters"
        if not self._subscription.covers(topic):
            self._client.publish(topic, payload[: wire.MAX_BYTES], qos=1, properties=properties)
