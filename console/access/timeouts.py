"""A time limit on receiving a request. Uvicorn has none, and middleware never sees slow headers."""

import asyncio
import json

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

STALL_SECONDS = 30.0
SLOWEST_BYTES_A_SECOND = 500


class TimedProtocol(H11Protocol):
    """Closes a connection whose request has fallen `STALL_SECONDS` behind the slowest pace."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(STALL_SECONDS)
        self._timer = self.loop.call_later(STALL_SECONDS, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._unanswered():  # the rest of a refused body earns no time
            self._allow(self._due - self.loop.time() + len(data) / SLOWEST_BYTES_A_SECOND)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._allow(STALL_SECONDS)
        super().on_response_complete()

    def _allow(self, seconds: float) -> None:
        self._due = self.loop.time() + min(seconds, STALL_SECONDS)

    def _unanswered(self) -> bool:
        return self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE)

    def _check(self) -> None:
        sending = self.conn.their_state in (h11.IDLE, h11.SEND_BODY)
        if not sending or self.flow.read_paused or self.conn.they_are_waiting_for_100_continue:
            self._allow(STALL_SECONDS)  # the client is waiting for us
        if (left := self._due - self.loop.time()) > 0:
            self._timer = self.loop.call_later(left, self._check)
        elif not self.transport.is_closing():
            begun = self.conn.their_state is h11.SEND_BODY or self.conn.trailing_data[0]
            if begun and self._unanswered():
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
