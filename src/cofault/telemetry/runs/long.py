"""Long tables, with a row for each sample, turned into wide ones."""

from dataclasses import replace

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.columns.cells import Codes, clean
from cofault.telemetry.columns.parser import label_column, run_column
from cofault.telemetry.columns.times import TimeReader, keep_timed
from cofault.telemetry.forms.table import NoTelemetryError, Table, pick
from cofault.telemetry.names import distinct, key, matching, named, split_unit
from cofault.telemetry.options import Options
from cofault.telemetry.runs.order import MANY_REPEATS, shared_times
from cofault.types import Floats, Ints

_NAMES = (
    *("field", "parameter", "parametername", "param", "metric", "channel", "channelname"),
    *("item", "itemname", "mnemonic", "tag", "tagname", "signal", "variable", "series", "point"),
    *("sensor", "sensorname", "sensorid", "name", "key", "measurement"),
)
_VALUES = (
    *("engvalue", "engineeringvalue", "convertedvalue", "calibratedvalue"),
    *("value", "val", "reading"),
)
# Columns that tell apart parameters of one name.
_OWNERS = ("measurement", "target", "targetname", "packet", "packetname", "subsystem", "device")


def long_columns(
    table: Table, top: pl.DataFrame, time: TimeReader | None, options: Options
) -> tuple[str, str] | None:
    """Return the columns that hold each sample's name and value, if the table is long."""
    if time is None:
        if named(table.columns, _NAMES) and named(table.columns, _VALUES) and top.width < 4:
            raise NoTelemetryError("it lists names and values but no times")
        return None
    keys = [*time.columns, run_column(table, options), label_column(table)]
    taken = {*keys, *matching(table.columns, options.ignore)}
    rest = [column for column in table.columns if column not in taken]
    name, value = named(rest, _NAMES), named(rest, _VALUES)
    if name and value:
        few = 4 * top[name].n_unique() < top.height
        return (name, value) if few or not top[name].dtype.is_numeric() else None
    # Under any other names: one word and one value on each row, and each word once at a time.
    if len(rest) == 2 and top[rest[0]].dtype == pl.String and top[rest[0]].n_unique() > 1:
        moments = pick(top, time.columns).n_unique()
        once = pick(top, [*time.columns, rest[0]]).n_unique() == top.height
        worded = top[rest[0]].str.contains(r"^\s*[^\W\d]").all()
        if worded and once and moments < (1 - MANY_REPEATS) * top.height and keys[-2] is None:
            return rest[0], rest[1]
    return None


def widen(
    table: Table, time: TimeReader, name: str, value: str, options: Options
) -> tuple[Table, TimeReader]:
    """Return the table with a column for each parameter, and the reader of its time."""
    frame = table.whole("pivoted")
    times = time.seconds(frame)
    sampled = frame[value].cast(pl.String).str.contains(r"^\s*[-+]?[.\d]").fill_null(False)
    keep = keep_timed(table, time, frame, times, sampled.to_numpy())
    keep &= frame[name].is_not_null().to_numpy()
    frame, times = frame.filter(keep), times[keep]
    if frame.is_empty():
        raise NoTelemetryError("it has no rows of data")

    run, label = run_column(table, options), label_column(table)
    unit = named(table.columns, ("unit", "units"))
    used = [*time.columns, name, value, run, label, unit]
    owners = _owners([column for column in table.columns if column not in used], name)
    parameters = Codes(str)
    codes = parameters.encode(_full_names(frame, name, owners))
    runs = Codes(str).encode(frame[run]) if run else np.zeros_like(codes)
    times, leads, places = _places(times, runs, codes)
    _check_repeats(table, frame[value], places)

    columns = [pl.Series(time.columns[0], times)]
    columns += [frame[column].gather(leads) for column in (run, label) if column]
    names = distinct([*(column.name for column in columns), *parameters.spellings])[len(columns) :]
    common = split_unit(value)[1] or table.units.get(value)
    units = dict.fromkeys(names, common) if common else {}
    frame = frame.vstack(frame.clear(1))
    for column, rows in zip(names, places, strict=True):
        cells = frame[value].gather(rows)
        stated = frame[unit].gather(rows).cast(pl.String) if unit else pl.Series()
        if kinds := sorted(filter(None, map(clean, stated.unique()))):
            units[column] = min(kinds, key=len)
            cells = cells.cast(pl.String) + " " + stated.fill_null("") if kinds[1:] else cells
        columns.append(cells.alias(column))

    wide = Table.of(pl.DataFrame(columns), units)
    wide.ignored = {
        c: "not part of a sample" for c in table.columns if c not in used + owners + names
    }
    wide.notes, wide.decimal_comma, wide.pivoted = table.notes, table.decimal_comma, True
    return wide, replace(time, columns=time.columns[:1], parse=pl.Series.to_numpy, period=None)


def _places(times: Floats, runs: Ints, codes: Ints) -> tuple[Floats, Ints, Ints]:
    """Lay the samples out in rows.

    Returns each row's time, its first sample, and for each parameter and row the sample there,
    which is one past the last if there is none.
    """
    order = np.lexsort((times, runs))
    times, runs, codes = times[order], runs[order], codes[order]
    starts = np.flatnonzero(np.diff(runs)) + 1
    for own, parameters in zip(np.split(times, starts), np.split(codes, starts), strict=True):
        own[:] = shared_times(own, own[parameters == np.bincount(parameters).argmax()])
    first = (np.diff(times, prepend=np.nan) != 0) | (np.diff(runs, prepend=-1) != 0)
    shape = int(codes.max()) + 1, int(first.sum())
    limits.check_columns(shape[0])
    limits.check_whole(shape[0] * shape[1], "pivoted")
    places = np.full(shape, len(order), np.uint32)
    places[codes[::-1], np.cumsum(first)[::-1] - 1] = order[::-1]
    return times[first], order[first], places


def _owners(columns: list[str], name: str) -> list[str]:
    if name == "_field":  # InfluxDB: every column that is not its own is a tag of the series.
        tags = [c for c in columns if c[0] != "_" and c not in ("result", "table", "column_1")]
        return [column for column in columns if column == "_measurement"] + tags
    return [column for column in columns if key(column) in _OWNERS]


def _full_names(frame: pl.DataFrame, name: str, owners: list[str]) -> pl.Series:
    """Put an owner before a name only where several owners share that name."""
    if not owners:
        return frame[name]
    parts = [pl.when(pl.col(c).n_unique().over(name) > 1).then(pl.col(c)) for c in owners]
    return frame.select(pl.concat_str(*parts, name, separator=".", ignore_nulls=True)).to_series()


def _check_repeats(table: Table, values: pl.Series, places: Ints) -> None:
    placed = places[places < len(values)]
    if not (lost := len(values) - len(placed)):
        return
    if lost > MANY_REPEATS * len(values) and values.n_unique() > 1.2 * values[placed].n_unique():
        raise InputError(
            "its parameters have several values at the same time;"
            " pass --run with the column that tells them apart"
        )
    table.notes["repeats"] = f"{lost:,} samples repeat a parameter at one time and were left out"
