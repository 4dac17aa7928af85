"""Logins. They are in the store, so that they outlast a restart and every console knows them."""

import hashlib
import secrets
import time

import msgspec

from ...registry.storage.codec import decode, encode
from ...registry.storage.store import Writes
from .accounts import Account, Accounts

SESSION_SECONDS = 7 * 86_400
INDEX = "sessions"  # the first to expire comes first
_REMOVED_A_LOGIN = 200


class Session(msgspec.Struct, frozen=True):
    """One login. It is stored under the hash of its cookie."""

    user: str
    credentials: bytes
    expires: float


class Sessions:
    """Starts, finds and ends users' sessions."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts, self._store = accounts, accounts.store

    def start(self, account: Account) -> str:
        """Returns the cookie. Each login also removes expired sessions, so they cannot pile up."""
        cookie, now = secrets.token_urlsafe(32), time.time()
        session = Session(account.name, _credentials(account), now + SESSION_SECONDS)
        oldest = self._store.page(INDEX, limit=_REMOVED_A_LOGIN)
        found = zip(oldest, self._read(oldest), strict=True)
        writes = _removal([key for key, old in found if old is None or old.expires <= now])
        writes.put[_key(cookie)] = encode(session)
        writes.rank[INDEX, _key(cookie)] = -session.expires
        self._store.commit(writes)
        return cookie

    def account(self, cookie: str) -> Account | None:
        (session,) = self._read([_key(cookie)]) if cookie else [None]
        if session is None or session.expires <= time.time():
            return None
        account = self._accounts.find("user", session.user)
        return account if account and _credentials(account) == session.credentials else None

    def end(self, cookie: str) -> None:
        if any(self._read([_key(cookie)])):  # anyone may ask, and must not cause a write
            self._store.commit(_removal([_key(cookie)]))

    def _read(self, keys: list[str]) -> list[Session | None]:
        return [decode(data, Session) if data else None for data in self._store.get(keys)]


def _key(cookie: str) -> str:
    return f"session/{hashlib.sha256(cookie.encode()).hexdigest()}"


def _credentials(account: Account) -> bytes:
    """Differs after a new password or role, which therefore ends the user's sessions."""
    return hashlib.sha256(account.role.encode() + account.salt + account.secret).digest()


def _removal(keys: list[str]) -> Writes:
    return Writes(delete=keys, rank={(INDEX, key): None for key in keys})
