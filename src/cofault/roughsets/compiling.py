"""How kernels are compiled and run side by side."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from stat import S_ISDIR
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this, a job spends more time waiting for the interpreter lock than in its kernel.
_THREADED_ROWS = 1000


def kernel(function: Function) -> Function:
    """Compile `function` on first use, to run without the interpreter lock.

    Numba keeps the machine code beside the source or, if that is read-only, in the user's cache.
    Failing both, it goes to a private temporary folder, or else is made anew in each process.
    """
    # Sums may be reordered, so that they vectorise. Infinities keep their meaning.
    options: dict[str, Any] = {
        "nogil": True,
        "fastmath": {"reassoc", "contract", "nsz"},
        "error_model": "numpy",
    }
    for place in (nullcontext, _temporary_cache):
        with suppress(OSError, RuntimeError), place():
            return cast(Function, numba.njit(cache=True, **options)(function))
    return cast(Function, numba.njit(**options)(function))


@contextmanager
def _temporary_cache() -> Iterator[None]:
    """Point Numba at a folder of this user's alone, since what it finds there will be run."""
    if sys.platform == "win32":
        raise PermissionError("a folder's owner cannot be checked")
    folder = Path(tempfile.gettempdir(), f"cofault-kernels-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or not S_ISDIR(status.st_mode) or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        config.CACHE_DIR = usual


def inlined(function: Function) -> Function:
    """Make `function` a part of each kernel that calls it."""
    return cast(Function, numba.njit(inline="always")(function))


def in_threads(job: Callable[[Item], Result], items: Sequence[Item], *, rows: int) -> list[Result]:
    """Map `job` over `items`, on up to NUMBA_NUM_THREADS threads if each has enough `rows`."""
    threads = min(numba.config.NUMBA_NUM_THREADS, len(items))  # type: ignore[attr-defined]
    if threads < 2 or rows < _THREADED_ROWS:
        return [job(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(job, items))
