"""From a user's columns and labels to the scaled numbers that the kernels read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cofault.errors import InputError
from cofault.types import Bools, Floats, Ints

MAX_CLASSES = 200  # Shuffles keep a class in one byte.
MAX_EXACT_ROWS = 200_000

_FEW_CLASSES = 10
# Each class gives up one row in this many at either end of a column. Without that, the range
# grows with the rows and widens every neighbourhood.
_TRIMMED_ONE_IN = 50
# Fewer rows than this may well be in order by chance.
_MIN_MONOTONE_ROWS = 10

Column = NDArray[Any]
Columns = NDArray[Any] | Sequence[Column]
"""An array of shape (rows, columns), or a list with one array for each column."""


@dataclass(frozen=True)
class DecisionTable:
    """Attributes and classes. Continuous attributes lie in [0, 1]; discrete ones are codes."""

    values: Floats  # (attributes, rows)
    discrete: Bools
    classes: Ints
    class_weights: Floats  # What one row of each class counts for, in every sum.
    rival_weight: float  # What the other classes count for against a row's own.
    monotone: Bools  # The attributes that only ever rise, or only fall, as clocks do.

    @property
    def rows(self) -> int:
        return len(self.classes)

    @cached_property
    def orders(self) -> Ints:
        """For each attribute, the rows in ascending order."""
        return np.argsort(self.values, axis=1)

    def sample(self, rows: int, seed: int) -> "DecisionTable":
        """About `rows` rows, weighted to stand for them all."""
        if self.rows <= rows:
            return self
        kept = sample_rows(self.classes, rows, seed)
        return replace(
            self,
            values=self.values.take(kept, axis=1),
            classes=self.classes[kept],
            class_weights=self.class_weights
            * (np.bincount(self.classes) / np.bincount(self.classes[kept])),
        )


def decision_table(
    table: Columns,
    labels: ArrayLike,
    *,
    discrete: Collection[int] = (),
    robust: bool,
    sample: int | None = None,
    seed: int = 0,
) -> DecisionTable:
    """Encode and scale `table`. `robust` clips outliers and gives each class the same weight.

    Text and Boolean columns are discrete, as are those listed in `discrete`. A longer table than
    `sample` is cut to about that many rows, before any column is copied.
    """
    columns = columns_of(table)
    classes = _class_codes(np.asarray(labels))
    if any(column.shape != classes.shape for column in columns):
        raise InputError(f"every column needs one value for each of the {len(classes)} labels")
    if not set(discrete) <= set(range(len(columns))):
        raise InputError(f"discrete columns must be numbered from 0 to {len(columns) - 1}")

    sizes = np.bincount(classes)
    totals = np.full(len(sizes), len(classes) / len(sizes)) if robust else sizes
    if sample is not None and len(classes) > sample:
        kept = sample_rows(classes, sample, seed)
        columns, classes = [column[kept] for column in columns], classes[kept]
    members = [np.flatnonzero(classes == k) for k in range(len(sizes))] if robust else []

    values = np.empty((len(columns), len(classes)))
    is_discrete = np.zeros(len(columns), dtype=bool)
    monotone = np.zeros(len(columns), dtype=bool)
    for index, column in enumerate(columns):
        numbers = None if index in discrete else _numbers(column)
        is_discrete[index] = numbers is None
        values[index] = _codes(column) if numbers is None else _scaled(numbers, members)
        monotone[index] = numbers is not None and _is_monotone(numbers)
    # A row's own class stands against all the others, so they must weigh one class in all. If they
    # weigh more, rejecting every row is cheap, and the least telling attribute has the least risk.
    rival_weight = 1 / (len(sizes) - 1) if robust else 1.0
    class_weights = totals / np.bincount(classes)
    return DecisionTable(values, is_discrete, classes, class_weights, rival_weight, monotone)


def columns_of(table: Columns) -> list[Column]:
    """One array for each column, without a copy."""
    if isinstance(table, np.ndarray):
        if table.ndim != 2:
            raise InputError(f"expected an array of shape (rows, columns), not {table.shape}")
        return list(table.T)
    return [np.asarray(column) for column in table]


def refuse_too_many_pairs(table: DecisionTable, advice: str) -> None:
    """Stop a computation on every pair of rows that would run for hours."""
    if table.rows > MAX_EXACT_ROWS and not table.discrete.all():
        raise InputError(
            f"{table.rows:,} rows are too many to compare in pairs "
            f"(the limit is {MAX_EXACT_ROWS:,}); {advice}"
        )


def sample_rows(classes: Ints, rows: int, seed: int) -> Ints:
    """Draw `rows` rows, in order, as evenly from the classes as their sizes allow."""
    sizes = np.bincount(classes)
    random = np.random.default_rng(seed)
    drawn = []
    for done, k in enumerate(np.argsort(sizes, kind="stable")):
        share = min(sizes[k], rows // (len(sizes) - done))
        drawn.append(random.choice(np.flatnonzero(classes == k), share, replace=False))
        rows -= share
    return np.sort(np.concatenate(drawn))


def _class_codes(labels: Column) -> Ints:
    if labels.ndim != 1:
        raise InputError(f"expected one label for each row, not an array of shape {labels.shape}")
    if labels.dtype.kind in "fO" and _missing(labels).any():
        raise InputError("some labels are missing; leave those rows out")
    classes = _codes(labels)
    count = classes.max(initial=-1) + 1
    if count < 2:
        found = "one class" if count else "no rows"
        raise InputError(f"the labels hold {found}; reduction needs at least two classes")
    # Measurements or IDs, given as labels by mistake.
    fractional = labels.dtype.kind == "f" and (labels != labels.round()).any()
    if count > MAX_CLASSES or (count > _FEW_CLASSES and (fractional or count > len(labels) / 2)):
        raise InputError(
            f"the labels take {count:,} different values in {len(labels):,} rows, so they are not "
            f"classes (at most {MAX_CLASSES} names or whole numbers, each on several rows)"
        )
    return classes


def _missing(column: Column) -> Bools:
    if column.dtype.kind == "f":
        return np.isnan(column)
    # NaN is unequal to itself, and pandas' NA is neither equal nor unequal.
    return np.array([v is None or str(v == v) != "True" for v in column], dtype=bool)


def _codes(column: Column) -> Ints:
    """Number the distinct values. All missing values share one number."""
    if column.dtype.kind == "O":
        missing = _missing(column)
        codes = np.zeros(len(column), dtype=np.int64)
        codes[~missing] = _codes(column[~missing].astype(np.dtypes.StringDType())) + missing.any()
        return codes
    return np.unique(column, return_inverse=True)[1]


def _numbers(column: Column) -> Floats | None:
    """The column as floats, with NaN for what is missing, or None if it is not numeric."""
    if column.dtype.kind in "iuf":
        return column.astype(np.float64)
    if column.dtype.kind in "mM":
        return np.where(np.isnat(column), np.nan, column.astype(np.int64))
    if column.dtype.kind == "O":
        missing = _missing(column)
        if all(isinstance(v, Real) and not isinstance(v, bool) for v in column[~missing]):
            return np.where(missing, np.nan, column).astype(np.float64)
    return None


def _is_monotone(column: Floats) -> bool:
    known = column[np.isfinite(column)]
    return len(known) >= _MIN_MONOTONE_ROWS and bool(
        (known[1:] > known[:-1]).all() or (known[1:] < known[:-1]).all()
    )


def _scaled(column: Floats, members: Sequence[Ints]) -> Floats:
    """Min-max scale, within the fences of the classes whose rows are in `members`, if any."""
    known = np.isfinite(column)
    if not known.any():
        return np.zeros(len(column))
    inside = column[known]
    filled = column if known.all() else np.where(known, column, np.median(inside))
    if members:
        fences = [_fences(np.sort(v)) for rows in members if len(v := column[rows[known[rows]]])]
        lows, highs = zip(*fences, strict=True)
        inside = inside[(inside >= min(lows)) & (inside <= max(highs))]
    # Halved, so that the range of the largest floats does not overflow.
    low, high = inside.min() / 2, inside.max() / 2
    scaled: Floats = (np.clip(filled / 2, low, high) - low) / (high - low or 1.0)
    return scaled


def _fences(ordered: Floats) -> tuple[float, float]:
    """Where one class's outliers begin: three interquartile ranges out, or its thinnest tails."""
    last = len(ordered) - 1
    first_quartile, third_quartile = np.interp(
        [last / 4, 3 * last / 4], np.arange(last + 1), ordered
    ).tolist()
    reach = 3 * (third_quartile - first_quartile)
    if reach == 0:  # Mostly one value: the rare others may be all that the column has to say.
        return ordered[0], ordered[last]
    trimmed = last // _TRIMMED_ONE_IN
    return (
        max(first_quartile - reach, ordered[trimmed]),
        min(third_quartile + reach, ordered[last - trimmed]),
    )
