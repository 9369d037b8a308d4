"""`cofault simulate`: write labelled telemetry."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cofault.cli.terminal import progress_bar, tell
from cofault.cli.wording import counted
from cofault.errors import InputError

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer(help="Write labelled telemetry from a simulator.", no_args_is_help=True)


@app.command()
def power(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv or .parquet to write.")
    ],
    faults: Annotated[
        list[str] | None,
        typer.Option(metavar="A+B", help="Any of F1 to F4. Healthy without this."),
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="How many runs.")] = 1,
    seed: Annotated[int, typer.Option(metavar="N", help="Other seeds give other runs.")] = 0,
    eclipse: Annotated[
        bool, typer.Option("--eclipse", help="Run for 24 hours, through the midnight eclipse.")
    ] = False,
    seasons: Annotated[
        bool, typer.Option("--seasons", help="Give each run a random day of the year.")
    ] = False,
    mild: Annotated[
        bool, typer.Option("--mild", help="Fail so few shunt stages that it barely shows.")
    ] = False,
) -> None:
    """Simulate the power system of a geostationary satellite.

    F1 opens strings of the solar array, F2 shorts battery cells, F3 stops shunt stages from
    shunting, and F4 keeps them shunting. F3 and F4 exclude each other.
    """
    from cofault.simulators import simulate_power

    with progress_bar() as progress:
        telemetry = simulate_power(
            "+".join(faults or ()),
            runs=runs,
            seed=seed,
            eclipse=eclipse,
            seasons=seasons,
            mild=mild,
            progress=progress,
        )
        write_table(telemetry, output)
    tell(f"wrote {counted(runs, 'run')} to {output}")


def write_table(telemetry: "pl.DataFrame", path: Path) -> None:
    """Write CSV or Parquet, as the file's name says."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"cannot write {path}: its name must end in .csv or .parquet")
    with writing(path), path.open("wb") as file:
        if suffix == ".csv":
            telemetry.write_csv(file)
        else:
            telemetry.write_parquet(file)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure to write as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
