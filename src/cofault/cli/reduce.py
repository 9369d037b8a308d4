"""`cofault reduce`: find the few columns of a table that decide its class."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cofault.cli.terminal import JsonOption, show, show_json, table, tell
from cofault.errors import InputError
from cofault.wording import counted, listed, quantity

if TYPE_CHECKING:
    from cofault.cli.labelled_table import LabelledTable
    from cofault.roughsets import Reduct, Regions

Reducer = Literal[
    "fnzdtrs", "dtrs-ef", "dtrs-smdns", "spdtrs-ef", "spdtrs-smdns", "ndtrs", "fdtrs", "fn3wd"
]


def reduce(
    file: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, Parquet or ARFF file.")],
    *,
    label: Annotated[str, typer.Option(metavar="COL", help="The column that holds the class.")],
    method: Annotated[Reducer, typer.Option(help="The rough-set model.")] = "fnzdtrs",
    delta: Annotated[
        float | None,
        typer.Option(metavar="D", help="How alike neighbours must be, up to 1 (fnzdtrs: 0.9)."),
    ] = None,
    zeta: Annotated[
        float | None,
        typer.Option(metavar="Z", help="The relative cost of deferring, below 1 (fnzdtrs: 0.4)."),
    ] = None,
    discrete: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="A numeric column that holds codes. Takes globs."),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column to leave out. Takes globs.")
    ] = None,
    robust: Annotated[
        bool, typer.Option(help="Clip outliers, balance classes, and screen out noise and IDs.")
    ] = True,
    regions: Annotated[
        bool, typer.Option("--regions", help="Also give each row's thresholds and region.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Find the few columns of a table that decide its class."""
    from cofault.cli.labelled_table import read_labelled
    from cofault.roughsets import find_reduct, find_regions, rough_set_model

    model = rough_set_model(method, delta=delta, zeta=zeta)
    if regions and method != "fnzdtrs":
        raise InputError("--regions needs --method fnzdtrs")
    data = read_labelled(file, label, discrete=discrete or (), ignore=ignore or ())
    reduct = find_reduct(
        data.columns, data.labels, discrete=data.discrete, model=model, robust=robust
    )
    rows = []
    if regions:
        assert model.delta is not None and model.zeta is not None
        decided = find_regions(
            data.columns,
            data.labels,
            attributes=reduct.attributes,
            discrete=data.discrete,
            delta=model.delta,
            zeta=model.zeta,
            robust=robust,
        )
        rows = _rows(data, decided)

    if json:
        show_json(_document(data, reduct) | ({"regions": rows} if regions else {}))
    else:
        show(*_summary(data, reduct), *_region_lines(rows))
    tell(*(f"note: {note}" for note in (*data.notes, *_notes(data, reduct))))


def _document(data: "LabelledTable", reduct: "Reduct") -> dict[str, Any]:
    return {
        "attributes": data.named(reduct.attributes),
        "risk": reduct.risk,
        "steps": [s._asdict() | {"attribute": data.names[s.attribute]} for s in reduct.steps],
        "candidates": data.named(reduct.candidates),
    }


def _summary(data: "LabelledTable", reduct: "Reduct") -> list[str]:
    total = counted(len(data.names), "attribute")
    if not reduct.attributes:
        return [f"0 of {total}: none tells the classes apart better than chance"]
    names = data.named(reduct.attributes)
    steps = [(s.action, data.names[s.attribute], f"risk {quantity(s.risk)}") for s in reduct.steps]
    return [f"{len(names)} of {total}: {', '.join(names)}", *table(steps, indent=2)]


def _notes(data: "LabelledTable", reduct: "Reduct") -> list[str]:
    notes = []
    if reduct.monotone:
        notes.append(f"left out as strictly monotone: {listed(data.named(reduct.monotone))}")
    if reduct.rows_used < len(data.labels):
        notes.append(f"reduced a sample of {reduct.rows_used:,} of {len(data.labels):,} rows")
    return notes


def _rows(data: "LabelledTable", regions: "Regions") -> list[dict[str, Any]]:
    fields = ("region", "probability", "alpha", "beta", "risk")
    columns = [data.row_numbers.tolist(), *(getattr(regions, name).tolist() for name in fields)]
    return [dict(zip(("row", *fields), row, strict=True)) for row in zip(*columns, strict=True)]


def _region_lines(rows: list[dict[str, Any]]) -> list[str]:
    if not rows:
        return []
    counts = Counter(row["region"] for row in rows)
    cells = [[f"{v:.4f}" if isinstance(v, float) else str(v) for v in r.values()] for r in rows]
    totals = ", ".join(f"{region} {counts[region]}" for region in ("accept", "defer", "reject"))
    return ["", totals, *table([list(rows[0]), *cells], indent=2)]
