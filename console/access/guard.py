"""What every request must pass before its body is read."""

from functools import partial
from urllib.parse import quote

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...registry.errors import StoreUnavailable
from ...stream.client.wire import MAX_BYTES
from .access import COOKIE, Access
from .accounts import Account
from .together import Together

MAX_BODY = 256 * 2**10
LARGE_BODIES = {
    "/api/v1/signal": MAX_BYTES + 2**16,
    "/api/v1/settings.csv": 16 * 2**20,
    "/api/v1/diagnoses": 256 * 2**20,
}
_PUBLIC = ("/login", "/api/v1/session", "/healthz", "/readyz")
_HEADERS = {
    # Plotly sets styles inline. No script runs that is not a file of ours.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class Guard:
    """Checks a request's origin, size and credentials, and adds the security headers."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._lookups = Together[Account | None]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, path, received = Request(scope), scope["path"], 0
        limit = LARGE_BODIES.get(path, MAX_BODY)
        too_large = HTTPException(413, f"the body is larger than {limit} bytes")

        async def receive_limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if path.startswith("/static/") else "no-store"
            await send(message)

        app = self._app
        try:
            self._check_origin(request)
            if int(request.headers.get("content-length", 0)) > limit:
                raise too_large
            if path not in _PUBLIC and not path.startswith("/static/"):
                app = await self._authenticated(request)
        except HTTPException as error:
            app = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        except StoreUnavailable as error:
            app = JSONResponse({"detail": str(error)}, 503)
        return await app(scope, receive_limited, send_with_headers)

    def _check_origin(self, request: Request) -> None:
        headers = request.headers
        host = headers.get("host", "").lower()
        name = host.partition("]")[0][1:] if host.startswith("[") else host.partition(":")[0]
        if not self._access.serves(name):
            raise HTTPException(400, "this server is not known by that name: see --public-url")
        origin = headers.get("origin")
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        following_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        if (foreign and not following_link) or (
            origin and origin.lower().partition("://")[2] != host
        ):
            raise HTTPException(403, "requests from other sites are refused")

    async def _authenticated(self, request: Request) -> ASGIApp:
        path, authorization = request.scope["path"], request.headers.get("authorization", "")
        session = request.cookies.get(COOKIE, "")
        account = await self._lookups.run(
            partial(self._access.identify, authorization, session, path)
        )
        if account:
            request.state.account = account
            return self._app
        if path.startswith("/api/") or path == "/metrics":
            raise HTTPException(401, "log in, or send a token", {"WWW-Authenticate": "Bearer"})
        return RedirectResponse(
            f"/login?next={quote(f'{path}?{request.url.query}'.rstrip('?'))}", 303
        )
