"""The command line: arguments and printing only, one file for each command.

A command imports the numerical layers inside its function, so that help and usage errors are quick.
"""

import sys

import typer

from cofault.cli import compare, demo, diagnose, evaluate, fit, inspect, reduce, simulate
from cofault.cli.terminal import tell
from cofault.errors import CofaultError

BAD_INPUT = 2

app = typer.Typer(
    help="Name the faults in telemetry, also when several strike at once.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(inspect.inspect)
app.command()(fit.fit)
app.command()(diagnose.diagnose)
app.command()(evaluate.evaluate)
app.command()(compare.compare)
app.command()(reduce.reduce)
app.add_typer(simulate.app, name="simulate")


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. Bad input ends as one line on standard error, with status 2."""
    try:
        app(arguments, prog_name="cofault")
    except CofaultError as error:
        tell(f"error: {error}")
        sys.exit(BAD_INPUT)
