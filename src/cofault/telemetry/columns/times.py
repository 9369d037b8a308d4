"""Reads a column of times as seconds."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry.chunks import Clock
from cofault.telemetry.columns import stamps
from cofault.telemetry.columns.cells import ENDLESS, Numerals, clean, written
from cofault.telemetry.forms.table import Table
from cofault.telemetry.names import split_unit, stem, words
from cofault.telemetry.units import conversion
from cofault.types import Bools, Floats

DAY = 86_400.0
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}
_SECONDS |= {"millis": 1e-3, "minutes": 60.0, "hr": 3600.0, "hours": 3600.0, "days": DAY}
_SPREADSHEET_EPOCH = -25_569 * DAY
_ROUND_STEPS = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1800, 3600])
_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_799)


@dataclass(frozen=True)
class TimeReader:
    """Reads seconds from `columns`: NaN where a row has no time.

    `shifted` times carry an offset from UTC. Clock readings start again after `period` seconds.
    """

    columns: tuple[str, ...]
    clock: Clock
    parse: Callable[..., Floats]
    shifted: bool = False
    period: float | None = None

    def seconds(self, frame: pl.DataFrame) -> Floats:
        seconds = self.parse(*map(frame.get_column, self.columns))
        low, high = _YEARS_1_TO_9999
        return np.where((seconds > low) & (seconds < high), seconds, np.nan)


def time_reader(table: Table, top: pl.DataFrame, column: str, asked: str | None) -> TimeReader:
    """Return a reader for one column. `asked` is an order of day and month, or a format."""
    cells = top[column]
    if cells.dtype in (pl.Date, pl.Datetime):
        zone = getattr(cells.dtype, "time_zone", None)
        kind = Clock("utc" if zone else "local")
        return TimeReader((column,), kind, _typed_stamps, shifted=zone not in (None, "UTC"))
    order = asked if asked in stamps.ORDERS else None
    if asked and not order and np.isfinite(_stamps(cells.head(100), asked, None)).any():
        kind = Clock("utc" if stamps.has_zone(asked) else "local")
        return TimeReader((column,), kind, lambda c: _stamps(c, asked, None))
    if stamps.shape(cells) == "clock":
        # A spreadsheet shows a stamp with a fraction as `59:58.5`, and saves what it shows.
        period = 3600 if re.fullmatch(r"\d+:\d\d\.\d+", str(cells.drop_nulls()[0])) else DAY
        wraps = not (clock_seconds(cells) >= period).any()
        return TimeReader((column,), Clock(), clock_seconds, period=period if wraps else None)
    if stamps.shape(cells) is None:
        return _numeric_reader(
            cells, table.units.get(column) or split_unit(column)[1], table.decimal_comma
        )

    example = next(filter(stamps.stamp_format, stamps.sample(cells)))
    order = order or _order(table, column, example)
    layout = stamps.stamp_format(example, order) or ""
    shifted = layout.endswith("z") and not re.search(r"[+-]00(:?00)?$", example)
    kind = Clock("utc" if stamps.has_zone(layout) else "local")
    return TimeReader((column,), kind, lambda c: _stamps(c, layout, order), shifted)


def keep_timed(
    table: Table, time: TimeReader, frame: pl.DataFrame, times: Floats, sampled: Bools
) -> Bools:
    """Return the rows that have a time. To lose more than a few `sampled` rows is an error."""
    timed = ~np.isnan(times)
    if (lost := sampled & ~timed).any():
        cells = " ".join(clean(frame[c][int(lost.argmax())]) for c in time.columns)[:40]
        example = repr(cells) if cells.strip() else "a blank"
        if lost.sum() > max(0.05 * len(times), 2) or not timed.any():
            raise InputError(
                f"{lost.sum():,} rows have no readable time, such as {example}"
                f" in {time.columns[0]}; pass --time-format FORMAT, or --time with another column"
            )
        note = f"rows with no readable time, such as {example}, were left out"
        table.notes.setdefault("untimed", note)
    return timed


def seconds_in(unit: str) -> float | None:
    if unit.lower() in _SECONDS:
        return _SECONDS[unit.lower()]
    scale = conversion(unit, "s")
    return scale[0] if scale else None


def _from_microseconds(ticks: pl.Series) -> Floats:
    return np.asarray(ticks.to_numpy() / 1e6)


def _typed_stamps(cells: pl.Series) -> Floats:
    return _from_microseconds(cells.dt.epoch("us"))


def _stamps(cells: pl.Series, layout: str, order: str | None) -> Floats:
    if cells.dtype.is_float():
        cells = cells.cast(pl.Int64, strict=False)
    return _from_microseconds(stamps.parse_stamps(cells.cast(pl.String), layout, order))


def clock_seconds(cells: pl.Series) -> Floats:
    if cells.dtype in (pl.Time, pl.Duration):
        return _from_microseconds(cells.cast(pl.Duration("us")).cast(pl.Int64))
    return stamps.parse_clock(cells.cast(pl.String)).to_numpy()


def _order(table: Table, column: str, example: str) -> str:
    """Tell day from month by the whole column: by a day past 12, or by rows across midnight."""
    orders = stamps.possible_orders(example)
    if len(orders) < 2:
        return "day-first"
    unread, days = dict.fromkeys(orders, 0), {order: set[float]() for order in orders}
    rows = 0
    for frame in table.blocks([column]):
        rows += frame.height
        for order in orders:
            seconds = _stamps(frame[column], stamps.stamp_format(example, order) or "", order)
            unread[order] += int(np.isnan(seconds).sum())
            days[order].update(np.unique(seconds[np.isfinite(seconds)] // DAY).tolist())
        orders = [order for order in orders if unread[order] == min(unread[o] for o in orders)]
        if len(orders) == 1:
            return orders[0]
    if all(days[order] == days[orders[0]] and len(days[order]) == 1 for order in orders):
        return orders[0]
    unbroken = [o for o in orders if 1 < len(days[o]) == max(days[o]) - min(days[o]) + 1]
    if len(unbroken) == 1 and rows > 4 * len(days[unbroken[0]]):
        return unbroken[0]
    raise InputError(
        f"day and month cannot be told apart in {example!r} in {column};"
        f" pass --time-format {' or '.join(orders)}"
    )


def _numeric_reader(cells: pl.Series, unit: str | None, comma: bool) -> TimeReader:
    column = cells.name
    numerals: Numerals | None = Numerals("," if comma else ".")
    if not cells.dtype.is_numeric():
        sample = written(cells).drop_nulls()
        numerals = Numerals.of(sample, "," if comma else None, unit)
    if numerals is None:
        raise InputError(
            f"{stamps.sample(cells)[0]!r} in {column} is not a time in a known form;"
            " pass --time-format FORMAT, or --time with another column"
        )

    def numbers(cells: pl.Series) -> Floats:
        parsed = cells if cells.dtype.is_numeric() else numerals.read(written(cells))
        found = parsed.cast(pl.Float64).to_numpy()
        return np.where(np.abs(found) < ENDLESS, found, np.nan)

    values = np.sort(numbers(cells))
    values = values[np.isfinite(values)]
    values = values[np.diff(values, prepend=np.nan) != 0]  # `np.unique` costs 7 ms of imports.
    unit = numerals.unit or unit
    scale = (seconds_in(unit) if unit else _SECONDS.get(words(column).rpartition(" ")[2])) or 1.0
    clock, convert = _meaning(column, values, unit, scale)
    return TimeReader((column,), clock, lambda cells: convert(numbers(cells)))


def _meaning(
    column: str, values: Floats, unit: str | None, scale: float
) -> tuple[Clock, Callable[[Floats], Floats]]:
    """Tell by their size whether numbers are Unix stamps, dates in disguise or elapsed time."""
    middle = values[len(values) // 2] if len(values) else 0.0
    ticks = 1e3 ** np.floor(np.log10(max(middle, 1)) / 3 - 3)
    if 1 <= ticks <= 1e9 and middle / ticks < 4e9 and (scale == 1 or np.isclose(scale * ticks, 1)):
        return Clock("utc"), lambda numbers: numbers / ticks
    if 19_700_101e6 < middle < 21_000_101e6 and scale == 1:
        return Clock("local"), lambda numbers: _stamps(pl.Series(numbers), "%Y%m%d%H%M%S", None)
    if 19_700_101 < middle < 21_000_101 and "date" in stem(column):
        return Clock("local"), lambda numbers: _stamps(pl.Series(numbers), "%Y%m%d", None)
    if unit is None and 32_874 < middle < 73_051 and _are_days(column, values):
        return Clock("local"), lambda days: np.round(days * DAY + _SPREADSHEET_EPOCH, 3)
    if scale < 1:  # 300 / 1000 is 0.3 to the last bit, and 300 * 0.001 need not be.
        return Clock(), lambda numbers: numbers / round(1 / scale)
    return Clock(), lambda numbers: numbers * scale


def _are_days(column: str, values: Floats) -> bool:
    """Tell a spreadsheet's dates from seconds: only as parts of a day are their steps round."""
    step = np.median(np.diff(values)) * DAY if len(values) > 1 else 0.0
    return "date" in stem(column) or bool((np.abs(step / _ROUND_STEPS - 1) < 0.01).any())
