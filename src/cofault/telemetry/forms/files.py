"""From what the user names to files, and from each file to its tables."""

import glob
import gzip
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.forms import labview
from cofault.telemetry.forms.frames import open_json, open_parquet
from cofault.telemetry.forms.packets import open_packets
from cofault.telemetry.forms.table import Table, blaming
from cofault.telemetry.forms.text import Scratch, as_utf8, open_text
from cofault.telemetry.forms.workbook import open_workbook
from cofault.telemetry.options import Options

_SUFFIXES = r"csv|tsv|tab|txt|dat|lvm|xls[xmb]?|ods|parquet|pq|json|jsonl|ndjson|gz|zip"
_PACKET_SUFFIXES = r"bin|dat\d*|pkts?|pds|tlm|raw|ccsds|gz|zip"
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


def find_files(given: str | os.PathLike[str], options: Options) -> list[tuple[str, bool]]:
    """Return each file that a path, folder or glob stands for, and whether it was in a folder."""
    name = os.path.expanduser(given)  # noqa: PTH111 (a Path would respell the name)
    with blaming(name):
        found = [name] if Path(name).exists() else glob.glob(name, recursive=True)  # noqa: PTH207
        files = []
        for path in sorted(found, key=_naturally):
            if Path(path).is_dir():
                inside = (p for p in Path(path).rglob("*") if p.is_file())
                wanted = [str(p) for p in inside if _is_data(p.relative_to(path).parts, options)]
                files += [(file, True) for file in sorted(wanted, key=_naturally)]
            else:
                files.append((path, False))
        if not name or not files:
            raise InputError("it holds no telemetry files" if found else "no such file")
    return files


def run_name(source: str) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", source)).stem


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
        try:
            return list(_members(source, path, options, scratch, _Budget(path), depth=0))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"it cannot be unpacked: {error}") from error


def open_tables(path: Path, options: Options, scratch: Scratch) -> list[Table]:
    """Open a plain file as whatever its first bytes say that it is."""
    start = _start(path)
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
    start = _start(path).removeprefix(b"\xef\xbb\xbf")
    if re.search(rb'\A\s*(\{|\[\s*[{\[\]])|\n\{"', start):
        return [open_json(path)]
    if start.startswith(labview.MARK):
        return [labview.open_labview(path, options, scratch)]
    return [open_text(path, options, scratch)]


class _Budget:
    """Counts all that one file unpacks to."""

    def __init__(self, path: Path) -> None:
        self.packed, self.unpacked = path.stat().st_size, 0

    def copy(
        self, stream: IO[bytes] | gzip.GzipFile, target: Path, read: Callable[[], int]
    ) -> Path:
        """Unpack `stream`, of which `read` tells the packed bytes used so far."""
        with target.open("wb") as copy:
            while data := stream.read(limits.BLOCK_BYTES):
                self.unpacked += len(data)
                limits.check_unpacked(self.unpacked, self.packed)
                limits.check_unpacked(copy.tell() + len(data), read())
                copy.write(data)
        return target


def _members(
    name: str, path: Path, options: Options, scratch: Scratch, budget: _Budget, depth: int
) -> Iterator[tuple[str, Path]]:
    start = _start(path)
    if depth > 3:
        raise InputError("its archives nest past the limit of 3 levels")
    if start.startswith(b"\x1f\x8b"):
        with path.open("rb") as packed, gzip.GzipFile(fileobj=packed) as stream:
            plain = budget.copy(stream, scratch(), packed.tell)
        yield from _members(name, plain, options, scratch, budget, depth + 1)
    elif start[257:262] == b"ustar":
        raise InputError("tar archives are not read; unpack it and name the folder")
    elif start.startswith((b"PK\3\4", b"PK\5\6")) and not _is_workbook(path):
        with zipfile.ZipFile(path) as archive:
            parts = [
                p for p in archive.infolist() if _is_data(PurePosixPath(p.filename).parts, options)
            ]
            if not parts:
                raise InputError("it holds no telemetry files")
            limits.check_unpacked(sum(part.file_size for part in parts), budget.packed)
            for part in sorted(parts, key=lambda part: _naturally(part.filename)):
                with archive.open(part) as member:
                    plain = budget.copy(member, scratch(), lambda: budget.packed)
                inner = f"{name}/{part.filename}"
                yield from _members(inner, plain, options, scratch, budget, depth + 1)
    else:
        yield name, path


def _is_workbook(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def _is_data(parts: tuple[str, ...], options: Options) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in parts)
    suffixes = _PACKET_SUFFIXES if options.xtce else _SUFFIXES
    return bool(parts) and not hidden and bool(re.search(rf"(?i)\.({suffixes})$", parts[-1]))


def _naturally(name: str) -> list[str]:
    """Sort `pass2` before `pass10`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
