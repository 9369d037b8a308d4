"""The state file: a header, a snapshot, and the lines that have yet to be printed.

Those lines come last, so that once they are printed a single system call can cut them off.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cofault.errors import CofaultError
from cofault.live.ledger import Ledger
from cofault.live.snapshot import freeze, parts_of, thaw
from cofault.model import Model
from cofault.model.packing import pack
from cofault.storage import replacing

_MARK = b"cofault monitor state\n"


class StateFileError(CofaultError):
    """A state file that cannot be read or written, or that belongs to another model."""


class Checkpoint:
    """A state file, tied to one model and one version of cofault."""

    def __init__(self, path: Path, model: Model, ledger: Ledger) -> None:
        self.path, self._shared = path, [ledger, *parts_of(model)]
        self._version, self._digest = version("cofault"), _digest(model)
        self._size = 0

    def save(self, state: Any, unprinted: Sequence[str] = ()) -> None:
        data, block = freeze(state, self._shared)
        tree = json.dumps(data, separators=(",", ":")).encode()
        header: dict[str, Any] = {"cofault": self._version, "model": self._digest}
        header |= {"sizes": [len(tree), len(block)], "crc": zlib.crc32(tree + block)}
        saved = b"".join([_MARK, json.dumps(header).encode(), b"\n", tree, block])
        with replacing(self.path, StateFileError) as file:
            file.write(saved + "".join(f"{line}\n" for line in unprinted).encode())
        self._size = len(saved)

    def mark_printed(self) -> None:
        try:
            os.truncate(self.path, self._size)
        except OSError as error:
            raise StateFileError(f"cannot write {self.path}: {error.strerror}") from error

    def load(self) -> tuple[Any, list[str]] | None:
        """Return the state and the unprinted lines, or None if nothing has been saved yet."""
        try:
            with self.path.open("rb") as file:
                if not (mark := file.read(len(_MARK))):
                    return None
                if mark != _MARK:
                    raise StateFileError(f"{self.path} is not a state file; name another")
                header = json.loads(file.readline())
                self._check(header)
                tree, block = map(file.read, header["sizes"])
                if zlib.crc32(tree + block) != header["crc"]:
                    raise ValueError("its checksum is wrong")
                unprinted = file.read().decode().splitlines()
            return thaw(json.loads(tree), block, self._shared), unprinted
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StateFileError(f"cannot read {self.path}: {error.strerror}") from error
        except CofaultError:
            raise
        except Exception as error:  # Damage can take the form of nearly any error.
            raise StateFileError(
                f"{self.path} is damaged ({error}); delete it to start afresh"
            ) from error

    def _check(self, header: dict[str, Any]) -> None:
        if header["cofault"] != self._version:
            cause = f"by cofault {header['cofault']}, and this is {self._version}"
        elif header["model"] != self._digest:
            cause = "with another model"
        else:
            return
        raise StateFileError(f"{self.path} was saved {cause}; delete it to start afresh")


def _digest(model: Model) -> str:
    arrays: list[Any] = []
    digest = hashlib.sha256(json.dumps(pack(model, arrays)).encode())
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()
