"""Bytes to whole lines, and lines of CSV or JSON to cells."""

import codecs
from typing import Any

import polars as pl

from cofault.errors import CofaultError
from cofault.live.ledger import Ledger
from cofault.live.reading.reader import Parsed
from cofault.live.reading.records import parse_json_lines
from cofault.telemetry import limits
from cofault.telemetry.forms.files import scratch_files
from cofault.telemetry.forms.table import Table, dtypes
from cofault.telemetry.forms.text import Delimited, delimited, with_tabs
from cofault.telemetry.options import Options


class Splitter:
    """Cuts bytes into lines of UTF-8, and leaves out those that are blank or too long."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._rest, self._start = ledger, b"", b""
        self._wide: codecs.IncrementalDecoder | None = None

    def split(self, data: bytes) -> list[bytes]:
        data = self._rest + self._narrowed(data)
        *lines, rest = data.replace(b"\r", b"\n").split(b"\n")
        self._rest = rest[: limits.LINE_BYTES + 1]  # One byte past the limit condemns a line.
        lines = [line for line in lines if line and not line.isspace()]
        if max(map(len, lines), default=0) > limits.LINE_BYTES:
            count, lines = len(lines), [line for line in lines if len(line) <= limits.LINE_BYTES]
            example = f"a line longer than {limits.LINE_BYTES >> 20} MiB"
            self._ledger.lose("malformed", count - len(lines), example)
        return lines if data.isascii() and b"\0" not in data else list(map(_as_utf8, lines))

    def rest(self) -> list[bytes]:
        """Return the last line, if nothing ended it."""
        self._wide = None
        return self.split(b"\n")

    def _narrowed(self, data: bytes) -> bytes:
        """Spreadsheets and PowerShell may write UTF-16, which they mark."""
        if len(self._start) < 2:
            data = self._start = self._start + data
            if len(data) < 2:
                return b""
            self._start = data[:2]
            if self._start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                self._wide = codecs.getincrementaldecoder("utf_16")("replace")
        return self._wide.decode(data).encode() if self._wide else data


def _as_utf8(line: bytes) -> bytes:
    """Each line is decoded alone, so that a garbled one cannot change how the rest are read."""
    try:
        text = line.decode("utf_8_sig")
    except UnicodeDecodeError:
        text = line.decode("cp1252", "replace")
    return text.replace("\0", "\ufffd").encode()


class Lines:
    """Each item is a line: of JSON if most of the first ones are, or else of delimited text."""

    def __init__(self) -> None:
        self._text: Delimited | None = None
        self._spaced = False

    def open(self, top: list[Any], options: Options) -> int:
        self._text = None
        if 2 * sum(line.lstrip().startswith((b"{", b"[{")) for line in top) >= len(top):
            return 0
        with scratch_files() as scratch:
            (path := scratch()).write_bytes(b"\n".join(top) + b"\n")
            text = delimited(path, options, scratch)
            self._text, self._spaced = text, text.path != path
            return text.path.read_bytes().count(b"\n", 0, text.offset)

    def parse(self, items: list[Any]) -> Parsed:
        if not self._text:
            return parse_json_lines(items)
        if self._spaced:
            items = [with_tabs(line.decode()).encode().rstrip(b"\n") for line in items]
        header = self._text.header
        if b'"' in (data := b"\n".join(items)):
            data = b"\n".join(map(_balanced, items))
        frame = self._text.parse(data + b"\n", header.names)
        _check_no_other_header(frame)
        table = Table.of(frame, header.units)
        table.decimal_comma = header.comma
        return Parsed(frame, table, len(items) - frame.height)

    def is_cut_short(self, line: bytes) -> bool:
        """Whether a last line lacks fields, so that its last number may lack digits."""
        text = self._text
        if not text or self._spaced:
            return False
        return line.count(text.separator.encode()) + 1 < len(text.header.names)


def _check_no_other_header(frame: pl.DataFrame) -> None:
    """Below a header in another order, every reading would be given to the wrong channel."""
    texts = [name for name, kind in dtypes(frame).items() if isinstance(kind, pl.String)]
    if len(texts) < 2:
        return
    cells = {name: pl.col(name).str.strip_chars() for name in texts}
    moved = (own.is_in(frame.columns) & (own != name) for name, own in cells.items())
    if frame.select((pl.sum_horizontal(moved) > 1).any()).item():
        # Not an InputError, for which just this line would be left out.
        raise CofaultError(
            "the header is repeated with other columns; start the monitor anew there"
        )


def _balanced(line: bytes) -> bytes:
    """Disarm a stray quote, which would swallow the lines after it."""
    return b"'".join(line.rsplit(b'"', 1)) if line.count(b'"') % 2 else line
