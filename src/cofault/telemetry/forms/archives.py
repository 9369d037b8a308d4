"""Files packed by gzip or zip, unpacked within limits."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.forms.paths import first_bytes, is_data, naturally
from cofault.telemetry.forms.text import Scratch
from cofault.telemetry.options import Options

_DEEPEST = 3
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_MODEL_PARTS = {"model.json", "digest"}


def is_model(path: Path) -> bool:
    """Whether a file is a saved model, which is a zip too."""
    with suppress(OSError, InputError):
        if path.is_file():
            with open_zip(path) as archive:
                return _MODEL_PARTS.issubset(archive.namelist())
    return False


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InputError(f"it cannot be unpacked: {error}") from error


@contextmanager
def open_zip(path: Path) -> Iterator[ZipFile]:
    with _unpacking(), ZipFile(path) as archive:
        # The other ways unpack with no bound on how much comes out at once.
        if {part.compress_type for part in archive.infolist()} - {ZIP_STORED, ZIP_DEFLATED}:
            raise InputError("only zips packed by Deflate are read; unpack it and name the folder")
        yield archive


class Unpacker:
    """Unpacks one file, and counts all that comes out of it."""

    def __init__(self, path: Path, options: Options, scratch: Scratch) -> None:
        self._options, self._scratch = options, scratch
        self._packed, self._unpacked = path.stat().st_size, 0

    def members(self, name: str, path: Path, depth: int = 0) -> Iterator[tuple[str, Path]]:
        """Yield the name and the place of each plain file. One that is no archive is its own."""
        start = first_bytes(path)
        if depth > _DEEPEST:
            raise InputError(f"its archives nest past the limit of {_DEEPEST} levels")
        if start.startswith(b"\x1f\x8b"):
            with _unpacking(), path.open("rb") as packed, gzip.GzipFile(fileobj=packed) as stream:
                plain = self._copy(stream, packed.tell)
            yield from self.members(name, plain, depth + 1)
        elif start[257:262] == b"ustar":
            raise InputError("tar archives are not read; unpack it and name the folder")
        elif start.startswith((b"PK\3\4", b"PK\5\6")):
            yield from self._zipped(name, path, depth)
        else:
            yield name, path

    def _zipped(self, name: str, path: Path, depth: int) -> Iterator[tuple[str, Path]]:
        with open_zip(path) as archive:
            if _MODEL_PARTS.issubset(archive.namelist()):
                raise InputError("it is a cofault model, given where telemetry belongs")
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                yield name, path
                return
            parts = [
                p for p in archive.infolist() if is_data(PurePosixPath(p.filename), self._options)
            ]
            if not parts:
                raise InputError("it holds no telemetry files")
            limits.check_unpacked(sum(part.file_size for part in parts), self._packed)
            for part in sorted(parts, key=lambda part: naturally(part.filename)):
                with archive.open(part) as member:
                    plain = self._copy(member, lambda: self._packed)
                yield from self.members(f"{name}/{part.filename}", plain, depth + 1)

    def _copy(self, stream: IO[bytes] | gzip.GzipFile, used: Callable[[], int]) -> Path:
        """Unpack `stream`, of which `used` tells the packed bytes read so far."""
        with (target := self._scratch()).open("wb") as copy:
            while data := stream.read(limits.BLOCK_BYTES):
                self._unpacked += len(data)
                limits.check_unpacked(self._unpacked, self._packed)
                limits.check_unpacked(copy.tell() + len(data), used())
                copy.write(data)
        return target
