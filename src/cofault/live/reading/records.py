"""JSON messages and Python mappings to cells."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.live.reading.reader import Parsed
from cofault.telemetry import limits
from cofault.telemetry.forms.frames import flattened, from_cells
from cofault.telemetry.forms.table import Table, dtypes
from cofault.telemetry.names import distinct
from cofault.telemetry.options import Options

_FLAT = {int, float, np.float64, str, bool, type(None)}
_NUMBERS = {pl.Float64, pl.Int64}
_MOST_BLANKS = 8_000_000
_WORTH_POLARS = 64
_distinct = lru_cache(maxsize=8)(distinct)


class Records:
    """Each item is a dict."""

    def open(self, top: list[Any], options: Options) -> int:
        return 0

    def parse(self, items: list[Any]) -> Parsed:
        units: dict[str, str] = {}
        rows = [row for item in items if (row := _flat(item, units))]
        frame = _frame(rows)
        return Parsed(frame, Table.of(frame, units), len(items) - frame.height)


def _frame(rows: list[dict[Any, Any]]) -> pl.DataFrame:
    names = rows[0].keys() if rows else {}.keys()
    if rows and len(names) <= limits.COLUMNS and all(row.keys() == names for row in rows):
        # Five times as fast, and the same unless a column mixes kinds of cells.
        with suppress(pl.exceptions.PolarsError, OverflowError, TypeError, ValueError):
            frame = pl.from_dicts(rows, infer_schema_length=None)
            others = (name for name, kind in dtypes(frame).items() if type(kind) not in _NUMBERS)
            if all(isinstance(row[name], str) for name in others for row in rows):
                return _tidied(frame)
    fields = dict.fromkeys(name for row in rows for name in row)
    limits.check_columns(len(fields))
    if len(fields) * len(rows) - sum(map(len, rows)) > _MOST_BLANKS:
        raise InputError("its messages have too many different fields")
    return from_cells({str(name): [row.get(name) for row in rows] for name in fields})


def _tidied(frame: pl.DataFrame) -> pl.DataFrame:
    if (names := _distinct(tuple(frame.columns))) != frame.columns:
        frame.columns = names
    return frame


def _flat(row: dict[Any, Any], units: dict[str, str]) -> dict[Any, Any] | None:
    if _FLAT.issuperset(map(type, row.values())):
        return row
    with suppress(InputError):  # It nests too deeply.
        return flattened(plain(row), "", units, 0)
    return None


def plain(row: dict[Any, Any]) -> dict[str, Any]:
    """Return a row of what JSON could hold: numbers for NumPy's, and text for dates."""
    return {str(name): _plain_cell(cell) for name, cell in row.items()}


def _plain_cell(cell: Any) -> Any:
    if type(cell) in _FLAT or isinstance(cell, dict | list):
        return cell
    kind = getattr(getattr(cell, "dtype", None), "kind", "O")
    return float(cell) if kind in "fiub" and not cell.shape else str(cell)


def records_in(document: Any) -> list[dict[str, Any]] | None:
    """Return the rows in a JSON value, or None if it is neither a row nor a list of them.

    A monitor's own lines come back when it listens where it publishes. They hold no rows.
    """
    records = document if isinstance(document, list) else [document]
    if not records or not all(isinstance(record, dict) and record for record in records):
        return None
    return [r for r in records if not r.keys() >= {"event", "id", "fault", "confidence"}]


def decoded(text: bytes) -> Any:
    """Return the JSON value, or None."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def parse_json_lines(lines: list[bytes]) -> Parsed:
    if len(lines) >= _WORTH_POLARS and (frame := _alike_and_flat(lines)) is not None:
        return Parsed(frame, Table.of(frame), 0)
    found = [records_in(decoded(line)) for line in lines]
    parsed = Records().parse([record for records in found for record in records or ()])
    return parsed._replace(lost=parsed.lost + found.count(None))


def _alike_and_flat(lines: list[bytes]) -> pl.DataFrame | None:
    """Read at five times the speed, if every line has just the fields of the first."""
    first, data = decoded(lines[0]), b"\n".join(lines)
    if not isinstance(first, dict) or not set(map(type, first.values())) <= _FLAT - {bool}:
        return None
    schema = {name: pl.String if isinstance(v, str) else pl.Float64 for name, v in first.items()}
    with suppress(pl.exceptions.PolarsError, UnicodeError):
        frame = pl.read_ndjson(data, schema=schema)
        nulls = sum(cells.null_count() for cells in frame)
        # Polars passes over other fields without a word, so they are counted.
        fields = frame.height * frame.width - nulls + (data.count(b"null") if nulls else 0)
        if frame.height == len(lines) and fields == data.count(b'":'):
            return _tidied(frame)
    return None
