"""Forms whose columns have types: Parquet, JSON, and pandas or Polars frames."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.forms.table import (
    CUT_SHORT,
    NoTelemetryError,
    Table,
    block_rows,
    dtypes,
    pick,
)
from cofault.telemetry.names import distinct

_WRAPPERS = ("fields", "values", "data")
_DEEPEST = 32


def open_frame(frame: Any) -> Table:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    table = Table.of(_flat(frame if isinstance(frame, pl.DataFrame) else _from_pandas(frame)))
    table.takes_memory = False  # The caller holds the frame anyway.
    return table


def open_parquet(path: Path) -> Table:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    stored = scan.clear().collect()
    limits.check_columns(stored.width)
    names, rows = _flat(stored).columns, scan.select(pl.len()).collect().item()
    nested = any(isinstance(kind, pl.Struct) for kind in stored.dtypes)
    positions = {name: at for at, name in enumerate(names)}
    spellings = {old: new for old, new in zip(stored.columns, names, strict=False) if old != new}
    # To read any rows of a column, Polars may map all of its row group, which may be all the rows.
    at_once = max(stored.width * limits.SLICE_BYTES // path.stat().st_size, 1)

    def blocks(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        wanted = range(stored.width) if nested else [positions[column] for column in columns]
        groups = [wanted[at : at + at_once] for at in range(0, len(wanted), at_once)]
        parts = [scan if len(g) == stored.width else scan.select(pl.nth(*g)) for g in groups]
        size = max(limits.SLICE_BYTES // (8 * max(len(wanted), 8)), 1)
        for start in range(0, rows, size):
            frame = pl.concat([p.slice(start, size).collect() for p in parts], how="horizontal")
            frame = _flat(frame) if nested else frame.rename(spellings, strict=False)
            yield from pick(frame, columns).iter_slices(block_rows(len(names)))
            del frame  # Before the next one is read.

    return Table(names, blocks, rows // block_rows(len(names)) + 1)


def open_json(path: Path) -> Table:
    """Open JSON Lines, or a document that holds a list of records or a list for each column."""
    limits.check_whole_file(path.stat().st_size, "JSON")
    notes: dict[str, str] = {}
    records = _values(path.read_text(encoding="utf_8_sig", errors="replace"), notes)
    if len(records) == 1:
        records = _records_in(records[0])
    columns: dict[str, list[Any]] = {}
    units: dict[str, str] = {}
    for row, record in enumerate(records):
        for name, value in flattened(record, "", units, 0).items():
            if name not in columns:
                limits.check_columns(len(columns) + 1)
                limits.check_whole((len(columns) + 1) * len(records), "made a table")
                columns[name] = [None] * len(records)
            columns[name][row] = value
    if not columns:
        raise NoTelemetryError("it holds no list of records")
    table = Table.of(from_cells(columns), units)
    table.notes = notes
    return table


def from_cells(columns: dict[str, list[Any]]) -> pl.DataFrame:
    """Make a frame of Python values. A column that is not all numbers becomes text."""
    series = []
    for name, cells in zip(distinct(columns), columns.values(), strict=True):
        if set(map(type, cells)) <= {int, float, type(None)}:
            series.append(pl.Series(name, cells, pl.Float64, strict=False))
        else:
            text = [None if c is None else str(c).encode(errors="replace").decode() for c in cells]
            series.append(pl.Series(name, text, pl.String))
    return pl.DataFrame(series)


def _values(text: str, notes: dict[str, str]) -> list[Any]:
    """Return each JSON value in the text. A logger that was stopped leaves a last line open."""
    decoder, values, at = json.JSONDecoder(), [], 0
    try:
        while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except (ValueError, RecursionError) as error:
        if not values or text[at - 1] != "\n" or "\n" in text[at:]:
            raise InputError(f"it is not valid JSON: {error}") from None
        notes["cut"] = CUT_SHORT
    return values


def _records_in(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    if all(isinstance(column, dict) and "0" in column for column in document.values()):  # pandas
        document = {name: list(column.values()) for name, column in document.items()}
    lists = {name: value for name, value in document.items() if isinstance(value, list) and value}
    if tables := [value for value in lists.values() if isinstance(value[0], dict)]:
        return max(tables, key=len)
    if len(set(map(len, lists.values()))) == 1 and len(lists) > 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return [] if lists else [document]


def flattened(record: Any, prefix: str, units: dict[str, str], depth: int) -> dict[str, Any]:
    """Flatten a record to dotted names. `{"value": 3.7, "unit": "V"}` is one reading."""
    if depth > _DEEPEST:
        raise InputError(f"its records nest past the limit of {_DEEPEST} levels")
    leaves: dict[str, Any] = {}
    for field, value in record.items() if isinstance(record, dict) else ():
        name = prefix + field
        if isinstance(value, dict) and "value" in value:
            value, unit = value["value"], str(value.get("unit") or "")
            usual = not unit or units.setdefault(name, unit) == unit
            leaves[name] = value if usual else f"{value} {unit}"
        elif isinstance(value, dict):
            inner = prefix if field in _WRAPPERS else f"{name}."
            for leaf, cell in flattened(value, inner, units, depth + 1).items():
                leaves[f"{name}.{leaf}" if leaf in record else leaf] = cell
        else:
            leaves[name] = _text(value) if isinstance(value, list) else value
    return leaves


def _text(cell: Any) -> str:
    """Spell a list the way that a `faults` cell does."""
    return "+".join(map(str, cell)) if isinstance(cell, list | tuple | set) else str(cell)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Give the fields of structs columns of their own, and tidy the names."""
    frame = frame.clone()
    while True:
        frame.columns = distinct(frame.columns)
        structs = [name for name, kind in dtypes(frame).items() if isinstance(kind, pl.Struct)]
        if not structs:
            return frame
        frame = frame.unnest(structs, separator=".")


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Convert by column, which needs no PyArrow and takes columns of mixed objects."""
    import pandas as pd

    if any(frame.index.names) or frame.index.dtype.kind in "mM":
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame]
    for name, (_, cells) in zip(distinct(names), frame.items(), strict=True):
        if cells.dtype.kind == "M":
            stamps = pd.to_datetime(cells, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
            column = pl.Series(stamps).dt.replace_time_zone("UTC" if cells.dt.tz else None)
        elif cells.dtype.kind == "m":
            column = pl.Series(cells.to_numpy("timedelta64[us]"))
        elif cells.dtype.kind in "fiub":
            column = pl.Series(cells.to_numpy(float, na_value=float("nan")), nan_to_null=True)
        else:
            joined = cells.map(_text) if cells.dtype == object else cells
            text = joined.astype(str).to_numpy(object, copy=True)
            text[cells.isna().to_numpy()] = None
            column = pl.Series(text.tolist(), dtype=pl.String)
        columns.append(column.alias(name))
    return pl.DataFrame(columns)
