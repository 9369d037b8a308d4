"""LabVIEW measurement files, whose header holds the times and the units."""

from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.forms.table import Table
from cofault.telemetry.forms.text import Scratch, open_text, top_lines
from cofault.telemetry.options import Options

MARK = b"LabVIEW Measurement"
_END = b"***End_of_Header***"


def open_labview(path: Path, options: Options, scratch: Scratch) -> Table:
    limits.check_whole_file(path.stat().st_size, "LabVIEW files")
    lines = top_lines(path)
    size = max((at + 1 for at, line in enumerate(lines) if line.startswith(_END)), default=0)
    separator = lines[0][len(MARK) :][:1].decode(errors="replace").strip() or "\t"
    rows = [line.decode(errors="replace").rstrip().split(separator) for line in lines[:size]]
    stated = {row[0]: row[1:] for row in rows}
    if stated.get("Multi_Headings") == ["Yes"] or stated.get("X_Columns") == ["Multi"]:
        raise InputError("LabVIEW files are read only with one header and at most one time column")
    try:
        day, clock = stated["Date"][0].replace("/", "-"), stated["Time"][0].replace(",", ".")
        start = np.datetime64(datetime.fromisoformat(f"{day} {clock}"), "us")
        first, step = (float(stated[name][0].replace(",", ".")) for name in ("X0", "Delta_X"))
    except (LookupError, ValueError):
        raise InputError("its LabVIEW header lacks a valid Date, Time, X0 or Delta_X") from None

    body = scratch()
    body.write_bytes(path.read_bytes()[sum(map(len, lines[:size])) :])
    table = open_text(body, options, scratch)
    table.units = dict(zip(table.columns[1:], stated.get("Y_Unit_Label", ()), strict=False))
    frame = table.whole("given its times")
    seconds = first + step * np.arange(frame.height)
    if stated.get("X_Columns") == ["One"]:
        seconds = frame[:, 0].cast(pl.String).str.replace(",", ".").cast(pl.Float64).to_numpy()
    stamps = pl.Series(table.columns[0], start + np.round(seconds * 1e6).astype("timedelta64[us]"))
    return Table.of(frame.with_columns(stamps), table.units)
