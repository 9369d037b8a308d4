"""The model file: a zip of versioned JSON and plain arrays, with a digest of them all.

A tracker trusts the shapes, types and indices in its model. The digest is what makes that safe for
every method: a file loads only with the very contents that were saved.
"""

import hashlib
import io
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from cofault.errors import ModelFileError
from cofault.storage import replacing

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2 << 30
MAX_INDEX_BYTES = 64 << 20
_MAX_PACKING_RATIO = 20
_LIMITS = f"{MAX_UNPACKED_BYTES >> 30} GiB, with {MAX_INDEX_BYTES >> 20} MiB of JSON"
_PACKINGS = {ZIP_STORED, ZIP_DEFLATED}  # The others unpack with no bound on their output.
_INDEX, _DIGEST = "model.json", "digest"

Built = TypeVar("Built")


def write(path: Path, contents: dict[str, Any], arrays: list[NDArray[Any]]) -> None:
    """Write a model. Whatever goes wrong, a file already at `path` stays whole."""
    index = {"format": "cofault", "version": FORMAT_VERSION, **contents}
    members = {_INDEX: json.dumps(index, indent=1).encode()}
    members |= {f"{position}.npy": _to_bytes(array) for position, array in enumerate(arrays)}
    members[_DIGEST] = digest(members)
    if _too_large({name: len(data) for name, data in members.items()}):
        raise ModelFileError(f"cannot write {path}: the model is past the limit of {_LIMITS}")
    with replacing(path, ModelFileError) as file, ZipFile(file, "w") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, so that equal models give equal bytes.
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED if name == _INDEX else ZIP_STORED)


def read(path: Path, build: Callable[[dict[str, Any], Callable[[int], Any]], Built]) -> Built:
    """Open a model, and hand `build` its JSON and a function that fetches each array once."""
    try:
        members = _members(path)
        index = json.loads(members[_INDEX])
        _check_version(path, index)
        if members.pop(_DIGEST, None) != digest(members):
            raise ModelFileError(f"{path} has been changed since it was saved; fit the model again")
        return build(index, lambda position: _from_bytes(members.pop(f"{position}.npy")))
    except ModelFileError:
        raise
    except OSError as error:
        raise ModelFileError(f"cannot read {path}: {error.strerror or error}") from error
    except BadZipFile as error:
        raise ModelFileError(f"{path} is cut off, damaged or not a cofault model") from error
    except Exception as error:  # Zip, JSON and NumPy each raise many kinds on a wrong file.
        cause = str(error).partition("\n")[0][:200]
        raise ModelFileError(f"{path} is damaged or not a cofault model: {cause}") from error


def digest(members: Mapping[str, bytes]) -> bytes:
    """Return the SHA-256 of a list of the members, each with its own SHA-256."""
    lines = (f"{hashlib.sha256(members[name]).hexdigest()}  {name}\n" for name in sorted(members))
    return hashlib.sha256("".join(lines).encode()).hexdigest().encode()


def _too_large(sizes: Mapping[str, int]) -> bool:
    return sum(sizes.values()) > MAX_UNPACKED_BYTES or sizes[_INDEX] > MAX_INDEX_BYTES


def _members(path: Path) -> dict[str, bytes]:
    """Unpack the file, but no more of it than it states, nor any if it states too much."""
    with ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        if _INDEX not in sizes or {m.compress_type for m in archive.infolist()} - _PACKINGS:
            raise BadZipFile
        plausible = MAX_INDEX_BYTES + _MAX_PACKING_RATIO * path.stat().st_size
        if _too_large(sizes) or sum(sizes.values()) > plausible:
            ratio = f"{_MAX_PACKING_RATIO} times its size"
            raise ModelFileError(f"{path} unpacks past the limit of {_LIMITS}, or {ratio}")
        members = {}
        for name, size in sizes.items():
            with archive.open(name) as member:
                members[name] = member.read(size)
        return members


def _check_version(path: Path, index: dict[str, Any]) -> None:
    if index["format"] != "cofault":
        raise ValueError("it has another format")
    if index["version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} was saved by a newer version of cofault (model format {index['version']}, "
            f"and this version reads up to {FORMAT_VERSION}); upgrade cofault"
        )


def _to_bytes(array: NDArray[Any]) -> bytes:
    data = io.BytesIO()
    np.lib.format.write_array(data, array, version=(1, 0), allow_pickle=False)
    return data.getvalue()


def _from_bytes(data: bytes) -> NDArray[Any]:
    """Unlike `np.load`, set no memory aside for a shape that the bytes do not fill."""
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, by_column, kind = np.lib.format.read_array_header_1_0(stream)
    if min(shape, default=0) < 0:
        raise ValueError("an array has a negative size")
    flat = np.frombuffer(data, kind, offset=stream.tell())
    return flat.reshape(shape, order="F" if by_column else "C").copy(order="K")
