"""A file as `cofault reduce` needs it: named columns, continuous or discrete, and a class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cofault.cli.arff import read_arff
from cofault.errors import InputError
from cofault.telemetry import read_table
from cofault.telemetry.names import matching
from cofault.types import Floats, Ints
from cofault.wording import counted, listed

_NO_VALUE = ["", "?"]
_NO_NUMBER = [*_NO_VALUE, "-", "na", "n/a", "#n/a", "null", "none"]
# With more different numbers than this, a few words in a column are lapses, not states.
_MAX_NUMBERED_STATES = 20


@dataclass(frozen=True)
class LabelledTable:
    names: list[str]
    columns: list[Floats]
    discrete: list[int]
    labels: Floats | Ints
    row_numbers: Ints  # In the file, from 1.
    notes: list[str]

    def named(self, attributes: Iterable[int]) -> list[str]:
        return [self.names[attribute] for attribute in attributes]


def read_labelled(
    path: Path, label: str, *, discrete: Sequence[str], ignore: Sequence[str]
) -> LabelledTable:
    """Read `path`, without the rows that have no `label`. `discrete` and `ignore` are globs."""
    frame = read_arff(path) if path.suffix.lower() == ".arff" else read_table(path)
    if label not in frame.columns:
        raise InputError(f"{path} has no column {label!r}; it has {listed(frame.columns, 30)}")
    coded = _matching(frame, discrete, "--discrete")
    left_out = {label, *_matching(frame, ignore, "--ignore")}
    notes = []

    labels = _plain(frame[label])
    if label == "faults":  # Telemetry: blank is healthy, and time and run are no channels.
        labels = labels.cast(pl.String).fill_null("").replace("", "healthy")
        if clerical := [name for name in ("time", "run") if name in frame.columns]:
            left_out.update(clerical)
            notes.append(f"left out, as no channel: {listed(clerical)}")
    labels = labels.fill_nan(None) if labels.dtype.is_numeric() else _codes(labels)
    labelled = labels.is_not_null()
    if not labelled.all():
        frame = frame.filter(labelled)
        notes.append(f"left out {counted(labels.null_count(), 'row')} without a label")

    names = [name for name in frame.columns if name not in left_out]
    if not names:
        raise InputError(f"{path} has no column to choose from, besides {label!r}")
    cells = [_plain(frame[name]) for name in names]
    numbers = [None if column.name in coded else _numbers(column) for column in cells]
    if gappy := [
        n.name for n in numbers if n is not None and not n.is_finite().all(ignore_nulls=False)
    ]:
        notes.append(f"the median stands in for cells without a number in {listed(gappy)}")
    return LabelledTable(
        names=names,
        columns=[
            (_codes(own) if column is None else column).to_numpy()
            for own, column in zip(cells, numbers, strict=True)
        ],
        discrete=[index for index, column in enumerate(numbers) if column is None],
        labels=labels.drop_nulls().to_numpy(),
        row_numbers=np.flatnonzero(labelled.to_numpy()) + 1,
        notes=notes,
    )


def _matching(frame: pl.DataFrame, globs: Sequence[str], option: str) -> set[str]:
    found = set()
    for glob in globs:
        names = matching(frame.columns, [glob])
        if not names:
            raise InputError(f"{option} {glob!r} matches none of {listed(frame.columns, 30)}")
        found.update(names)
    return found


def _plain(column: pl.Series) -> pl.Series:
    """The column as numbers, or as something that can be spelt as text."""
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        raise InputError(f"column {column.name!r} holds {column.dtype}, not numbers or text")
    if column.dtype.is_decimal():
        return column.cast(pl.Float64)
    return column.to_physical() if column.dtype.is_temporal() else column


def _codes(column: pl.Series) -> pl.Series:
    """Number the distinct values; blanks and question marks become null."""
    if column.dtype.is_numeric():
        return column.fill_nan(None).rank("dense")
    return column.cast(pl.String).str.strip_chars().replace(_NO_VALUE, None).rank("dense")


def _numbers(column: pl.Series) -> pl.Series | None:
    """The column as floats, or None if it is discrete."""
    if column.dtype.is_numeric():
        return column if column.dtype.is_float() else column.cast(pl.Float64)
    if column.dtype != pl.String:
        return None
    text = column.str.strip_chars()
    numbers = text.cast(pl.Float64, strict=False)
    words = (numbers.is_null() & ~text.str.to_lowercase().is_in(_NO_NUMBER)).sum()
    measured = numbers.count() > words and numbers.n_unique() > _MAX_NUMBERED_STATES
    return numbers if measured or (numbers.count() and not words) else None
