"""The faults that the fleet knows."""

from pathlib import Path

from ..app import group
from ..options import AsJson, with_settings
from ..output import done, print_json, print_table
from ..settings import MODEL, STORE, Settings

faults = group("faults", "List, rename, merge, delete, export and import faults.")


@faults.command("list")
@with_settings(*STORE)
def list_faults(settings: Settings, as_json: AsJson = False) -> None:
    """With their shots, and where each was labelled."""
    from .. import wiring

    views = wiring.queries(settings).faults(limit=10**6).items
    if as_json:
        return print_json(views)
    rows = [
        {
            "fault": f.name,
            "appearances": f.appearances,
            "shots": len(f.shots),
            "labelled on": ", ".join(list(f.seen_on)[:5]),
        }
        for f in views
    ]
    return print_table(rows, "No fault has a name yet.")


@faults.command()
@with_settings(*STORE)
def rename(settings: Settings, name: str, new_name: str) -> None:
    """Give a fault another name."""
    from .. import wiring

    done(wiring.registry(settings).rename(name, new_name, wiring.who()))


@faults.command()
@with_settings(*STORE)
def merge(settings: Settings, name: str, into: str) -> None:
    """Make one fault of two."""
    from .. import wiring

    done(wiring.registry(settings).merge(name, into, wiring.who()))


@faults.command()
@with_settings(*STORE)
def delete(settings: Settings, name: str) -> None:
    """Have the fleet forget a fault. Past labels keep its name."""
    from .. import wiring

    done(wiring.registry(settings).delete_fault(name, wiring.who()))


@faults.command()
@with_settings(*STORE)
def export(settings: Settings, file: Path) -> None:
    """Write every fault and its shots to a file, for another plant."""
    from ...registry.library import export_faults
    from .. import wiring

    print(f"Exported {export_faults(wiring.registry(settings), file)} faults to {file}.")


@faults.command("import")
@with_settings(*STORE, *MODEL)
def import_(settings: Settings, file: Path) -> None:
    """Learn the faults that another plant exported."""
    from ...registry.library import import_faults
    from .. import wiring

    done(import_faults(wiring.registry(settings, create=True), file, wiring.who()))
