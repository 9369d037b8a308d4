"""The ten tables on which the FNζDTRS paper tests reduction.

The folder holds one CSV for each, with `class` last, and `index.csv`, which gives each table's
`name` and its `discrete` columns, separated by spaces.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    values: np.ndarray  # (rows, attributes): codes, or numbers in [0, 1]
    classes: np.ndarray
    discrete: list[int]


def read_tables(folder: Path) -> list[Table]:
    index = pl.read_csv(folder / "index.csv").select("name", pl.col("discrete").fill_null(""))
    return [_read(folder / f"{name}.csv", discrete.split()) for name, discrete in index.rows()]


def _read(path: Path, discrete: list[str]) -> Table:
    frame = pl.read_csv(path, infer_schema_length=None)
    columns = [
        column.rank("dense") - 1
        if column.name in (*discrete, "class")
        else (column - column.min()) / (column.max() - column.min() or 1)
        for column in frame
    ]
    return Table(
        name=path.stem,
        values=np.column_stack(columns[:-1]).astype(float),
        classes=columns[-1].to_numpy().astype(int),
        discrete=[frame.columns.index(name) for name in discrete],
    )
