"""Type names that every layer shares."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

Progress: TypeAlias = Callable[[str, float | None], None]
"""Hears what long work is doing now, and the share that is done if that is known."""


def no_progress(stage: str, done: float | None) -> None:
    """Stand in where nobody is watching."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """Return the progress of a step that fills the whole from `start` to `stop`."""
    return lambda stage, done: progress(stage, start + (stop - start) * (done or 0))
