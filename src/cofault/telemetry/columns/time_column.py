"""Finds which column, or pair of columns, holds a table's time."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.phrases import listing
from cofault.telemetry.columns.stamps import shape
from cofault.telemetry.columns.times import TimeReader, clock_seconds, seconds_in, time_reader
from cofault.telemetry.forms.table import Table, dtypes, filled
from cofault.telemetry.names import is_nameless, matching, named, split_unit, stem, words
from cofault.telemetry.options import Options

_NAMES = (
    *("time", "timestamp", "datetime", "generationtime", "packettimeseconds", "utc", "timeutc"),
    *("times", "timems", "timesec", "elapsed", "elapsedtime", "elapseds", "unixtime"),
)
# These name a time only if the column rises like one: `T` is as often a temperature.
_HINT = re.compile(
    r"\b(time|timestamp|timeseconds|date|elapsed|utc|epoch|unix|met|scet|obt|zeit|temps|tiempo)\b"
    r"|^(t|ts|secs?|seconds|ms|millis|minutes|hours)( \w{1,3})?$|^column 1$"
)


def find_time(table: Table, top: pl.DataFrame, options: Options) -> TimeReader | None:
    """Return the reader of the table's time, judged by its `top` rows, or None if it has none."""
    spoken_for = [*options.ignore, *options.keep, options.run or "run", "faults", "fault"]
    taken = {*matching(table.columns, spoken_for), *table.ignored}
    columns = [c for c in filled(top) if c not in taken]
    kinds = dtypes(top)
    shapes = {c: None if kinds[c].is_numeric() else shape(top[c]) for c in columns}

    def shaped(kind: str) -> list[str]:
        found = [column for column in columns if shapes[column] == kind]
        return sorted(found, key=lambda column: not _is_hinted(column))

    column = named(columns, _NAMES)
    if options.time is not None:
        column = next(iter(matching(table.columns, [options.time])), None)
        if column is None:
            raise InputError(f"it has no column {options.time!r}, only {listing(table.columns)}")
    if column is None:
        # A stamp that hardly ever changes is the start of a run or of a query.
        stamped = [c for c in shaped("stamp") if 50 * top[c].n_unique() > top.height]
        rising = (c for c in filter(_is_hinted, columns) if not shapes[c] and _rises(table, top, c))
        clocks, dates = ([c for c in shaped(k) if top[c].n_unique() > 1] for k in ("clock", "date"))
        column = next(chain(stamped, clocks, rising, dates), None)
    if column is None:
        return None
    twin = f"{column}_2"
    if twin in columns and not top[twin].equals(top[column]):
        raise InputError(f"each channel has its own {column} column; export one file for each")

    date, clock = (
        column if shapes.get(column) == k else next(iter(shaped(k)), None)
        for k in ("date", "clock")
    )
    if date and clock and column in (date, clock):
        day = time_reader(table, top, date, options.time_format)
        return replace(
            day, columns=(date, clock), parse=lambda d, c: day.parse(d) + clock_seconds(c)
        )
    return time_reader(table, top, column, options.time_format)


def _is_hinted(column: str) -> bool:
    return _HINT.search(words(column)) is not None


def _rises(table: Table, top: pl.DataFrame, column: str) -> bool:
    """Whether a column runs one way. With only a letter for a name, it must do so evenly."""
    unit = table.units.get(column) or split_unit(column)[1]
    steps = np.empty(0)
    with suppress(InputError):
        if unit is None or seconds_in(unit):
            steps = np.diff(time_reader(table, top, column, None).seconds(top))
    steps = steps[np.abs(steps) > 0]
    if len(steps) < max(top.height // 50, 1):
        return False
    usual = np.median(steps)
    if unit or (len(stem(column)) > 3 and not is_nameless(column)):
        return bool((steps * usual > 0).mean() >= 0.9)
    return bool(usual > 0 and (np.abs(steps - usual) <= 0.05 * usual).mean() >= 0.8)
