"""For those who run the servers."""

import signal
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..app import app, group
from ..options import AsJson, with_settings
from ..output import done, print_json, print_table, when
from ..settings import KAFKA, MODEL, STORE, Settings

dead_letters = group("dead-letters", "List messages that could not be used, and send them again.")


@app.command()
@with_settings(*STORE, *KAFKA, *MODEL)
def doctor(settings: Settings) -> None:
    """Check the servers, topics and encoder, and say how to mend each problem."""
    from ...stream.doctor import examine
    from .. import wiring

    kafka, folder = (wiring.kafka(settings), None) if settings.redis else (None, settings.data_dir)
    problems = 0
    for subject, found, mend in examine(lambda: wiring.registry(settings), kafka, folder):
        print(
            f"{'FAIL' if mend else 'ok  '} {subject}: {found}"
            + (f"\n     To mend it: {mend}" if mend else "")
        )
        problems += bool(mend)
    raise typer.Exit(bool(problems))


@app.command()
@with_settings(*STORE)
def backup(settings: Settings, file: Path) -> None:
    """Write everything to one file. Workers may keep running."""
    from ...registry.storage.backup import back_up
    from .. import wiring

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
    back_up(wiring.store(settings), file)
    print(f"Wrote {file.stat().st_size / 1e6:.1f} MB to {file}.")


@app.command()
@with_settings(*STORE)
def restore(
    settings: Settings,
    file: Path,
    overwrite: Annotated[
        bool, typer.Option("--replace", help="Delete what the store holds now.")
    ] = False,
) -> None:
    """Load a backup, from either mode into either mode. Stop the workers and the console first."""
    from ...registry.storage import backup as backups
    from .. import wiring

    with wiring.sole_use(None if settings.redis else settings.data_dir):
        backups.restore(wiring.store(settings, create=True), file, overwrite)
    print(f"Restored {file}.")


@app.command()
@with_settings(*STORE, *MODEL)
def reembed(settings: Settings) -> None:
    """Move every fault to --encoder or --metric, in one change that can be undone."""
    from ...registry import library
    from .. import wiring

    done(
        library.reembed(
            wiring.registry(replace(settings, metric=None)), settings.metric, wiring.who()
        )
    )


@dead_letters.command("list")
@with_settings(*KAFKA)
def list_dead_letters(settings: Settings, as_json: AsJson = False) -> None:
    """Oldest first, each with its reason."""
    from ...stream.kafka.dead_letters import read_dead_letters
    from .. import wiring

    rows = [
        {
            "id": d.id,
            "when": when(d.time),
            "key": (d.key or b"").decode(errors="replace"),
            "bytes": len(d.value),
            "reason": d.reason,
        }
        for d in read_dead_letters(wiring.kafka(settings))
    ]
    print_json(rows) if as_json else print_table(rows, "No dead letters.")


@dead_letters.command()
@with_settings(*KAFKA)
def resend(
    settings: Settings,
    ids: Annotated[list[str] | None, typer.Argument(help="From the list.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every one.")] = False,
) -> None:
    """Send them back to their topics, once the cause is mended."""
    from ...signals import JudderError
    from ...stream.kafka import dead_letters as letters
    from .. import wiring

    if bool(ids) == every:
        raise JudderError("give either ids or --all")
    sent = letters.resend(wiring.kafka(settings), ids or None)
    print(f"Sent {len(sent)} again.")
    if missing := set(ids or ()) - set(sent):
        raise JudderError(f"there is no dead letter {min(missing)!r}")
