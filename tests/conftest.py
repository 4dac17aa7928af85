import os
import secrets
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

from judder.registry import open_store
from judder.stream import Kafka
from rig import JudderProcess, KafkaServer, Missing, RedisServer

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def _skip_if_missing():
    """A missing server is a skip for a developer, and a failure in CI."""
    try:
        return (yield)
    except Missing as error:
        if os.environ.get("JUDDER_TEST_STRICT"):
            raise
        pytest.skip(str(error))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    return (yield from _skip_if_missing())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    return (yield from _skip_if_missing())


@pytest.fixture(scope="session")
def samples():
    """A folder of real recordings: see CONTRIBUTING.md."""
    folder = os.environ.get("JUDDER_TEST_DATA")
    if not folder:
        pytest.skip("JUDDER_TEST_DATA names no folder of real recordings")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def kafka_server(tmp_path_factory):
    with KafkaServer(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture
def kafka(kafka_server):
    """Topics of the test's own."""
    topics = Kafka(kafka_server.address, f"test-{secrets.token_hex(4)}")
    topics.create_topics(partitions=4)
    return topics


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def place(request, tmp_path):
    return (
        tmp_path / "data"
        if request.param == "sqlite"
        else request.getfixturevalue("redis_server").url
    )


@pytest.fixture
def store(place):
    opened = open_store(place)
    yield opened
    opened.close()


@pytest.fixture
def stack():
    with ExitStack() as processes:
        yield processes


@pytest.fixture
def fleet_settings(kafka, redis_server):
    return {
        "kafka": kafka.brokers,
        "topic_prefix": kafka.prefix,
        "redis": redis_server.url,
        "learn_windows": 20,
        "settle_hours": 0,
    }


@pytest.fixture
def start_judder(stack, tmp_path):
    def start(command, **settings):
        log = tmp_path / f"{command}-{secrets.token_hex(2)}.log"
        return stack.enter_context(JudderProcess(command, log, **settings))

    return start


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """A CA, and the certificates that it signed for localhost and for a client."""
    import trustme
    from cryptography.hazmat.primitives.serialization import (
        Encoding,
        NoEncryption,
        PrivateFormat,
        load_pem_private_key,
    )

    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA(key_type=trustme.KeyType.RSA)
    issued = authority.issue_cert("localhost", "127.0.0.1", key_type=trustme.KeyType.RSA)
    key = load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
    )
    authority.cert_pem.write_to_path(folder / "ca.pem")
    (folder / "server.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())
    client = authority.issue_cert("gateway.example")
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    client.private_key_pem.write_to_path(folder / "client.key")
    return SimpleNamespace(
        ca=folder / "ca.pem",
        server=folder / "server.pem",
        client=folder / "client.pem",
        client_key=folder / "client.key",
    )
