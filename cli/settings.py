"""Every setting, once: its type, its default and its help."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

STORE = ("data_dir", "redis")
MODEL = ("encoder", "device", "metric")
POLICY = ("window", "learn_windows", "settle_hours", "sensitivity", "max_motors")
KAFKA = (
    "kafka",
    "topic_prefix",
    "kafka_tls",
    "kafka_ca",
    "kafka_certificate",
    "kafka_key",
    "kafka_username",
    "kafka_password",
    "kafka_mechanism",
)
LISTENING = (
    "host",
    "port",
    "public_url",
    "allowed_hosts",
    "tls_certificate",
    "tls_key",
    "metrics_token",
)


def _setting(default: Any, text: str, low: float | None = None, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": text, "min": low, "max": high})


@dataclass(frozen=True, repr=False)  # it holds secrets
class Settings:
    """What a command was given, over the defaults."""

    data_dir: Path = _setting(Path("judder-data"), "The embedded mode's data folder.")
    redis: str = _setting(
        "", "A Redis URL, such as redis://localhost:6379. It turns the fleet mode on."
    )
    retention_days: float = _setting(365, "How long to keep settled alerts and history.", 1, 1e5)

    encoder: Path | None = _setting(None, "A file from `judder train`. The default needs none.")
    device: str = _setting("auto", "auto, cpu, cuda or cuda:N.")
    metric: Literal["cosine", "euclidean"] | None = _setting(
        None, "How faults are compared. A new registry records it."
    )

    window: float = _setting(1.0, "Seconds of signal to a verdict.", 1e-3, 600)
    learn_windows: int = _setting(120, "Running windows before a motor's first verdict.", 1, 2000)
    settle_hours: float = _setting(24, "Running hours that its final baseline covers.", 0, 2400)
    sensitivity: Literal["low", "normal", "high"] = _setting(
        "normal", "For motors that have none of their own."
    )
    max_motors: int = _setting(200_000, "Signal from any further motor is refused.", 1, 10_000_000)

    kafka: str = _setting("localhost:9092", "Kafka brokers, with commas between them.")
    topic_prefix: str = _setting("judder", "Of the topics and the consumer group.")
    partitions: int = _setting(
        12, "For topics that have to be made: the most workers that can share them.", 1, 10_000
    )
    kafka_tls: bool = _setting(False, "Use TLS. A user name, a CA or a certificate implies it.")
    kafka_ca: Path | None = _setting(None, "The CA that signed the brokers' certificates.")
    kafka_certificate: Path | None = _setting(None, "This client's own, for mutual TLS.")
    kafka_key: Path | None = _setting(None, "Its key, unless the certificate's file holds that.")
    kafka_username: str = _setting("", "For SASL.")
    kafka_password: str = _setting("", "Best given as a variable.")
    kafka_mechanism: Literal["SCRAM-SHA-256", "SCRAM-SHA-512", "PLAIN"] = _setting(
        "SCRAM-SHA-512", "For SASL."
    )
    pack_verdicts: bool = _setting(False, "Send verdicts as JSON arrays, many to a message.")
    metrics_host: str = _setting(
        "127.0.0.1", "Where a worker serves /metrics, /healthz and /readyz."
    )
    metrics_port: int = _setting(8471, "0 takes any free port.", 0, 65_535)

    host: str = _setting("127.0.0.1", "Any other address needs users or tokens.")
    port: int = _setting(8470, "0 takes any free port.", 0, 65_535)
    public_url: str = _setting("", "The address that people use, if it has another name.")
    allowed_hosts: str = _setting("", "More names for this server, with commas between them.")
    tls_certificate: Path | None = _setting(None, "To serve HTTPS.")
    tls_key: Path | None = _setting(None, "The certificate's key.")
    metrics_token: str = _setting("", "A bearer token that may read /metrics, and nothing else.")
    admin_password: str = _setting("", "Makes the user `admin`, if there are no users yet.")

    url: str = _setting("", "Send to this console over HTTP, and not to Kafka.")
    token: str = _setting("", "With --url: a token that has the ingest role.")
    mqtt: str = _setting("mqtt://localhost:1883", "The MQTT broker. mqtts:// uses TLS.")
    mqtt_topic: str = _setting(
        "judder/{motor}", "May also hold {sensor}, + and #, and begin with $share/GROUP/."
    )
    mqtt_username: str = _setting("", "For the MQTT broker.")
    mqtt_password: str = _setting("", "Best given as a variable.")
    mqtt_ca: Path | None = _setting(None, "The CA that signed the MQTT broker's certificate.")
    mqtt_client_id: str = _setting("judder-bridge", "Each bridge needs its own, and keeps it.")
    mqtt_fields: str = _setting("", "The sender's JSON names, such as samples=data,sample_rate=fs.")
