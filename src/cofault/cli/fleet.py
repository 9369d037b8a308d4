"""The options for many files, shared by `diagnose` and `evaluate`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cofault.cli.reading import Reading
from cofault.cli.terminal import tell
from cofault.errors import InputError
from cofault.storage import check_table_name
from cofault.wording import counted, listed

if TYPE_CHECKING:
    from cofault.fleet import Results, Unreadable
    from cofault.telemetry import Telemetry

JobsOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="The processes to share the files among. By default, as many as pay."
    ),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Share the files over this Dask cluster.")
]
TableOption = Annotated[
    Path | None,
    typer.Option("--table", metavar="FILE", help="Save a line for each run, as CSV or Parquet."),
]


def read_present(
    reading: Reading, files: Sequence[str] | None
) -> tuple["Telemetry", tuple["Unreadable", ...]]:
    """Open the telemetry, and list the names among `files` that stand for none."""
    from cofault.fleet import Unreadable

    try:
        return reading.read(files), ()
    except InputError:
        absent = {}
        for name in files or ():
            try:
                Reading(xtce=reading.xtce).read([name])
            except InputError as error:
                absent[name] = Unreadable(name, str(error))
        if not (present := [name for name in files or () if name not in absent]):
            raise
        return reading.read(present), tuple(absent.values())


def check_output(path: Path, telemetry: "Telemetry", others: Iterable[Path]) -> None:
    """Refuse, before the long work, a path that cannot be written or that is one of the inputs."""
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.exists():
        sources = [Path(source.name) for source in (*telemetry.sources, telemetry.log) if source]
        inputs = filter(None, [*sources, telemetry.options.xtce, *others])
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise InputError(f"cannot write {path}: it is one of the inputs")


def check_table(path: Path | None, telemetry: "Telemetry", model_file: Path) -> None:
    from cofault.fleet.results import is_table

    if path:
        check_table_name(path)
        check_output(path, telemetry, [model_file])
        # As in `--table *.csv`, where the shell hands the first recording to the option.
        if path.is_file() and path.stat().st_size and not is_table(path):
            raise InputError(f"cannot write {path}: it holds something other than a table of runs")


def with_absent(results: "Results", absent: tuple["Unreadable", ...]) -> "Results":
    """Add the files that were never found. With no run to show, only the errors are told."""
    results = replace(results, unreadable=absent + results.unreadable)
    if not results.diagnoses:
        conclude(results, None)
    return results


def unreadable_entry(results: "Results") -> dict[str, Any]:
    return {"unreadable": list(map(vars, results.unreadable))} if results.unreadable else {}


def unreadable_lines(results: "Results") -> list[str]:
    """Keep a saved output from passing for the whole fleet's."""
    names = [file.source for file in results.unreadable]
    return [f"{counted(len(names), 'file')} unreadable: {listed(names)}"] if names else []


def conclude(results: "Results", table: Path | None) -> None:
    """Save the table. If any file was unreadable, say why and end as bad input does."""
    tell(*(f"error: {file.error}" for file in results.unreadable))
    if table:
        results.save_table(table)
    if results.unreadable:
        from cofault.cli import BAD_INPUT

        raise typer.Exit(BAD_INPUT)
