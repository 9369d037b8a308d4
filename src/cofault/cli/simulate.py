"""`cofault simulate`: write labelled telemetry."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cofault.cli.terminal import progress_bar, tell
from cofault.errors import InputError
from cofault.storage import check_table_name, replacing
from cofault.wording import counted

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer(help="Write labelled telemetry from a simulator.", no_args_is_help=True)

Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv or .parquet to write.")
]
Faults = Annotated[
    list[str] | None, typer.Option(metavar="A+B", help="Any of those above. Healthy without this.")
]
Runs = Annotated[int, typer.Option(metavar="N", help="How many runs.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Other seeds give other runs.")]


@app.command()
def power(
    output: Output,
    faults: Faults = None,
    runs: Runs = 1,
    seed: Seed = 0,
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

    simulate = partial(simulate_power, seed=seed, eclipse=eclipse, seasons=seasons, mild=mild)
    _write_runs(simulate, faults, runs, output)


@app.command()
def dryer(
    output: Output,
    faults: Faults = None,
    runs: Runs = 1,
    seed: Seed = 0,
    sensors: Annotated[int, typer.Option(metavar="N", help="How many thermometers.")] = 4,
    broken: Annotated[
        int | None, typer.Option(metavar="N", help="Deal the bare kinds to N random sensors.")
    ] = None,
    alike: Annotated[
        bool, typer.Option("--alike", help="Give all faults one onset, sign and size.")
    ] = False,
) -> None:
    """Simulate a batch dryer whose thermometers fail.

    The kinds of fault are bias, drift, gain, noise, spike, stuck and zero. A bare kind strikes a
    random sensor; T1:bias+T4:stuck strikes those two.
    """
    from cofault.simulators import simulate_dryer

    simulate = partial(simulate_dryer, seed=seed, sensors=sensors, broken=broken, alike=alike)
    _write_runs(simulate, faults, runs, output)


@app.command()
def pendulums(
    output: Output,
    faults: Faults = None,
    runs: Runs = 1,
    seed: Seed = 0,
    severity: Annotated[
        float, typer.Option(metavar="X", help="Scale every deviation, drift and ramp.")
    ] = 1.0,
) -> None:
    """Simulate a leading and a following inverted pendulum.

    The faults strike the sensor of an arm: leader_zero, leader_deviation, leader_drift and
    leader_ramp, and follower_zero, follower_deviation, follower_drift and follower_ramp.
    """
    from cofault.simulators import simulate_pendulums

    _write_runs(partial(simulate_pendulums, seed=seed, severity=severity), faults, runs, output)


def _write_runs(
    simulate: Callable[..., "pl.DataFrame"], faults: list[str] | None, runs: int, output: Path
) -> None:
    with progress_bar() as progress:
        write_table(simulate("+".join(faults or ()), runs=runs, progress=progress), output)
    tell(f"wrote {counted(runs, 'run')} to {output}")


def write_table(telemetry: "pl.DataFrame", path: Path) -> None:
    """Write CSV or Parquet, as the file's name says."""
    check_table_name(path)
    with replacing(path, InputError) as file:
        if path.suffix.lower() == ".csv":
            telemetry.write_csv(file)
        else:
            telemetry.write_parquet(file)
