from typing import Annotated, Any

import typer

_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,
    "add_completion": False,
    "pretty_exceptions_enable": False,
}
app = typer.Typer(
    **_PLAIN, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)


def group(name: str, text: str) -> typer.Typer:
    commands = typer.Typer(**_PLAIN, help=text)
    app.add_typer(commands, name=name)
    return commands


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"judder {version('judder')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Streaming condition monitoring for fleets of motors. Start with `judder demo`.

    Settings come from flags, then JUDDER_* variables, then judder.toml or --config.
    """
