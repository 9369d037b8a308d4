"""`cofault demo`: the whole job on simulated telemetry."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cofault.cli.diagnose import as_document, describe_diagnoses
from cofault.cli.fit import describe_lessons
from cofault.cli.simulate import write_table
from cofault.cli.terminal import as_json, progress_bar, show, table, tell
from cofault.errors import InputError
from cofault.storage import replacing
from cofault.wording import moment

if TYPE_CHECKING:
    import polars as pl

_RUNS_EACH = 10
_TRIPLE = "F1+F2+F4"
# In some runs these three empty the battery, and the bus's collapse is a fourth, unknown, fault.
_SEED_WITHOUT_COLLAPSE = 2
_START = datetime(2026, 4, 3, 6)


def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder to write the files to.")
    ] = Path("cofault-demo"),
) -> None:
    """Name three simultaneous faults of a simulated satellite."""
    from cofault.evaluation import read_truths
    from cofault.model import fit
    from cofault.report import of_diagnosis
    from cofault.simulators import POWER_FAULTS, simulate_power
    from cofault.telemetry import read

    history, triple = out / "demo-history.csv", out / "demo-pass.csv"
    model_file, result = out / "demo.cofault", out / "demo-diagnosis.json"
    page = out / "demo-report.html"
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror or error}") from error

    show(f"A simulated satellite: {_RUNS_EACH} healthy runs, and {_RUNS_EACH} of each fault alone.")
    show(*table(POWER_FAULTS.items(), indent=2), "", f"$ cofault fit {history} -o {model_file}")
    with progress_bar() as progress:
        singles = [simulate_power(fault, runs=_RUNS_EACH) for fault in ("", *POWER_FAULTS)]
        write_table(_as_exported(singles), history)
        model = fit(history, progress=progress)
    model.save(model_file)
    show(*describe_lessons(model))

    write_table(_as_exported([simulate_power(_TRIPLE, seed=_SEED_WITHOUT_COLLAPSE)]), triple)
    (truth,) = read_truths(read(triple))
    show("", "Now three faults strike in one pass. The model has never seen them together.")
    show(*table(((f, f"since {moment(t)}") for f, t in truth.onsets.items()), indent=2))
    diagnoses = model.diagnose(triple)
    command = f"$ cofault diagnose {model_file} {triple} --report {page}"
    show("", command, *describe_diagnoses(diagnoses, model))
    of_diagnosis(model, triple, diagnoses).save(page)
    with replacing(result, InputError) as file:
        file.write((as_json(as_document(diagnoses)) + "\n").encode())
    tell("", f"wrote the telemetry, the model and the diagnosis to {out}")
    tell(f"open the report in a browser: {page}")


def _as_exported(tables: list["pl.DataFrame"]) -> "pl.DataFrame":
    """Give the telemetry time stamps and units, as a ground system would."""
    import polars as pl

    from cofault.simulators import POWER_UNITS

    stamps = pl.lit(_START) + pl.duration(seconds="time")
    telemetry = pl.concat(tables).with_columns(time=stamps.dt.strftime("%Y-%m-%dT%H:%M:%S"))
    return telemetry.rename({name: f"{name} [{unit}]" for name, unit in POWER_UNITS.items()})
