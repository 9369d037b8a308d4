"""Long tables, with a row for each sample, turned into wide ones."""

from dataclasses import replace

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.block import Block
from cofault.telemetry.cells import Codes, clean, written
from cofault.telemetry.columns import run_column
from cofault.telemetry.forms.table import NoTelemetryError, Table
from cofault.telemetry.names import distinct, key, matching, named, split_unit
from cofault.telemetry.options import Options
from cofault.telemetry.order import MANY_REPEATS, repeated, shared_times
from cofault.telemetry.times import TimeReader, keep_timed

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
    table: Table, top: pl.DataFrame, time: TimeReader, options: Options
) -> tuple[str, str] | None:
    """Return the columns that hold each sample's name and value, if the table is long."""
    keys = [*time.columns, run_column(table, options), named(table.columns, ("faults",))]
    rest = [c for c in table.columns if c not in keys + matching(table.columns, options.ignore)]
    name, value = named(rest, _NAMES), named(rest, _VALUES)
    if (
        name
        and value
        and (not top[name].dtype.is_numeric() or top[name].n_unique() < top.height / 4)
    ):
        return name, value
    if len(rest) == 2 and top[rest[0]].dtype == pl.String and keys[-2] is None:
        words = top[rest[0]].str.contains(r"^\s*[^\W\d]").mean() == 1
        if words and top[time.columns[-1]].n_unique() < (1 - MANY_REPEATS) * top.height:
            return (
                (rest[0], rest[1])
                if top[rest[0]].n_unique() > 1
                and top.select(time.columns[-1], rest[0]).is_unique().all()
                else None
            )
    return None


def widen(
    table: Table, time: TimeReader, name: str, value: str, options: Options
) -> tuple[Table, TimeReader]:
    """Return the table with a column for each parameter, and the reader of its time."""
    frame = table.whole("pivoted")
    times = time.seconds(frame)
    sampled = written(frame[value]).str.contains(r"^[-+]?[.\d]").fill_null(False).to_numpy()
    keep = keep_timed(table, time, frame, times, sampled) & frame[name].is_not_null().to_numpy()
    frame, times = frame.filter(keep), times[keep]
    if frame.is_empty():
        raise NoTelemetryError("it has no rows of data")

    run, label = run_column(table, options), named(table.columns, ("faults",))
    unit = named(table.columns, ("unit", "units"))
    owners = _owners(table, frame, name, [*time.columns, name, value, run, label])
    parameters = Codes(lambda text: text)
    codes = parameters.encode(_full_names(frame, name, owners))
    limits.check_columns(len(parameters.known))
    runs = Codes(lambda text: text).encode(frame[run]) if run else np.zeros_like(codes)

    # A block whose "labels" are row numbers, so that they follow the sort.
    order = np.lexsort((times, runs))
    samples = Block(times[order], np.empty((len(order), 0)), runs[order], order)
    shared = [
        shared_times(
            part.times, part.times[codes[part.labels] == np.bincount(codes[part.labels]).argmax()]
        )
        for part in samples.by_run()
    ]
    samples = replace(samples, times=np.concatenate(shared))
    first = np.concatenate([[True], ~repeated(samples)])
    limits.check_whole(int(first.sum()) * len(parameters.known), "pivoted")
    places = np.full((len(parameters.known), first.sum()), len(frame), np.uint32)
    places[codes[order][::-1], (np.cumsum(first) - 1)[::-1]] = order[::-1]
    if (lost := len(frame) - int((places < len(frame)).sum())) > 0:
        _check_repeats(table, frame[value], places, lost)

    keys = [pl.Series(time.columns[0], samples.times[first])]
    keys += [frame[column].gather(order[first]) for column in (run, label) if column]
    names = distinct([*(column.name for column in keys), *parameters.spellings])[len(keys) :]
    values = frame[value].extend_constant(None, 1)
    units = {c: u for c in names if (u := split_unit(value)[1] or table.units.get(value))}
    channels = []
    for column, rows in zip(names, places, strict=True):
        cells = values.gather(rows)
        if unit:
            stated = frame[unit].cast(pl.String).extend_constant(None, 1).gather(rows)
            kinds = list(filter(None, map(clean, stated.unique(maintain_order=True))))
            units |= {column: min(kinds, key=len)} if kinds else {}
            cells = cells.cast(pl.String) + " " + stated.fill_null("") if len(kinds) > 1 else cells
        channels.append(cells.alias(column))

    used = [*time.columns, name, value, run, label, unit, *owners]
    wide = replace(Table.of(pl.DataFrame(keys + channels), units), notes=table.notes)
    wide.decimal_mark, wide.sheet = table.decimal_mark, table.sheet
    wide.ignored = {c: "not part of a sample" for c in table.columns if c not in used + names}
    return wide, replace(time, columns=time.columns[:1], parse=pl.Series.to_numpy, daily=False)


def _owners(table: Table, frame: pl.DataFrame, name: str, used: list[str | None]) -> list[str]:
    rest = [column for column in table.columns if column not in used]
    if name == "_field":  # InfluxDB: every column that is not its own is a tag of the series.
        tags = [c for c in rest if c[0] != "_" and c not in ("result", "table", "column_1")]
        return [c for c in rest if c == "_measurement"] + tags
    return [column for column in rest if key(column) in _OWNERS]


def _full_names(frame: pl.DataFrame, name: str, owners: list[str]) -> pl.Series:
    """Put an owner before a name only where several owners share that name."""
    own = pl.col(name).cast(pl.String).str.strip_chars()
    parts = [pl.when(pl.col(c).n_unique().over(name) > 1).then(pl.col(c)) for c in owners]
    return frame.select(pl.concat_str(*parts, own, separator=".", ignore_nulls=True)).to_series()


def _check_repeats(table: Table, values: pl.Series, places: np.ndarray, lost: int) -> None:
    kept = values.gather(places[places < len(values)])
    if lost > MANY_REPEATS * len(values) and values.n_unique() > 1.2 * kept.n_unique():
        raise InputError(
            "its parameters have several values at the same time;"
            " pass --run with the column that tells them apart"
        )
    table.notes["repeats"] = f"{lost:,} samples repeat a parameter at one time and were left out"
