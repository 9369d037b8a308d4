"""`cofault fit`: learn a model, and say what it can and cannot tell apart."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.terminal import progress_bar, show, table, tell
from cofault.errors import InputError, ModelFileError
from cofault.methods import DEFAULT_METHOD, METHODS
from cofault.wording import bare, counted, listed, percent, quantity

if TYPE_CHECKING:
    from cofault.model import Model

_SHIFTS_SHOWN = 60

InputsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--input",
        metavar="COL",
        help="A command, mode or other cause that explains channels. Takes globs.",
    ),
]


@reading_options(labelled=True)
def fit(
    files: Files = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    method: Annotated[
        str, typer.Option(metavar="M", help=f"One of: {', '.join(METHODS)}.")
    ] = DEFAULT_METHOD,
    inputs: InputsOption = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=GLOB", help="An agent, or sensors that measure the same thing."),
    ] = None,
    false_alarm_rate: Annotated[
        float,
        typer.Option(
            metavar="P",
            help="The accepted chance of a finding in a healthy run as long as the training runs.",
        ),
    ] = 0.01,
    reading: Reading,
) -> None:
    """Learn a model from healthy telemetry and any labelled faults."""
    groups = parse_groups(group or [])
    _check_output(output)
    import cofault.model

    with progress_bar() as progress:
        model = cofault.model.fit(
            reading.read(files),
            method=method,
            inputs=inputs or (),
            groups=groups,
            false_alarm_rate=false_alarm_rate,
            progress=progress,
        )
    model.save(output)
    show(*describe_lessons(model))
    tell(*(f"note: {note}" for note in model.lessons.notes), f"wrote {output}")


def parse_groups(pairs: list[str]) -> dict[str, str]:
    groups = {}
    for pair in pairs:
        name, _, glob = pair.partition("=")
        if not name or not glob:
            raise InputError(f"--group takes NAME=GLOB, not {pair!r}")
        if name in groups:
            raise InputError(f"--group {name} is given twice; one glob must cover its channels")
        groups[name] = glob
    return groups


def _check_output(path: Path) -> None:
    """Refuse before the long work. A slip such as `-o *.csv` must not cost anyone their data."""
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.is_file() and path.suffix != ".cofault" and path.stat().st_size:
        from cofault.model import load

        try:
            load(path)
        except ModelFileError:
            raise InputError(
                f"will not overwrite {path}: it is not a cofault model; -o names the model to write"
            ) from None


def describe_lessons(model: "Model") -> list[str]:
    """Say what a model can and cannot tell."""
    channels = counted(len(model.layout.channels), "channel")
    if model.faults:
        lines = [f"Learnt {counted(len(model.faults), 'fault')} on {channels}."]
    else:
        lines = [f"Learnt health on {channels}. Faults will be located, but not named."]
    for section in (_faults(model), _limits(model), _shifts(model)):
        if section:
            lines += ["", *section]
    return lines


def _faults(model: "Model") -> list[str]:
    rows = [
        (
            fault.name,
            str(fault.examples),
            percent(fault.recognised, "untried"),
            listed([bare(channel) for channel in fault.channels], at_most=4) or "nothing",
        )
        for fault in model.lessons.faults
    ]
    return table([("fault", "examples", "recognised", "shows in"), *rows]) if rows else []


def _limits(model: "Model") -> list[str]:
    limits = []
    for fault in model.lessons.faults:
        if fault.confused_with:
            limits.append(f"  {fault.name} can be taken for {listed(fault.confused_with)}")
        if fault.masked_by:
            limits.append(f"  {fault.name} can be missed beside {listed(fault.masked_by)}")
    return ["Hard to tell apart:", *limits] if limits else []


def _shifts(model: "Model") -> list[str]:
    shifts = model.lessons.smallest_shifts
    units = {channel.name: channel.unit for channel in model.layout.channels}
    seen = [name for name, shift in shifts.items() if math.isfinite(shift)]
    blind = [name for name, shift in shifts.items() if not math.isfinite(shift)]
    rows = [(bare(name), quantity(shifts[name], units.get(name), digits=2)) for name in seen]
    lines = table(rows[:_SHIFTS_SHOWN], indent=2)
    if len(rows) > _SHIFTS_SHOWN:
        lines.append(f"  and {len(rows) - _SHIFTS_SHOWN} more, in model.lessons.smallest_shifts")
    if blind:
        lines.append(f"  no shift would be detected on {listed(blind)}")
    return ["Smallest lasting shift that would be detected:", *lines] if lines else []
