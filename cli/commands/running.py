"""Commands that run until they are stopped."""

import gc
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ...stream.gateway.settings import BRIDGE, DRY_RUN
from ..app import app
from ..options import with_settings
from ..settings import KAFKA, LISTENING, MODEL, POLICY, STORE, Settings


@app.command()
@with_settings("port", "device", "metric")
def demo(
    settings: Settings,
    unattended: Annotated[
        bool, typer.Option("--unattended", help="Label the alert too, then exit.")
    ] = False,
    data_dir: Annotated[
        Path | None, typer.Option(help="Keep what it learns in this empty folder.")
    ] = None,
) -> None:
    """Watch a simulated plant learn a new fault. Needs no servers."""
    from ...console.demo import POLICY, Demo
    from ...console.server import Listening, is_free, serving
    from ...registry import open_store
    from ...signals import JudderError
    from .. import wiring

    if data_dir and data_dir.is_dir() and any(data_dir.iterdir()):
        raise JudderError(f"{data_dir} is not empty, and the demo must not mix with other data")
    port = 0 if settings.port == Settings.port and not is_free(settings.port) else settings.port
    _stop_on_sigterm()
    with wiring.sole_use(data_dir), suppress(KeyboardInterrupt):
        registry = wiring.registry(settings, place=open_store(data_dir))
        with serving(registry, Listening(port=port), POLICY) as console:
            story = Demo(
                console, lambda line: print(line, flush=True), pace=0.2 if unattended else 1.0
            )
            story.tell(unattended)
            if not unattended:
                print("The plant keeps running. Press Ctrl-C to stop.", flush=True)
                story.keep_running()


@app.command()
@with_settings(*STORE, *LISTENING, "admin_password", *MODEL, *POLICY, "retention_days", *KAFKA)
def serve(settings: Settings) -> None:
    """Serve the console and the API. Without --redis, judge signal here as well."""
    from ...console.access.accounts import Accounts
    from ...console.server import Listening, serving
    from ...monitor.state.retention import keep_sweeping
    from ...signals import JudderError
    from ...stream.allocator import keep_memory
    from .. import wiring

    if not settings.redis and settings.kafka != Settings.kafka:
        raise JudderError("the fleet mode needs --redis as well as --kafka")
    keep_memory()
    listening = Listening(
        settings.host,
        settings.port,
        settings.public_url,
        tuple(settings.allowed_hosts.replace(",", " ").split()),
        settings.tls_certificate,
        settings.tls_key,
        settings.metrics_token,
    )
    _stop_on_sigterm()
    with (
        wiring.sole_use(None if settings.redis else settings.data_dir),
        suppress(KeyboardInterrupt),
    ):
        registry = wiring.registry(settings, create=True)
        accounts = Accounts(registry.store)
        if settings.admin_password and not accounts.has("user"):
            accounts.set_user("admin", "admin", settings.admin_password)
        with serving(
            registry,
            listening,
            wiring.kafka(settings) if settings.redis else wiring.policy(settings),
        ) as console:
            keep_sweeping(registry, settings.retention_days)
            gc.freeze()  # or each full collection walks every library, and a page waits
            print(f"The console is at {console.url}", flush=True)
            console.stopped.wait()
            raise JudderError("the web server stopped")


@app.command()
@with_settings(
    "redis",
    *KAFKA,
    "partitions",
    *MODEL,
    *POLICY,
    "pack_verdicts",
    "metrics_host",
    "metrics_port",
    "retention_days",
)
def worker(
    settings: Settings,
    start_afresh: Annotated[
        bool,
        typer.Option(
            "--start-afresh", help="Accept an empty Redis, and learn every motor as healthy again."
        ),
    ] = False,
) -> None:
    """Judge signal from Kafka. Run one for each core."""
    from ...signals import JudderError
    from ...stream.allocator import keep_memory
    from .. import wiring

    if not settings.redis:
        raise JudderError("a worker needs --redis, such as redis://localhost:6379")
    keep_memory()
    kafka, registry = wiring.kafka(settings), wiring.registry(settings)
    kafka.create_topics(settings.partitions)

    from ...monitor import Monitor
    from ...monitor.state.retention import keep_sweeping
    from ...stream.kafka.worker import Worker

    running = Worker(
        Monitor(registry, wiring.policy(settings)), kafka, settings.pack_verdicts, start_afresh
    )
    keep_sweeping(registry, settings.retention_days)
    running.run(settings.metrics_host, settings.metrics_port)


@app.command()
@with_settings(*BRIDGE)
def bridge(
    settings: Settings,
    dry_run: Annotated[Path | None, typer.Option(metavar="FILE", help=DRY_RUN)] = None,
) -> None:
    """Pass signal from MQTT or OPC UA on to Kafka, or with --url to a console."""
    from ...stream.gateway import wiring

    wiring.dry_run(settings, dry_run) if dry_run else wiring.run_bridge(settings)


def _stop_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
