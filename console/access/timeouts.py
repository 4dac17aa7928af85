"""Limits on receiving a request. Uvicorn has none, and middleware never sees endless headers."""

import asyncio
import json
from typing import Literal

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

STALL_SECONDS = 30.0
SLOWEST_BYTES_A_SECOND = 500
MAX_HEADER_BYTES = 2**16


class TimedProtocol(HttpToolsProtocol):
    """Closes a connection whose request has fallen `STALL_SECONDS` behind the slowest pace."""

    _receiving: Literal["head", "body"] | None = None
    _held_bytes = 0  # by the parser, as headers or trailers

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(STALL_SECONDS)
        self._timer = self.loop.call_later(STALL_SECONDS, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if not self._is_answered():  # the rest of a refused body earns no time
            self._allow(self._due - self.loop.time() + len(data) / SLOWEST_BYTES_A_SECOND)
        self._held_bytes += len(data)
        super().data_received(data)
        if self._held_bytes > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"the headers are longer than {MAX_HEADER_BYTES} bytes")

    def on_message_begin(self) -> None:
        self._receiving = "head"
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._receiving = "body"

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._receiving, self._held_bytes = None, 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._allow(STALL_SECONDS)
        super().on_response_complete()

    def _allow(self, seconds: float) -> None:
        self._due = self.loop.time() + min(seconds, STALL_SECONDS)

    def _is_answered(self) -> bool:
        return self._receiving == "body" and self.cycle.response_started

    def _waits_for_us(self) -> bool:
        if self.cycle is None or self.cycle.response_complete:
            return False
        return (
            self._receiving != "body"
            or self.flow.read_paused
            or self.cycle.waiting_for_100_continue
        )

    def _check(self) -> None:
        if self._waits_for_us():
            self._allow(STALL_SECONDS)
        if (left := self._due - self.loop.time()) > 0:
            self._timer = self.loop.call_later(left, self._check)
        elif not self.transport.is_closing():
            if self._receiving and not self._is_answered():
                self.transport.write(_timed_out())
            self.transport.close()


def _timed_out() -> bytes:
    detail = (
        f"the request stalled for {STALL_SECONDS:g} seconds, "
        f"or came slower than {SLOWEST_BYTES_A_SECOND} bytes a second"
    )
    body = json.dumps({"detail": detail})
    return (
        "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()
