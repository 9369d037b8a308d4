"""How long claims must persist, for healthy runs to stay quiet as often as was asked."""

import math
from collections.abc import Iterable

import numpy as np

from cofault.methods.rowwise.claims import CLAIM_WORTH
from cofault.methods.tails import alarms_per_row, extrapolated
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats

_FEWEST_CLAIMS = 3
_TAIL = 10
"""The highest healthy cases, from which the chance of still higher ones is extrapolated."""


def persistence_for(claimed: Iterable[Bools], training: Training) -> int:
    """Return the persistence that a healthy run reaches with the accepted chance.

    `claimed` has a (rows, causes) array for each healthy stretch, from a fit that did not see it.
    """
    parts = list(claimed)
    heights = [_heights(cause) for part in parts for cause in part.T[part.any(axis=0)]]
    if not heights:
        return _FEWEST_CLAIMS
    highest = np.sort(np.concatenate(heights))[::-1]
    accepted = alarms_per_row(training) * sum(map(len, parts))
    tail = highest[: max(_TAIL, math.ceil(2 * accepted))]
    floor = highest[len(tail)] if len(highest) > len(tail) else 0
    observed = highest[int(accepted)] if accepted < len(highest) else 0
    return max(_FEWEST_CLAIMS, int(np.maximum(extrapolated(tail, floor, accepted), observed)) + 1)


def _heights(claimed: Bools) -> Floats:
    """Return the peak of each case, in claims."""
    walk = np.cumsum(np.where(claimed, CLAIM_WORTH, -1))
    height = walk - np.minimum(np.minimum.accumulate(walk), 0)
    starts = np.flatnonzero(np.diff(height > 0, prepend=False) & (height > 0))
    return np.asarray(np.maximum.reduceat(height, starts) / CLAIM_WORTH)
