"""Many gateways posting to one console, each waiting for its answer before it sends again."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from itertools import batched

from judder.signals import Block
from judder.stream.client import wire
from judder.stream.client.http_sender import CONTENT_TYPE, pack


def post(port: int, token: str, blocks: Sequence[Block], size: int, gateways: int) -> None:
    """`size` blocks to a request. The client is bare, so as to leave the cores to the server."""
    bodies = (pack(list(map(wire.encode, some))) for some in batched(blocks, size))

    async def all_at_once() -> None:
        await asyncio.gather(*(_gateway(port, token, bodies) for _ in range(gateways)))

    asyncio.run(all_at_once())


async def _gateway(port: int, token: str, bodies: Iterator[bytes]) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for body in bodies:
        head = (
            f"POST /api/v1/signal HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: {CONTENT_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        writer.write(head.encode() + body)
        answer = await reader.readuntil(b"\r\n\r\n")
        text = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", answer)[0]))
        if not answer.startswith(b"HTTP/1.1 20"):
            raise RuntimeError(answer + text)
    writer.close()
