"""Running the console, in either mode."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn

from ..monitor import Monitor, Policy
from ..registry import Registry
from ..signals import JudderError
from ..stream import Kafka
from ..stream.embedded import Runner
from ..stream.metrics import new_registry
from .access.access import Access
from .access.accounts import Accounts
from .access.timeouts import TimedProtocol
from .api.intake import KafkaIntake
from .app import make_app
from .context import Context, Intake
from .queries.queries import Queries
from .webhook.delivery import Courier


@dataclass(frozen=True)
class Listening:
    """Where the console listens, and under which names."""

    host: str = "127.0.0.1"
    port: int = 8470
    public_url: str = ""
    allowed_hosts: tuple[str, ...] = ()
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    metrics_token: str = field(default="", repr=False)


@dataclass
class Console:
    """A console that is running."""

    url: str
    context: Context
    stopped: threading.Event


@contextmanager
def serving(registry: Registry, listening: Listening, signal: Policy | Kafka) -> Iterator[Console]:
    """With a policy, signal is judged in this process. With Kafka, it is left to the workers."""
    names = [*listening.allowed_hosts, *filter(None, [urlsplit(listening.public_url).hostname])]
    access = Access(Accounts(registry.store), listening.host, names, listening.metrics_token)
    collectors = new_registry(registry)
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(listening))
        intake: Intake
        if isinstance(signal, Kafka):
            intake = KafkaIntake(signal)
            registry.checked()
        else:
            runner = Runner(Monitor(registry, signal), collectors)
            stack.callback(runner.close)
            intake = runner.submit
        host = f"[{listening.host}]" if ":" in listening.host else listening.host
        url = f"http{'s' * bool(listening.tls_certificate)}://{host}:{listener.getsockname()[1]}"
        courier = Courier(registry, listening.public_url.rstrip("/") or url)
        context = Context(Queries(registry), access, intake, collectors, courier)
        context.queries.fleet.rows()
        context.queries.answers.all()
        config = uvicorn.Config(
            make_app(context),
            http=TimedProtocol,
            ws="none",
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=5,
            ssl_certfile=listening.tls_certificate,
            ssl_keyfile=listening.tls_key,
        )
        try:
            config.load()
        except OSError as error:
            raise JudderError(f"cannot load the TLS certificate and key: {error}") from None
        server, stopped = uvicorn.Server(config), threading.Event()

        def run() -> None:
            try:
                server.run([listener])
            finally:
                stopped.set()

        threading.Thread(target=run, name="judder-console", daemon=True).start()
        stack.enter_context(courier.running())
        try:
            yield Console(url, context, stopped)
        finally:
            server.should_exit = True
            stopped.wait(10)


def is_free(port: int) -> bool:
    try:
        _bind(Listening(port=port)).close()
    except JudderError:
        return False
    return True


def _bind(listening: Listening) -> socket.socket:
    family = socket.AF_INET6 if ":" in listening.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (listening.host, listening.port), family=family, backlog=1024
        )
    except (OSError, OverflowError) as error:
        reason = getattr(error, "strerror", None) or error
        raise JudderError(
            f"cannot listen on port {listening.port}: {reason}; choose another --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
