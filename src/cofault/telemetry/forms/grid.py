"""Finds the table in a grid of text, below any titles, as in a CSV file or a worksheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.forms.table import NoTelemetryError
from cofault.telemetry.names import distinct, matching
from cofault.telemetry.options import Options
from cofault.telemetry.units import is_unit

TOP_ROWS = 400
"""How many rows `find_header` should be shown."""

_LONGEST_VALUE = 100
_VALUE = re.compile(
    r"[-+−(]?[.,]?\d[-+\d.,:/' \xa0\u202feETZ)]*( ?[^\W\d_]{1,4}| ?[%°]\w?| \S+)?"
    r"|\d\d?[- ]\w{3,9}[- ]\d\d.*|\w{3,9} \d\d?,? \d{4}.*"
)
_PLAIN = {
    mark: re.compile(rf"(?:[-+]?+(?:\d++[{mark}]?+|[{mark}]\d)\d*+(?:[eE][-+]?\d++)?+\0)++")
    for mark in ".,"
}
_FLAGS = {"true", "false", "True", "False", "TRUE", "FALSE"}
_NO_WORD = {"", "?", "na", "n/a", "nan", "null", "#n/a"}
_TIME_WORD = re.compile(r"(?i)time|date|^t$|utc")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The columns of a grid. Its data begins at row `start`.

    `numeric` lists the columns that may be parsed as plain numbers, with a decimal `comma` or not,
    and `flags` those that may be parsed as true and false.
    """

    names: list[str]
    units: dict[str, str]
    start: int
    numeric: list[str]
    comma: bool
    flags: list[str]


def find_header(rows: Sequence[Row], options: Options, *, commas_likely: bool = False) -> Header:
    """Tell titles, names, units and data apart, given the top rows with their cells stripped."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        raise NoTelemetryError("it is empty")
    limits.check_columns(max(map(len, rows)))
    plain = [rows[at] for at in filled if not is_comment(rows[at][0])] or [rows[filled[0]]]
    body = plain[len(plain) // 2 :][-12:]
    columns = [[*filter(None, cells)] for cells in zip_longest(*body, fillvalue="")]
    pointed = [_are_plain(cells, ".") for cells in columns]
    valued = [at for at, cells in enumerate(columns) if pointed[at] or _mostly_values(cells)]
    width = sorted(map(_width, body))[len(body) // 2]

    first = _first_data_row(rows, filled, valued, width)
    if first is None:
        line: int | None = max(filled[:10], key=lambda at: sum(map(bool, rows[at])))
    else:
        above = [at for at in filled if at < first and _could_name(rows[at], valued, width)]
        line = max(reversed(above[-6:]), key=lambda at: _worth_as_names(rows[at]), default=None)

    given = [] if line is None else [re.sub(r"^[#%]\s*(?=\D)", "", rows[line][0]), *rows[line][1:]]
    if line is not None and width > len(given):
        raise InputError(f"its header has {len(given)} fields but its rows have {width}")
    names = distinct(given or [""] * len(columns))
    start = (first or 0) if line is None else line + 1
    units: dict[str, str] = {}
    while first is not None and start < first and _is_annotation(rows[start], valued):
        if not units and any(is_unit(cell.strip("()[]")) for cell in rows[start]):
            stated = (cell.strip("()[]-") for cell in rows[start])
            units = {name: unit for name, unit in zip(names, stated, strict=False) if unit}
        start += 1
    texts = matching(names, {"run", "run_id", "faults", "fault", options.run or "run"})
    cells = {name: own for name, own in zip(names, columns, strict=False) if name not in texts}
    mark = _decimal_mark(list(cells.values()), commas_likely)
    known = {name for name, plain in zip(names, pointed, strict=False) if plain and mark == "."}
    numeric = [
        name
        for name, own in cells.items()
        if mark and (name in known or all(_are_plain([c], mark) or _is_blank(c) for c in own))
    ]
    flags = [name for name, own in cells.items() if own and _FLAGS.issuperset(own)]
    return Header(names, units, start, numeric, mark == ",", flags)


def is_comment(line: str) -> bool:
    return line.startswith("#") and not line[1:2].isdigit()


def telling(mark: str) -> str:
    """Return a pattern for the numbers that show `mark` to be decimal. `1,234` shows nothing."""
    group = rf"([{',' if mark == '.' else '.'}]\d{{3}})"
    unlike_a_group = rf"(0|\d{{4,}}|\d{{1,3}}{group}+)[{mark}]\d+|\d*[{mark}](\d\d?|\d{{4,}})"
    return rf"^({unlike_a_group}|\d{{1,3}}{group}{{2,}})$"


def typed(frame: pl.DataFrame, header: Header) -> pl.DataFrame:
    """Turn into numbers each numeric column of text that holds nothing else."""
    present = set(frame.columns)
    text = pl.col(names := [name for name in header.numeric if name in present])
    pointed = text.str.replace_many([",", "."], [".", ","]) if header.comma else text
    numbers = frame.select(pointed.cast(pl.Float64, strict=False))
    sound = []
    for name in names:
        cells, parsed = frame.get_column(name), numbers.get_column(name)
        lost = cells.filter(parsed.is_null()).to_list() if parsed.count() < cells.count() else ()
        if all(cell is None or _is_blank(cell) for cell in set(lost)):
            sound.append(parsed)
    return frame.with_columns(sound)


def _width(row: Row) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def _is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell, 0, _LONGEST_VALUE) is not None


def _are_plain(cells: Row, mark: str) -> bool:
    """Whether there are cells, and each is a bare number. One match does a whole column."""
    return _PLAIN[mark].fullmatch("\0".join(cells) + "\0") is not None


def _is_blank(cell: str) -> bool:
    return cell.casefold() in _NO_WORD


def _is_word(cell: str) -> bool:
    return not _is_blank(cell) and not _is_value(cell)


def _mostly_values(cells: Row) -> bool:
    rest = [cell for cell in cells if not _VALUE.fullmatch(cell, 0, _LONGEST_VALUE)]
    return len(cells) - len(rest) > sum(map(_is_word, rest))


def _under(row: Row, columns: Sequence[int]) -> list[str]:
    return [row[at] if at < len(row) else "" for at in columns]


def _first_data_row(
    rows: Sequence[Row], filled: list[int], valued: list[int], width: int
) -> int | None:
    def is_data(row: Row) -> bool:
        cells = _under(row, valued)
        # A frame without names is written with 0, 1, 2 for a header.
        numbered = len(row) > 2 and all(c == str(n) for n, c in enumerate(filter(None, row)))
        naming = numbered or any(_is_word(c) and _TIME_WORD.search(c) for c in cells)
        return _mostly_values(cells) and not _is_word(cells[0]) and not naming

    def is_wider_heading(row: Row, than: Row) -> bool:
        return not is_data(row) and sum(map(_is_word, row)) >= max(width, _width(than) + 1)

    for position, at in enumerate(filled):
        # A title may hold a date or a number too, but then the header is still to come.
        if is_data(rows[at]) and not (
            _width(rows[at]) < width
            and not any(is_wider_heading(rows[i], rows[at]) for i in filled[:position])
            and any(is_wider_heading(rows[i], rows[at]) for i in filled[position:][:40])
        ):
            # The header itself must be left above the data.
            while position > 1 and _is_outage(rows, filled[position - 2 : position + 1], valued):
                position -= 1
            return filled[position]
    return None


def _is_outage(rows: Sequence[Row], three: list[int], valued: list[int]) -> bool:
    """Whether the middle row is data like the next, but with words such as `Bad Input` in it."""
    upper, own, lower = (_under(rows[at], valued) for at in three)
    words = [at for at, cell in enumerate(own) if _is_word(cell)]
    if not words or len(rows[three[1]]) != len(rows[three[2]]):
        return False
    stamped = _is_value(own[0]) and re.sub(r"\d+", "0", own[0]) == re.sub(r"\d+", "0", lower[0])
    valued_too = len(words) < sum(map(bool, own))
    return stamped or (valued_too and all(own[at] in (upper[at], lower[at]) for at in words))


def _could_name(row: Row, valued: list[int], width: int) -> bool:
    return 2 * sum(map(bool, _under(row, valued))) >= len(valued) and _width(row) >= min(width, 2)


def _worth_as_names(row: Row) -> float:
    """Names differ from each other, are neither units nor numbers, and often mention time."""
    worth = sum(0.5 if is_unit(c.strip("()[]")) or _is_value(c) else 1 for c in set(row) if c)
    return worth + 1.25 * any(_TIME_WORD.search(cell) for cell in row)


def _is_annotation(row: Row, valued: list[int]) -> bool:
    cells = _under(row, valued)
    return not any(row) or (any(map(_is_word, cells)) and not any(map(_is_value, cells)))


def _decimal_mark(columns: list[list[str]], commas_likely: bool) -> str | None:
    """Return the mark that the cells show, or None if their commas could mean either."""
    with_commas = (cell for cells in columns if "," in "".join(cells) for cell in cells)
    numbers = [cell for cell in with_commas if "," in cell and _is_value(cell)]
    if not any(re.search(r"^[^:]*\d,\d", number) for number in numbers):
        return "."
    digits = [re.sub(r"^[-+−(]| .*", "", cell) for cells in columns for cell in cells]
    point, comma = (any(map(re.compile(telling(mark)).match, digits)) for mark in ".,")
    return "," if (comma or commas_likely) and not point else None
