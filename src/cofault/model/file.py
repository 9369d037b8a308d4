"""The model file: a zip of versioned JSON and plain arrays, written atomically."""

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from cofault.errors import ModelFileError
from cofault.storage import replacing

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2 << 30
_INDEX = "model.json"

Built = TypeVar("Built")


def write(path: Path, contents: dict[str, Any], arrays: list[NDArray[Any]]) -> None:
    """Write a model. Whatever goes wrong, a file already at `path` stays whole."""
    index = {"format": "cofault", "version": FORMAT_VERSION, **contents}
    with replacing(path, ModelFileError) as file, ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so that equal models give equal bytes.
        archive.writestr(ZipInfo(_INDEX), json.dumps(index, indent=1), ZIP_DEFLATED)
        for position, array in enumerate(arrays):
            with archive.open(ZipInfo(f"{position}.npy"), "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: Path, build: Callable[[dict[str, Any], Callable[[int], Any]], Built]) -> Built:
    """Open a model, and hand `build` its JSON and a function that fetches its arrays."""
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ModelFileError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")

            def array_at(position: int) -> NDArray[Any]:
                with archive.open(f"{position}.npy") as member:
                    return np.lib.format.read_array(member, allow_pickle=False)

            index = json.loads(archive.read(_INDEX))
            _check_version(path, index)
            return build(index, array_at)
    except OSError as error:
        raise ModelFileError(f"cannot read {path}: {error.strerror}") from error
    except BadZipFile as error:
        raise ModelFileError(f"{path} is cut off, damaged or not a cofault model") from error
    except (
        EOFError,
        KeyError,
        MemoryError,
        RuntimeError,
        TypeError,
        ValueError,
        zlib.error,
    ) as error:
        raise ModelFileError(f"{path} is damaged or not a cofault model: {error}") from error


def _check_version(path: Path, index: dict[str, Any]) -> None:
    if index["format"] != "cofault":
        raise ValueError("it has another format")
    if index["version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} was saved by a newer version of cofault (model format {index['version']}, "
            f"and this version reads up to {FORMAT_VERSION}); upgrade cofault"
        )
