"""Where Kafka is, and Judder's topics on it."""

import logging
import re
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...signals import JudderError
from .wire import MAX_BYTES

Topic = Literal["signal", "shots", "verdicts", "alerts", "dead-letters"]
Mechanism = Literal["SCRAM-SHA-256", "SCRAM-SHA-512", "PLAIN"]
_DAY_MS = 86_400_000
RETENTION_DAYS: dict[Topic, int] = {
    "signal": 1,
    "shots": 7,
    "verdicts": 1,
    "alerts": 30,
    "dead-letters": 7,
}
MAX_RECORD_BYTES = 2 * MAX_BYTES  # so that a block over the limit can still be dead-lettered
# Hosted brokers refuse a topic that asks for more than they allow. None takes their default.
_SIZES_TO_ASK = (MAX_RECORD_BYTES, 8 * 2**20, 4 * 2**20, 2 * 2**20, None)


class KafkaUnavailable(JudderError):
    """Kafka cannot be reached, or refuses a request."""


@dataclass(frozen=True)
class Kafka:
    """The brokers, how to log in to them, and the names of one fleet's topics.

    >>> Kafka("kafka-1:9092,kafka-2:9092", prefix="mill").topic("signal")
    'mill.signal'
    """

    brokers: str = "localhost:9092"
    prefix: str = "judder"  # of the topics and the consumer group
    tls: bool = False  # always on with a user name, a CA file or a certificate
    ca_file: Path | None = None
    username: str = ""
    password: str = field(default="", repr=False)
    mechanism: Mechanism = "SCRAM-SHA-512"
    certificate: Path | None = None  # the client's own, in PEM, for mutual TLS
    key: Path | None = None  # unless the certificate's file holds it too

    def __post_init__(self) -> None:
        if self.key and not self.certificate:
            raise JudderError("a client key for Kafka needs its certificate")
        if not all(re.fullmatch(r"([\w.-]+|\[[\w:]+\])(:\d{1,5})?", s) for s in self.servers):
            raise JudderError("Kafka's address is not like host:9092 or host-1:9092,host-2:9092")
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", self.prefix):
            raise JudderError("the topic prefix may hold only letters, digits, '.', '_' and '-'")

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in self.brokers.split(",")]

    def topic(self, name: Topic) -> str:
        return f"{self.prefix}.{name}"

    @property
    def is_encrypted(self) -> bool:
        return bool(self.tls or self.ca_file or self.username or self.certificate)

    def ssl_context(self) -> ssl.SSLContext | None:
        if not self.is_encrypted:
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise JudderError(f"cannot load the CA file {self.ca_file}: {error}") from None
        if self.certificate:
            try:  # with no password given, OpenSSL would prompt for an encrypted key's
                context.load_cert_chain(self.certificate, self.key, password="")
            except OSError as error:
                raise JudderError(
                    f"cannot load the client certificate {self.certificate} "
                    f"with an unencrypted key from {self.key or 'the same file'}: {error}"
                ) from None
        return context

    def client_options(self) -> dict[str, Any]:
        """kafka-python and aiokafka take the same."""
        options: dict[str, Any] = {"bootstrap_servers": self.servers}
        if context := self.ssl_context():
            options |= {"ssl_context": context, "security_protocol": "SSL"}
        if self.username:
            options |= {
                "security_protocol": "SASL_SSL",
                "sasl_mechanism": self.mechanism,
                "sasl_plain_username": self.username,
                "sasl_plain_password": self.password,
            }
        return options

    @contextmanager
    def guard(self) -> Iterator[None]:
        from kafka.errors import KafkaError

        try:
            yield
        except KafkaError as error:
            raise KafkaUnavailable(f"cannot use Kafka at {self.brokers}: {error}") from error

    @contextmanager
    def client(
        self, kind: Literal["KafkaAdminClient", "KafkaConsumer", "KafkaProducer"], **options: Any
    ) -> Iterator[Any]:
        import kafka

        logging.getLogger("kafka").setLevel(logging.CRITICAL)  # it raises what it logs
        options |= self.client_options()
        with (
            self.guard(),
            closing(getattr(kafka, kind)(bootstrap_timeout_ms=5000, **options)) as client,
        ):
            yield client

    def create_topics(self, partitions: int) -> None:
        """Those that are missing."""
        with self.client("KafkaAdminClient") as admin:
            existing = set(admin.list_topics())
            for name, days in RETENTION_DAYS.items():
                if self.topic(name) not in existing:
                    count = partitions if name in ("signal", "verdicts") else 1
                    _create_topic(admin, self.topic(name), count, days)
            admin.wait_for_topics([self.topic(name) for name in RETENTION_DAYS])

    def has_been_read(self) -> bool:
        """Whether workers have acknowledged anything before."""
        from kafka.errors import RetriableError
        from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

        patiently = Retrying(  # a new broker takes a moment to have a coordinator
            retry=retry_if_exception_type(RetriableError),
            stop=stop_after_delay(30),
            wait=wait_fixed(0.25),
            reraise=True,
        )
        with self.client("KafkaAdminClient") as admin:
            offsets = patiently(admin.list_group_offsets, self.prefix)[self.prefix]
        return any(committed.offset > 0 for committed in offsets.values())


def _create_topic(admin: Any, topic: str, partitions: int, days: int) -> None:
    from kafka import errors

    for size in _SIZES_TO_ASK:
        configs = {
            "retention.ms": str(days * _DAY_MS),
            # The broker's clock, so that a gateway's wrong one cannot expire its signal.
            "message.timestamp.type": "LogAppendTime",
        } | ({"max.message.bytes": str(size)} if size else {})
        try:
            admin.create_topics({topic: {"num_partitions": partitions, "configs": configs}})
            return
        except errors.TopicAlreadyExistsError:  # another worker was quicker
            return
        except (errors.PolicyViolationError, errors.InvalidConfigurationError):
            if size is None:
                raise
