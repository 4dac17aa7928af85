"""From a URL to a Redis client."""

from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ..signals import JudderError


def connect(url: str) -> tuple[Any, str]:
    """A client, and its address with no password in it."""
    try:
        # No retries: a push that timed out may have landed, and only the caller can tell.
        client = redis.Redis.from_url(
            url, retry=Retry(NoBackoff(), 0), socket_timeout=10, socket_connect_timeout=3
        )
        address = urlsplit(url)
        return client, f"{address.hostname or address.path}:{address.port or 6379}"
    except ValueError:  # its message may quote the password
        raise JudderError("the Redis URL is not like redis://[:password@]host:port/0") from None
