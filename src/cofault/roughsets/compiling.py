"""How kernels are compiled and run side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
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
    """
    # Sums may be reordered, so that they vectorise. Infinities keep their meaning.
    options: dict[str, Any] = {
        "nogil": True,
        "fastmath": {"reassoc", "contract", "nsz"},
        "error_model": "numpy",
    }
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither place is writable.
        return cast(Function, numba.njit(**options)(function))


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
