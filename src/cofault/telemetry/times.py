"""Finds the time in a table, and reads it as seconds."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry import stamps
from cofault.telemetry.cells import Numerals, clean, decimal_mark, written
from cofault.telemetry.chunks import Clock
from cofault.telemetry.forms.table import Table
from cofault.telemetry.names import listing, matching, split_unit, stem, words
from cofault.telemetry.options import Options
from cofault.telemetry.units import conversion
from cofault.types import Bools, Floats

DAY = 86_400.0
_NAMES = ("time", "timestamp", "datetime", "generationtime", "packettimeseconds", "utc", "date")
# These name a time only if the column rises like one: `T` is as often a temperature.
_HINT = re.compile(
    r"\b(time|timestamp|timeseconds|elapsed|utc|epoch|unix|met|scet|obt|zeit|temps|tiempo)\b"
    r"|^(t|ts|secs?|seconds|ms|millis|minutes|hours)( \w{1,3})?$|^column 1$"
)
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}
_SECONDS |= {"millis": 1e-3, "minutes": 60.0, "hr": 3600.0, "hours": 3600.0, "days": DAY}
_SPREADSHEET_EPOCH = -25_569 * DAY
_ROUND_STEPS = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1800, 3600])
_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_799)


@dataclass(frozen=True)
class TimeReader:
    """Reads seconds from `columns`: NaN where a row has no time.

    `shifted` times carry an offset from UTC. `daily` ones start again at midnight.
    """

    columns: tuple[str, ...]
    clock: Clock
    parse: Callable[..., Floats]
    shifted: bool = False
    daily: bool = False

    def seconds(self, frame: pl.DataFrame) -> Floats:
        seconds = self.parse(*map(frame.get_column, self.columns))
        low, high = _YEARS_1_TO_9999
        return np.where((seconds > low) & (seconds < high), seconds, np.nan)


def find_time(table: Table, top: pl.DataFrame, options: Options) -> TimeReader | None:
    """Return the reader of the table's time, judged by its `top` rows, or None if it has none."""
    taken = matching(
        table.columns, [*options.ignore, *options.keep, options.run or "run", "faults"]
    )
    columns = [c for c in table.columns if c not in taken and c not in table.ignored]
    if options.time is not None:
        chosen = matching(table.columns, [options.time])[:1]
        if not chosen:
            raise InputError(f"it has no column {options.time!r}, only {listing(table.columns)}")
    else:
        chosen = sorted(
            (c for c in columns if stem(c) in _NAMES), key=lambda c: _NAMES.index(stem(c))
        )
        chosen = [c for c in chosen if top[c].null_count() < top.height]

    shapes = {cells.name: shape(cells) for cells in top if not cells.dtype.is_numeric()}
    dated = [c for c in columns if shapes.get(c) in ("stamp", "date")]
    hinted = [c for c in columns if _HINT.search(words(c))]
    dated.sort(key=lambda c: c not in hinted)
    clocks = [c for c in columns if shapes.get(c) == "clock"]
    rising = (c for c in hinted if c not in shapes and _rises(top[c], table.units.get(c)))
    column = next(iter(chosen or dated or clocks or rising), None)
    if column is None:
        return None
    date = next((c for c in [column, *dated] if shapes.get(c) == "date"), None)
    clock = column if shapes.get(column) == "clock" else next(iter(clocks), None)
    if date and clock and column in (date, clock):
        day = time_reader(table, top, date, options.time_format)
        return replace(day, columns=(date, clock), parse=lambda d, c: day.parse(d) + _clock(c))
    return time_reader(table, top, column, options.time_format)


def shape(cells: pl.Series) -> str | None:
    """Say whether a column mostly holds a `stamp`, a bare `date` or a `clock` reading."""
    if cells.dtype in (pl.Time, pl.Duration):
        return "clock"
    if cells.dtype not in (pl.String, pl.Date, pl.Datetime):
        return None
    sample = [cell.strip() for cell in _spread(cells).cast(pl.String)]
    if 2 * sum(
        bool(re.match(r"\d+[-/.: ].*[-/.: ]|\d+[-:T]|\w+ \d+,? \d", s)) for s in sample
    ) <= len(sample):
        return None
    clocks = sum(
        bool(re.fullmatch(r"(\d+ days?,? )?[\d:]+:\d\d([.,]\d+)?( ?[AaPp][Mm])?", s))
        for s in sample
    )
    dotted = all(re.fullmatch(r"\d\d?\.\d\d\.\d\d", s) for s in sample) and "date" not in stem(
        cells.name
    )
    if dotted or 2 * clocks > len(sample):
        return "clock"
    layouts = [stamps.stamp_format(s) for s in stamps.plain_stamps(pl.Series(sample))]
    if 2 * sum(map(bool, layouts)) <= len(sample):
        return None
    timed = (
        f and "%M" in f and not re.search(r"[ T]00:00:00[.0]*$", s)
        for f, s in zip(layouts, sample, strict=True)
    )
    return "stamp" if any(timed) else "date"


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
    if shape(cells) == "clock":
        return TimeReader((column,), Clock(), _clock, daily=bool(np.nanmax(_clock(cells)) < DAY))
    if shape(cells) is None:
        return _numeric_reader(cells, table.units.get(column) or split_unit(column)[1])

    example = next(c for c in stamps.plain_stamps(_spread(cells)) if stamps.stamp_format(c))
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
        example = " ".join(clean(frame[c][int(lost.argmax())]) for c in time.columns)[:40]
        if lost.sum() > max(0.05 * len(times), 2) or not timed.any():
            raise InputError(
                f"{lost.sum():,} rows have no readable time, such as {example!r}"
                f" in {time.columns[0]}; pass --time-format FORMAT, or --time with another column"
            )
        note = f"rows with no readable time, such as {example!r}, were left out"
        table.notes.setdefault("untimed", note)
    return timed


def _spread(cells: pl.Series) -> pl.Series:
    present = cells.drop_nulls()
    return present.gather_every(max(len(present) // 8, 1))


def _rises(cells: pl.Series, unit: str | None) -> bool:
    unit = unit or split_unit(cells.name)[1]
    steps = np.diff(cells.drop_nulls().cast(pl.Float64).to_numpy())
    steps = steps[steps != 0] * (-1 if (steps < 0).mean() > 0.5 else 1) if len(steps) else steps
    if len(steps) < max(len(cells) // 50, 1) or (unit and _seconds_in(unit) is None):
        return False
    explicit = len(stem(cells.name)) > 3 and words(cells.name) != "column 1"
    even = np.abs(steps - np.median(steps)) <= 0.05 * np.median(steps)
    return bool((steps > 0).mean() >= 0.9 and (explicit or unit or even.mean() >= 0.8))


def _seconds_in(unit: str) -> float | None:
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


def _clock(cells: pl.Series) -> Floats:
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


def _numeric_reader(cells: pl.Series, unit: str | None) -> TimeReader:
    column = cells.name
    numerals: Numerals | None = Numerals()
    if not cells.dtype.is_numeric():
        sample = written(cells).drop_nulls()
        numerals = Numerals.of(sample, decimal_mark([sample]) or ",", unit)
    if numerals is None:
        raise InputError(
            f"{_spread(cells)[0]!r} in {column} is not a time in a known form;"
            " pass --time-format FORMAT, or --time with another column"
        )

    def numbers(cells: pl.Series) -> Floats:
        parsed = cells if cells.dtype.is_numeric() else numerals.read(written(cells))
        return parsed.cast(pl.Float64).to_numpy()

    values = np.unique(numbers(cells))
    values = values[np.isfinite(values)]
    middle = values[len(values) // 2] if len(values) else 0.0
    unit = numerals.unit or unit
    scale = (_seconds_in(unit) if unit else _SECONDS.get(words(column).rpartition(" ")[2])) or 1.0
    for ticks in (1e0, 1e3, 1e6, 1e9):
        if 1e9 <= middle / ticks < 4e9 and (scale == 1 or round(scale * ticks, 6) == 1):
            return TimeReader((column,), Clock("utc"), lambda c, t=ticks: numbers(c) / t)
    if (
        19_700_101e6 < middle < 21_000_101e6
        and np.isfinite(_stamps(cells, "%Y%m%d%H%M%S", None)).any()
    ):
        return TimeReader((column,), Clock("local"), lambda c: _stamps(c, "%Y%m%d%H%M%S", None))
    if unit is None and 32_874 < middle < 73_051 and _are_days(column, values):
        return TimeReader(
            (column,), Clock("local"), lambda c: np.round(numbers(c) * DAY + _SPREADSHEET_EPOCH, 3)
        )
    return TimeReader(
        (column,),
        Clock(),
        lambda c: numbers(c) * scale if scale >= 1 else numbers(c) / round(1 / scale),
    )


def _are_days(column: str, values: Floats) -> bool:
    """Tell a spreadsheet's dates from seconds: only as parts of a day are their steps round."""
    step = np.median(np.diff(values)) * DAY if len(values) > 1 else 0.0
    return "date" in stem(column) or bool((np.abs(step / _ROUND_STEPS - 1) < 0.01).any())
