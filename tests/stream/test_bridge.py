"""From a real Mosquitto, over TLS with a password, to an alert."""

import getpass
import json
import queue
import signal
import subprocess

import paho.mqtt.client as mqtt
import pytest

from judder.evaluation.rig import JUDDER, Process, free_port, program, wait_for
from judder.registry import Registry
from judder.signals import Duty, JudderError, SimulatedMotor
from judder.stream import wire
from judder.stream.bridge import Bridge, Subscription
from support import judder

PASSWORD = "for-mqtt"


@pytest.fixture
def mosquitto(tmp_path, certificates):
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "plant", PASSWORD], check=True
    )
    port = free_port()
    (tmp_path / "mosquitto.conf").write_text(
        f"user {getpass.getuser()}\npassword_file {tmp_path / 'users'}\nlistener {port} 127.0.0.1\n"
        f"certfile {certificates.server}\nkeyfile {certificates.server}\n"
    )
    with Process(
        [program("mosquitto"), "-c", tmp_path / "mosquitto.conf"], tmp_path / "mosquitto.log", port
    ) as server:
        yield server


@pytest.mark.parametrize("mode", ["embedded", "fleet"])
def test_from_mqtt_to_an_alert_with_nothing_lost_while_the_bridge_is_dead(
    request, mode, mosquitto, certificates, tmp_path, stack, start_judder
):
    if mode == "fleet":
        settings = request.getfixturevalue("fleet_settings")
        judge, place = start_judder("worker", **settings), settings["redis"]
    else:
        place = tmp_path / "data"
        judge = start_judder("serve", data_dir=place, learn_windows=20, settle_hours=0)
        settings = {"url": f"http://127.0.0.1:{judge.port}"}
    settings |= {
        "mqtt": f"mqtts://localhost:{mosquitto.port}",
        "mqtt_ca": certificates.ca,
        "mqtt_username": "plant",
        "mqtt_password": PASSWORD,
        "mqtt_topic": "plant/+/{motor}/{sensor}",
        "mqtt_fields": "samples=data, start=ts",
    }
    variables = {f"JUDDER_{name.upper()}": str(value) for name, value in settings.items()}
    bridge = stack.enter_context(
        Process(
            [*JUDDER, "bridge", "--sample-rate", 12_000], tmp_path / "bridge.log", None, variables
        )
    )
    wait_for("the subscription", lambda: "listening" in bridge.output)

    refused = queue.Queue()
    sensor = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
    sensor.tls_set(str(certificates.ca))
    sensor.username_pw_set("plant", PASSWORD)
    sensor.on_message = lambda _, __, message: refused.put(dict(message.properties.UserProperty))
    sensor.connect("localhost", mosquitto.port)
    sensor.subscribe("judder-bridge/dead-letters")
    sensor.loop_start()
    stack.callback(sensor.loop_stop)
    motor = SimulatedMotor("whatever the block says")

    def publish(count, duty=None):
        for block in motor.blocks(count, duty):
            block.unit, block.scale = "", 1.0
            fields = {"data": block.samples[0].tolist(), "ts": block.start, "rpm": block.rpm}
            payload = json.dumps(fields) if block.sequence % 2 else wire.encode(block)
            sensor.publish("plant/kiln/fan 2/drive end", payload, qos=1).wait_for_publish(10)

    sensor.publish("plant/kiln/fan 2/drive end", '{"samples": []}', qos=1)
    assert "no 'data' field" in refused.get(timeout=20)["reason"]
    publish(21)
    wait_for("verdicts", lambda: judge.metrics()["judder_verdicts_total"] >= 21)
    if mode == "embedded":  # so that the bridge dies holding messages that it could not pass on
        judge.stop()
        publish(5, Duty(condition="unbalance"))
        wait_for("a failed attempt", lambda: "trying again" in bridge.output)
    bridge.stop(signal.SIGKILL)
    publish(5, Duty(condition="unbalance"))
    if mode == "embedded":
        judge.start()
    bridge.start()
    wait_for(
        "the rest",
        lambda: judge.metrics()["judder_verdicts_total"] >= (10 if mode == "embedded" else 26),
    )
    (alert,) = Registry(place).alerts.page()
    assert (alert.motor, alert.places[0].sensor, alert.opened_at) == ("fan 2", "drive end", 24)
    assert bridge.stop() == 0
    assert (
        "refused the connection"
        in judder("bridge", status=1, **settings | {"mqtt_password": "wrong"}).stderr
    )


def test_a_password_never_goes_in_clear_text_over_a_network():
    with pytest.raises(JudderError, match="needs an mqtts://"):
        Bridge(Subscription("mqtt://broker.invalid", username="u", password="p"), sink=None).run()


@pytest.mark.parametrize(
    "options",
    [
        {"topic": "a/{machine}"},
        {"topic": "a/#/b"},
        {"renamed": (("speed", "rpm"),)},
        {"renamed": (("start", "rpm"),)},
    ],
)
def test_a_subscription_that_cannot_work_is_refused(options):
    with pytest.raises(JudderError):
        Subscription("mqtt://localhost", **options)
