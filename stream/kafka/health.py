"""A worker's /metrics, /healthz and /readyz."""

import threading
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from ...signals import JudderError


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass


def serve_health(
    host: str, port: int, collectors: CollectorRegistry, checks: dict[str, Callable[[], bool]]
) -> WSGIServer:
    metrics = make_wsgi_app(collectors)

    def app(environ: dict[str, Any], respond: Any) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            return metrics(environ, respond)
        status = "404 Not Found"
        if path in checks:
            status = "200 OK" if checks[path]() else "503 Service Unavailable"
        respond(status, [("Content-Type", "text/plain")])
        return [status.encode()]

    try:
        server = make_server(host, port, app, ThreadingWSGIServer, _QuietHandler)
    except OSError as error:
        raise JudderError(
            f"cannot serve metrics on {host}:{port} ({error.strerror}): see --metrics-port"
        ) from None
    threading.Thread(target=server.serve_forever, name="judder-metrics", daemon=True).start()
    return server
