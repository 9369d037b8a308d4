"""Columns of readings that hold words, such as `Bad Input`, for much of the time."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cofault.types import Bools, Floats

_NUMERAL = r"(?i)^\s*([-+−–(]?[.,]?\d|(true|false)\s*$)"
_READING = r"^\s*(-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)(?: ?[^\d\s.,:/-]\S{0,5})?\s*$"
_MOST_SETTINGS = 16


class LateNumbersError(Exception):
    """Columns that began with words alone turn out to hold readings, and must be read anew."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns


def numerals_in(cells: pl.Series) -> pl.Series:
    """Return the cells that begin as a number does."""
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    return cells.filter(cells.cast(pl.String).str.contains(_NUMERAL))


def are_readings(values: Floats) -> bool:
    """Tell what a sensor measured from the settings of a switch, which are few and whole."""
    distinct = np.unique(values[np.isfinite(values)])
    fractional = bool((distinct != distinct.round()).any())
    return len(distinct) > (2 if fractional else _MOST_SETTINGS)


def holds_readings(cells: pl.Series) -> bool:
    """Whether text has more different readings than words, however often the words come."""
    distinct = cells.unique()
    numbers = _numbers(distinct).drop_nulls()
    return 2 * len(numbers) > len(distinct) and are_readings(numbers.to_numpy())


def as_numbers(states: Sequence[str]) -> Floats:
    """Return the number that each state spells, or NaN."""
    return np.asarray(_numbers(pl.Series(states, dtype=pl.String)).to_numpy())


def outage_rows(frame: pl.DataFrame, unread: dict[str, Bools]) -> Bools:
    """Mark the rows that have one word in place of several readings, as no logged event has."""
    if len(unread) < 2:
        return np.zeros(frame.height, bool)
    cells = (frame[name].cast(pl.String).set(pl.Series(~at), None) for name, at in unread.items())
    words = pl.DataFrame(list(cells)).select(pl.concat_list(pl.all())).to_series().list.drop_nulls()
    return np.asarray((words.list.n_unique() < words.list.len()).to_numpy())


def _numbers(text: pl.Series) -> pl.Series:
    return text.str.extract(_READING).str.replace(",", ".").cast(pl.Float64, strict=False)
