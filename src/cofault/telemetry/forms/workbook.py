"""Spreadsheets: a table on each sheet, starting anywhere."""

import re
import zipfile
from pathlib import Path

import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.forms.archives import open_zip
from cofault.telemetry.forms.grid import TOP_ROWS, find_header, typed
from cofault.telemetry.forms.table import NoTelemetryError, Table
from cofault.telemetry.options import Options


def open_workbook(path: Path, options: Options) -> list[Table]:
    """Return the table of each sheet that is not empty."""
    import fastexcel

    if zipfile.is_zipfile(path):
        _check_size(path)
    tables = []
    try:
        book = fastexcel.read_excel(path.read_bytes())
        for name in book.sheet_names:
            text = book.load_sheet(name, header_row=None, dtypes="string").to_polars()
            if any(cells.count() for cells in text):
                exact = book.load_sheet(name, header_row=None, dtypes="float").to_polars()
                tables.append(_table(name, text, exact, options))
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"it cannot be read as a workbook: {cause}") from error
    if not tables:
        raise NoTelemetryError("it is empty")
    return tables


def _table(sheet: str, text: pl.DataFrame, exact: pl.DataFrame, options: Options) -> Table:
    columns = []
    for cells, numbers in zip(text, exact, strict=True):
        # As text, a number is rounded to nine decimals, and a time of day gets a date.
        rounded = (cells.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        cells = numbers.cast(pl.String).zip_with(rounded, cells)
        columns.append(cells.str.replace(r"^1899-12-3[01] ", ""))
    grid = pl.DataFrame(columns)
    top = [[(cell or "").strip() for cell in row] for row in grid.head(TOP_ROWS).rows()]
    header = find_header(top, options)
    body = grid.slice(header.start)
    body.columns = header.names
    table = Table.of(typed(body, header), header.units)
    table.sheet, table.decimal_comma = sheet, header.comma
    return table


def _check_size(path: Path) -> None:
    """Refuse before parsing, which sets memory aside for every cell up to the last one used."""
    with open_zip(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        limits.check_unpacked(size, path.stat().st_size)
        limits.check_whole_file(size, "an unpacked workbook")
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
            if corner:
                width = sum((c - 64) * 26**power for power, c in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > limits.WHOLE_VALUES // 4:
                    cell = (corner[1] + corner[2]).decode()
                    raise InputError(
                        f"a sheet reaches cell {cell}, past the limit of"
                        f" {limits.WHOLE_VALUES // 4:,} cells; delete the unused rows and columns"
                    )
