"""Who is asking."""

import hmac
import secrets
import socket
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import TypeVar

from fastapi import HTTPException

from ..signals import JudderError
from ..stream.address import is_loopback
from .accounts import Account, Accounts

T = TypeVar("T")
COOKIE = "judder_session"
SESSION_SECONDS = 7 * 86_400
FAILURES_AN_ADDRESS, FAILURES_A_NAME, FAILURE_SECONDS = 10, 30, 300
_MOST_REMEMBERED = 50_000
_LOCAL = Account("local", "admin")


class Access:
    """With no users, and reachable from this machine alone, whoever asks is an admin."""

    def __init__(
        self,
        accounts: Accounts,
        host: str = "127.0.0.1",
        names: Sequence[str] = (),
        metrics_token: str = "",
    ) -> None:
        self._accounts, self._metrics_token = accounts, metrics_token
        self._names = {name.lower() for name in names}
        self._on_network = not is_loopback(host)
        self._exposed = self._on_network or not all(map(is_loopback, self._names))
        if self._on_network:
            self._names |= {host.lower(), socket.gethostname().lower()}
        if self._exposed and not (accounts.has("user") or accounts.has("token")):
            raise JudderError(
                "serving beyond this machine needs credentials: see `judder users add --help`"
            )
        self._lock = threading.Lock()
        self._hashing = threading.Semaphore(2)  # each attempt takes 32 MB
        self._sessions: OrderedDict[str, tuple[Account, float]] = OrderedDict()
        self._failures: OrderedDict[str, list[float]] = OrderedDict()

    def serves(self, host: str) -> bool:
        """Any other name may be a stranger's, pointed here to get around the browser's checks."""
        with suppress(ValueError):
            return ip_address(host).is_loopback or self._on_network or host in self._names
        return host == "localhost" or host in self._names

    def identify(self, authorization: str, session: str, path: str) -> Account | None:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "bearer":
            wanted = self._metrics_token.encode()
            if path == "/metrics" and wanted and hmac.compare_digest(token.encode(), wanted):
                return Account("prometheus", "viewer")
            return self._accounts.by_token(token)
        account, expires = self._sessions.get(session, (None, 0))
        # Compared afresh, so that a new password or role ends the session.
        if (
            account
            and time.time() < expires
            and self._accounts.find("user", account.name) == account
        ):
            return account
        return None if self._exposed or self._accounts.has("user") else _LOCAL

    def log_in(self, name: str, password: str, address: str) -> str:
        now = time.time()
        limits = {f"address {address}": FAILURES_AN_ADDRESS, f"name {name}": FAILURES_A_NAME}
        with self._lock:
            recent = {
                key: [t for t in self._failures.get(key, []) if t > now - FAILURE_SECONDS]
                for key in limits
            }
            if any(len(recent[key]) >= limit for key, limit in limits.items()):
                wait = {"Retry-After": str(FAILURE_SECONDS)}
                raise HTTPException(429, "too many failed attempts: wait five minutes", wait)
            for key, times in recent.items():  # counted first, so that parallel guesses count too
                _remember(self._failures, key, [*times, now])
        with self._hashing:
            account = self._accounts.by_password(name, password)
        if account is None:
            raise HTTPException(401, "wrong name or password")
        session = secrets.token_urlsafe(32)
        with self._lock:
            for key in limits:
                self._failures[key] = [t for t in self._failures.get(key, []) if t != now]
            _remember(self._sessions, session, (account, now + SESSION_SECONDS))
        return session

    def log_out(self, session: str) -> None:
        with self._lock:
            self._sessions.pop(session, None)


def _remember(memory: OrderedDict[str, T], key: str, value: T) -> None:
    memory[key] = value
    memory.move_to_end(key)
    if len(memory) > _MOST_REMEMBERED:
        memory.popitem(last=False)
