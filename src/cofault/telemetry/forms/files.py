"""From a file to its tables."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from cofault.errors import InputError
from cofault.telemetry.forms import labview
from cofault.telemetry.forms.archives import Unpacker
from cofault.telemetry.forms.frames import open_json, open_parquet
from cofault.telemetry.forms.packets import open_packets
from cofault.telemetry.forms.paths import first_bytes
from cofault.telemetry.forms.table import Table, blaming
from cofault.telemetry.forms.text import Scratch, as_utf8, open_text
from cofault.telemetry.forms.workbook import open_workbook
from cofault.telemetry.options import Options

_UNREAD = {
    b"\x89HDF": "HDF5",
    b"CDF\x01": "NetCDF",
    b"CDF\x02": "NetCDF",
    b"TDSm": "TDMS",
    b"MATLAB ": "MATLAB",
    b"SQLite format": "SQLite",
    b"%PDF": "PDF",
    b"BZh9": "bzip2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"<?xml": "XML",
    b"<!DOCTYPE": "HTML",
}


@contextmanager
def scratch_files() -> Iterator[Scratch]:
    """Give names for temporary files, in a folder that is made on first use and then removed."""
    with ExitStack() as stack:
        folder: list[str] = []
        numbers = count()

        def scratch() -> Path:
            if not folder:
                folder.append(stack.enter_context(TemporaryDirectory(prefix="cofault-")))
            return Path(folder[0], str(next(numbers)))

        yield scratch


def unpack(source: str, options: Options, scratch: Scratch) -> list[tuple[str, Path]]:
    """Return the name and the place of each plain file in `source`, which may be an archive."""
    path = Path(source)
    with blaming(source):
        if not path.is_file():  # A pipe can be read only once.
            with Path(source).open("rb") as pipe, (path := scratch()).open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
        return list(Unpacker(path, options, scratch).members(source, path))


def open_tables(path: Path, options: Options, scratch: Scratch) -> list[Table]:
    """Open a plain file as whatever its first bytes say that it is."""
    start = first_bytes(path)
    if start.startswith(b"PAR1"):
        return [open_parquet(path)]
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return open_workbook(path, options)
    if options.xtce and re.search(rb"[\0-\x08]", start):
        return [open_packets(path, options.xtce)]
    for mark, form in _UNREAD.items():
        if start.startswith(mark):
            raise InputError(f"{form} files are not read; export it as CSV or Parquet")
    path = as_utf8(path, scratch)
    start = first_bytes(path).removeprefix(b"\xef\xbb\xbf")
    if re.search(rb'\A\s*(\{|\[\s*[{\[\]])|\n\[?\s*\{\s*"', start):
        return [open_json(path)]
    if start.startswith(labview.MARK):
        return [labview.open_labview(path, options, scratch)]
    return [open_text(path, options, scratch)]
