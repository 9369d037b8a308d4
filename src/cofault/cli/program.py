"""The commands, put together."""

from importlib import import_module
from typing import Annotated

import typer

from cofault.cli.terminal import show

# Each is a module that holds a function of its own name, or an `app` of further commands.
COMMANDS = (
    *("demo", "inspect", "fit", "diagnose", "monitor"),
    *("evaluate", "compare", "reduce", "simulate"),
)


def run(arguments: list[str]) -> None:
    app = typer.Typer(
        help="Name the faults in telemetry, also when several strike at once.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_own_options)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        module = import_module(f"cofault.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    app(arguments, prog_name="cofault")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(f"cofault {version('cofault')}")
        raise typer.Exit


def _own_options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
