"""Named hypotheses, and sets of them as bits: hypothesis i is bit i."""

from collections.abc import Iterable
from types import EllipsisType
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cofault.errors import InputError
from cofault.phrases import listing
from cofault.types import Bools

Frame: TypeAlias = tuple[str, ...]
Subset: TypeAlias = str | Iterable[str] | EllipsisType
"""One hypothesis, several, or `...` for the whole frame."""
Sets: TypeAlias = NDArray[np.uint64]

MOST_HYPOTHESES = 64


def as_frame(hypotheses: Iterable[str]) -> Frame:
    if isinstance(hypotheses, str):
        raise InputError(f"a frame is a sequence of names, not the one name {hypotheses!r}")
    # Python's sets have another order in each process.
    frame = tuple(sorted(hypotheses) if isinstance(hypotheses, set | frozenset) else hypotheses)
    if not 0 < len(frame) <= MOST_HYPOTHESES:
        raise InputError(f"a frame has 1 to {MOST_HYPOTHESES} hypotheses, not {len(frame)}")
    for name in frame:
        if not isinstance(name, str):
            raise InputError(f"hypotheses are named by text, not {name!r}")
        if frame.count(name) > 1:
            raise InputError(f"the frame names {name!r} twice")
    return frame


def bits_of(frame: Frame, subset: Subset) -> int:
    if subset is ...:
        return (1 << len(frame)) - 1
    bits = 0
    for name in [subset] if isinstance(subset, str) or not isinstance(subset, Iterable) else subset:
        if name not in frame:
            raise InputError(f"{name!r} is not in the frame ({listing(frame)})")
        bits |= 1 << frame.index(name)
    return bits


def names_of(frame: Frame, bits: int) -> Frame:
    return tuple(name for at, name in enumerate(frame) if bits >> at & 1)


def members(sets: Sets, size: int) -> Bools:
    """Return (hypotheses, sets), true where the set holds the hypothesis."""
    return np.asarray(sets >> np.arange(size, dtype=np.uint64)[:, None] & np.uint64(1), bool)


def check_partition(frame: Frame, parts: Iterable[int]) -> None:
    """Refuse parts that are empty, overlap, or leave some of the frame out."""
    covered = 0
    for part in parts:
        if not part:
            raise InputError("each coarse hypothesis needs at least one fine one")
        if twice := names_of(frame, covered & part):
            raise InputError(f"in more than one coarse hypothesis: {listing(twice)}")
        covered |= part
    if left := names_of(frame, ~covered):
        raise InputError(f"in no coarse hypothesis: {listing(left)}")
