"""Kafka over TLS with SCRAM, and Redis over TLS with a password."""

from urllib.request import urlopen

from judder.stream import Kafka
from rig import KafkaServer, RedisServer, free_port
from support import judder, read_topic

SECRET = "s3cret-Value"


def test_the_loop_runs_on_secured_servers_and_no_secret_shows(
    tmp_path, stack, certificates, start_judder
):
    secured = {
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificates.server,
    }
    broker = stack.enter_context(
        KafkaServer(tmp_path / "kafka", secured, f"SCRAM-SHA-512=[name=judder,password={SECRET}]")
    )
    port = free_port()
    tls = [
        "--tls-port",
        port,
        "--tls-cert-file",
        certificates.server,
        "--tls-key-file",
        certificates.server,
        "--tls-auth-clients",
        "no",
    ]
    stack.enter_context(RedisServer(tmp_path / "redis", [*tls, "--requirepass", SECRET]))
    settings = {
        "kafka": f"localhost:{broker.secure_port}",
        "kafka_ca": certificates.ca,
        "kafka_username": "judder",
        "kafka_password": SECRET,
        "redis": f"rediss://:{SECRET}@localhost:{port}?ssl_ca_certs={certificates.ca}",
        "learn_windows": 20,
        "settle_hours": 0,
        "partitions": 2,
    }
    worker = start_judder("worker", **settings)
    runs = [
        judder(
            "send", "--simulate", 1, "--seconds", 30, "--fault", "motor-1=unbalance@22", **settings
        )
    ]
    kafka = Kafka(settings["kafka"], ca_file=certificates.ca, username="judder", password=SECRET)
    assert read_topic(kafka, "alerts", len)[0]["subject"] == "motor-1"

    wrong = {
        "kafka_password": f"{SECRET}-x",
        "redis": settings["redis"].replace(SECRET, f"{SECRET}-x"),
    }
    runs.append(judder("doctor", status=1, **settings | wrong))
    assert runs[-1].stdout.count("To mend it") == 2
    untrusted = {"kafka_ca": "", "redis": settings["redis"].partition("?")[0]}
    runs.append(judder("doctor", status=1, **settings | untrusted))
    assert runs[-1].stdout.count("To mend it") == 2
    runs.append(judder("alerts", "list", status=1, redis=f"redis://:{SECRET}/@localhost"))
    runs.append(judder("worker", "--help", **settings))

    metrics = urlopen(f"http://127.0.0.1:{worker.port}/metrics").read().decode()
    assert SECRET not in "".join(
        [worker.output, metrics, repr(kafka), *(run.stdout + run.stderr for run in runs)]
    )
