"""Type names that every layer shares."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

Progress: TypeAlias = Callable[[str, float], None]
"""Hears what long work is doing now, and the share of the whole that is done."""


def no_progress(stage: str, done: float) -> None:
    """Stand in where nobody is watching."""
