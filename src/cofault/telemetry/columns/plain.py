"""A table taken at face value, for work that is not about time."""

import polars as pl

from cofault.telemetry.columns.cells import Numerals, decimal_mark, written
from cofault.telemetry.forms.table import Table
from cofault.telemetry.names import is_nameless


def plain_frame(table: Table) -> pl.DataFrame:
    """Return a column as numbers if all its cells are, and otherwise as trimmed text."""
    frame = table.whole("used as a table")
    texts = {cells.name: written(cells) for cells in frame if cells.dtype == pl.String}
    mark = "," if table.decimal_comma else decimal_mark(texts.get(c.name, c) for c in frame)
    frame = frame.with_columns(_column(frame[name], text, mark) for name, text in texts.items())
    frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
    unnamed = (c.name for c in frame if is_nameless(c.name) and c.is_null().all())
    return frame.drop(unnamed)


def _column(cells: pl.Series, text: pl.Series, mark: str | None) -> pl.Series:
    sample = text.drop_nulls()
    if (
        not sample.str.contains(r"\d").all()
        or (numerals := Numerals.of(sample, mark, None)) is None
    ):
        numbers = None
    else:
        numbers = numerals.read(text)
    if numbers is not None and numbers.null_count() == text.null_count():
        return numbers
    words = cells.str.strip_chars()
    return words.set(words.is_in(["", "?"]), None)
