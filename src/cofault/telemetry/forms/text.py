"""Delimited text: CSV, TSV and tables set out with spaces."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.forms.grid import TOP_ROWS, Header, find_header, is_comment, typed
from cofault.telemetry.forms.table import CUT_SHORT, Table, block_bytes, pick
from cofault.telemetry.options import Options

if TYPE_CHECKING:
    from _csv import Reader

Scratch = Callable[[], Path]
"""Names a new temporary file."""

_TOP_BYTES = 2**16
_AHEAD = 2
_NOT_TEXT = "it is not text in UTF-8, UTF-16 or Windows-1252; for CCSDS packets, pass --xtce FILE"
# One field of a table set out with spaces. A date keeps its time, and a name its unit.
_SPACED_FIELD = re.compile(
    r'"[^"]*"(?!\S)|(?i:date +time\b)|\d+[-/.][-/.\d]+ \d+:\S+|[^\s#%]\S*(?: [(\[][^\s\d]\S*[)\]])?'
)


def _encoding(data: bytes) -> str:
    # Valid UTF-8 is not put to the detector, which can prefer `Â°C` to `°C`.
    wide = re.search(rb"([^\0]\0){3}", data[:64])  # UTF-16 of plain letters is valid UTF-8 too.
    if not wide and data.decode(errors="ignore").encode() == data:
        return "utf_8"
    from charset_normalizer import from_bytes

    # The threshold is off because tables of numbers look like noise to it.
    best = from_bytes(data, cp_isolation=["utf_16", "utf_16_le", "cp1252"], threshold=10).best()
    if best is None:
        raise InputError(_NOT_TEXT)
    return best.encoding


def _rewritten(path: Path, encoding: str, target: Path, edit: Callable[[str], str] = str) -> Path:
    with (
        path.open(encoding=encoding, errors="replace") as text,
        target.open("w", encoding="utf_8", newline="") as copy,
    ):
        while line := text.readline(limits.LINE_BYTES + 1):
            limits.check_line(len(line))
            copy.write(edit(line))
    return target


def as_utf8(path: Path, scratch: Scratch) -> Path:
    """Return the file itself if its top is UTF-8 with line feeds, or else a copy that is."""
    with path.open("rb") as file:
        top = file.read(_TOP_BYTES)
    whole_lines = top if len(top) < _TOP_BYTES else top[: (top.rfind(b"\n") + 1) // 2 * 2] or top
    encoding = _encoding(whole_lines)
    if encoding == "utf_8" and not re.search(rb"\r[^\n]", top):
        return path
    return _rewritten(path, encoding, scratch())


def top_lines(path: Path) -> list[bytes]:
    """Return enough lines to find the table in."""
    lines: list[bytes] = []
    with path.open("rb") as file:
        while len(lines) < 24 or (len(lines) < TOP_ROWS and file.tell() < _TOP_BYTES):
            if not (line := file.readline(limits.LINE_BYTES + 1)):
                break
            limits.check_line(len(line))
            lines.append(line)
    return lines


def open_text(path: Path, options: Options, scratch: Scratch, separator: str = "") -> Table:
    """Open a file that `as_utf8` has returned."""
    text = delimited(path, options, scratch, separator)
    header = text.header
    table = Table(header.names, text.blocks, text.block_count, header.units, notes=text.notes)
    table.decimal_comma = header.comma
    return table


def delimited(path: Path, options: Options, scratch: Scratch, separator: str = "") -> "Delimited":
    """Find the separator and the header."""
    raw = top_lines(path)
    lines = [line.decode(errors="replace").removeprefix("\ufeff") for line in raw]
    if re.search(r"[\0-\x08]", "".join(lines[:1])):
        raise InputError(_NOT_TEXT)
    separator = separator or _separator(lines)
    if separator == " ":
        tabbed = _rewritten(path, "utf_8_sig", scratch(), with_tabs)
        return delimited(tabbed, options, scratch, "\t")

    reader = _reader(lines, separator)
    rows, ends = [], [0]
    for row in reader:
        rows.append([*map(str.strip, row)])
        ends.append(reader.line_num)
    header = find_header(rows, options, commas_likely=separator == ";")
    offset = sum(map(len, raw[: ends[header.start]]))
    return Delimited(path, separator, header, offset)


def with_tabs(line: str) -> str:
    return "\t".join(_SPACED_FIELD.findall(line)) + "\n"


def _reader(lines: Sequence[str] | io.StringIO, separator: str) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), 8 * limits.BLOCK_BYTES))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """Return the separator that gives most lines the same number of fields.

    `csv.Sniffer` works the same way, but is misled by decimal commas and by commas in time stamps.
    """
    lines = [line for line in lines if line.strip() and not is_comment(line)]
    lines = lines[:16] + lines[16:][-16:]

    def agreement(separator: str) -> int:
        spaced = map(_SPACED_FIELD.findall, lines)
        rows = spaced if separator == " " else _reader(lines, separator)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    present = [mark for mark in "\t;|," if any(mark in line for line in lines)]
    scores = {"\t": 0} | {mark: agreement(mark) for mark in present}
    best = max(scores, key=scores.__getitem__)
    decimal_commas = best == "," and not any(re.search(r"\D,|,\D", line) for line in lines)
    if decimal_commas or 2 * scores[best] < len(lines):
        return " " if agreement(" ") > max(scores[best], len(lines) // 4) else best
    return best


@dataclass(frozen=True)
class Delimited:
    """A text file whose rows begin at the byte `offset`."""

    path: Path
    separator: str
    header: Header
    offset: int
    notes: dict[str, str] = field(default_factory=dict)

    def blocks(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Parse ahead of the consumer, so that no core idles while it works."""
        if self.block_count == 1:
            yield from (self.parse(data, columns) for data in self._pieces())
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_AHEAD) as pool:
            jobs = (pool.submit(self.parse, data, columns) for data in self._pieces())
            ahead = deque(islice(jobs, _AHEAD))
            while ahead:
                ahead.extend(islice(jobs, 1))
                yield ahead.popleft().result()

    @property
    def block_count(self) -> int:
        return self.path.stat().st_size // block_bytes(len(self.header.names)) + 1

    def _pieces(self) -> Iterator[bytes]:
        """Yield the data in pieces of whole rows."""
        size = block_bytes(len(self.header.names))
        with self.path.open("rb") as file:
            file.seek(self.offset)
            while file.peek(1):
                start = file.tell()
                file.seek(size, io.SEEK_CUR)
                rest = len(file.readline(limits.LINE_BYTES + 1))
                limits.check_line(rest)
                file.seek(start)
                data = file.read(size + rest)
                if b'"' in data and data.count(b'"') % 2:
                    data += _up_to_quote(file)
                if data := self._without_cut_row(data):
                    yield data

    def _without_cut_row(self, data: bytes) -> bytes:
        """Drop a last line that stops short, since its last number may have lost digits."""
        start = data.rfind(b"\n") + 1
        fields = data.count(self.separator.encode(), start) + 1
        if not start or not data[start:].strip() or fields >= len(self.header.names):
            return data
        self.notes["cut"] = CUT_SHORT
        return data[:start]

    def parse(self, data: bytes, columns: Sequence[str]) -> pl.DataFrame:
        """Try the fastest parser first, and the most forgiving last."""
        names, comma = self.header.names, self.header.comma
        position = {name: at for at, name in enumerate(names)}
        subset = sorted(position[c] for c in columns) if len(columns) < len(names) else None
        # With decimal commas Polars still takes `1.234` for about one.
        direct: dict[str, type[pl.DataType]] = dict.fromkeys(self.header.numeric, pl.Float64)
        direct |= dict.fromkeys(self.header.flags, pl.Boolean)
        for kinds in [{}] if comma and b"." in data else [direct, {}]:
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_csv(
                    data,
                    has_header=False,
                    separator=self.separator,
                    schema={name: kinds.get(name, pl.String) for name in names},
                    columns=subset,
                    decimal_comma=comma,
                )
                return pick(frame if kinds else typed(frame, self.header), columns)

        rows = []
        text = io.StringIO(data.decode(_encoding(data), "replace"), newline=None)
        for row in _reader(text, self.separator):
            if row and "\n" in row[-1] and row[-1].count(self.separator) >= len(names) - 1:
                raise InputError(f"the quote before {row[-1][:20]!r} is never closed")
            if any(map(str.strip, row[len(names) :])):
                self.notes["long"] = "rows with more fields than the header were left out"
            else:
                rows.append([cell or None for cell in row] + [None] * (len(names) - len(row)))
        cells = {name: [row[position[name]] for row in rows] for name in columns}
        return typed(pl.DataFrame(cells, dict.fromkeys(columns, pl.String)), self.header)


def _up_to_quote(file: io.BufferedReader) -> bytes:
    """Read on to the end of a quoted cell that spans lines."""
    lines = []
    for line in islice(iter(lambda: file.readline(limits.LINE_BYTES), b""), 100):
        lines.append(line)
        if line.count(b'"') % 2:
            break
    return b"".join(lines)
