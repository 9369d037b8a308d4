"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cofault.errors import CofaultError, InputError


@contextmanager
def replacing(path: Path, failure: type[CofaultError] = CofaultError) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` when the block ends well.

    Whatever goes wrong, a file already at `path` stays whole. An OSError, such as a full disk,
    becomes a `failure` that names the path.
    """
    try:
        # A pipe or a device, such as /dev/null, is to be written to and never replaced.
        special = path.exists() and not path.is_file()
        with path.open("wb") if special else _draft_of(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise failure(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.parent / f".cofault-{os.urandom(6).hex()}.part"
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError, PermissionError):
                draft.chmod(target.stat().st_mode)  # A private file stays private.
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"cannot write {path}: its name must end in .csv or .parquet")
