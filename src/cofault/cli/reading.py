"""The options that say how to read telemetry, shared by every command that reads any.

A command asks for them with one decorator and one parameter::

    @reading_options(labelled=True)
    def fit(files: Files, *, reading: Reading) -> None:
        telemetry = reading.read(files)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cofault.errors import InputError

if TYPE_CHECKING:
    from cofault.telemetry import Telemetry

Command = Callable[..., None]
Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FILE...", help="Telemetry files, folders or globs.", show_default=False
    ),
]


def _option(flag: str, metavar: str, description: str) -> Any:
    return typer.Option(
        flag, metavar=metavar, help=description, rich_help_panel="Reading", show_default=False
    )


@dataclass(frozen=True)
class Reading:
    """The reading options as the user gave them."""

    time: Annotated[str | None, _option("--time", "COL", "The time column.")] = None
    run: Annotated[str | None, _option("--run", "COL", "The column that names each run.")] = None
    ignore: Annotated[
        list[str] | None, _option("--ignore", "COL", "A column to leave out. Takes globs.")
    ] = None
    keep: Annotated[
        list[str] | None,
        _option("--keep", "COL", "A channel that only looks like a counter or ID. Takes globs."),
    ] = None
    missing: Annotated[
        list[str] | None, _option("--missing", "VALUE", "A value that means no reading.")
    ] = None
    time_format: Annotated[
        str | None,
        _option("--time-format", "FORMAT", "day-first, month-first, or a strftime format."),
    ] = None
    xtce: Annotated[
        Path | None, _option("--xtce", "FILE", "Read CCSDS packets with this XTCE definition.")
    ] = None
    labels: Annotated[
        Path | None,
        _option("--labels", "EVENTS", "An anomaly log: fault, start, and optionally end and run."),
    ] = None
    fault: Annotated[
        list[str] | None, _option("--fault", "NAME=FILE", "A file with this fault on every row.")
    ] = None

    def read(self, files: Sequence[str | Path] | None) -> "Telemetry":
        """Open `files`, and those given with `--fault`."""
        fault_files = [_name_and_file(pair) for pair in self.fault or ()]
        if not files and not fault_files:
            raise InputError("name at least one telemetry file")

        from cofault.telemetry import read

        return read(
            list(files or ()),
            labels=self.labels,
            fault_files=fault_files,
            time=self.time,
            run=self.run,
            ignore=self.ignore or (),
            keep=self.keep or (),
            missing=self.missing or (),
            time_format=self.time_format,
            xtce=self.xtce,
        )


def _name_and_file(pair: str) -> tuple[str, str]:
    name, _, file = pair.partition("=")
    if not name.strip() or not file:
        raise InputError(f"--fault takes NAME=FILE, not {pair!r}")
    return name, file


def reading_options(
    *, labelled: bool = False, packets: bool = True
) -> Callable[[Command], Command]:
    """Put the reading options in place of a command's `reading` parameter.

    Only a `labelled` command gets `--labels` and `--fault`, and only one that reads `packets`
    gets `--xtce`.
    """
    left_out = ("labels", "fault") * (not labelled) + ("xtce",) * (not packets)
    options = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for option in signature(Reading).parameters.values()
        if option.name not in left_out
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**given: Any) -> None:
            reading = Reading(**{option.name: given.pop(option.name) for option in options})
            command(**given, reading=reading)

        own = [p for p in signature(command).parameters.values() if p.name != "reading"]
        with_options.__signature__ = signature(command).replace(parameters=own + options)  # type: ignore[attr-defined]
        with_options.__annotations__ = {p.name: p.annotation for p in own + options}
        return with_options

    return decorate
