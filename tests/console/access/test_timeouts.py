import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from judder.signals import SimulatedMotor
from judder.stream.client import wire

HEAD = b"POST /api/v1/signal HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
CHUNKED = HEAD.replace(b"Content-Length: %d", b"Transfer-Encoding: chunked")
STALL = 1.5


@pytest.fixture
def connection(monkeypatch, console):
    monkeypatch.setattr("judder.console.access.timeouts.STALL_SECONDS", STALL)
    with socket.create_connection(("127.0.0.1", urlsplit(console.url).port), 10) as opened:
        yield opened


def answer(connection, trickle=b""):
    """All that the server says before it hangs up."""
    said, deadline = b"", time.monotonic() + 10
    with suppress(ConnectionError):
        while True:
            assert time.monotonic() < deadline, "the connection is still open"
            if not select.select([connection], [], [], 0.2)[0]:
                connection.sendall(trickle)
            elif data := connection.recv(65_536):
                said += data
            else:
                break
    return said


@pytest.mark.parametrize(
    ("start", "trickle", "status"),
    [
        (b"", b"", b""),
        (HEAD[:40], b"", b"408"),
        (HEAD[:40], b"x", b"408"),
        (HEAD % 10**6 + bytes(500_000), b"", b"408"),
        (HEAD % 10**6, b"x", b"408"),
        (HEAD % 10**9, bytes(1000), b"413"),
        (HEAD[:40] + b"\r\nLong: ", b"x" * 30_000, b"400"),
        (CHUNKED + b"0\r\nLong: ", b"x" * 30_000, b"400"),
    ],
    ids=[
        "silent",
        "head stalls",
        "head trickles",
        "body stalls",
        "body trickles",
        "refused",
        "endless header",
        "endless trailer",
    ],
)
def test_a_request_that_never_ends_is_cut_off(connection, capfd, start, trickle, status):
    connection.sendall(start)
    assert answer(connection, trickle)[9:12] == status
    assert "Traceback" not in capfd.readouterr().err


def test_a_slow_gateway_gets_through_and_so_does_a_slow_answer(connection, console):
    console.context.intake = lambda blocks: ThreadPoolExecutor().submit(time.sleep, 1.2 * STALL)
    body = wire.encode(SimulatedMotor("a").block())
    connection.sendall(HEAD % len(body))
    step = len(body) // 12
    for first in range(0, len(body), step):
        connection.sendall(body[first : first + step])
        time.sleep(STALL / 8)
    assert connection.recv(12) == b"HTTP/1.1 202"
