"""How long claims must persist, for healthy runs to stay quiet as often as was asked."""

import math
from collections.abc import Iterable

import numpy as np

from cofault.methods.rowwise.claims import CLAIM_WORTH
from cofault.telemetry.chunks import Rows
from cofault.telemetry.training import Training, stretches
from cofault.types import Bools, Floats

_TAIL = 10
"""The highest healthy cases, from which the chance of still higher ones is extrapolated."""


def healthy_folds(training: Training, count: int = 5) -> list[list[Rows]]:
    """Deal the unbroken healthy stretches into at most `count` folds, none of them empty.

    A run stays within one fold, unless there are fewer runs than folds: then each stretch is cut.
    """
    runs = [[run.rows[rows] for rows in stretches(run.healthy)] for run in training.runs]
    runs = [run for run in runs if run]
    if len(runs) >= count:
        return [[rows for run in runs[fold::count] for rows in run] for fold in range(count)]
    whole = [rows for run in runs for rows in run]
    cuts = (
        [rows[len(rows) * fold // count : len(rows) * (fold + 1) // count] for rows in whole]
        for fold in range(count)
    )
    folds = ([rows for rows in cut if len(rows)] for cut in cuts)
    return [fold for fold in folds if fold]


def persistence_for(claimed: Iterable[Bools], training: Training, least: int = 3) -> int:
    """Return the persistence that a healthy run reaches with the accepted chance.

    `claimed` has a (rows, causes) array for each healthy stretch, from a fit that did not see it.
    The heights of the highest cases among them are taken to have an exponential tail.
    """
    parts = list(claimed)
    heights = [_heights(cause) for part in parts for cause in part.T[part.any(axis=0)]]
    if not heights:
        return least
    highest = np.sort(np.concatenate(heights))[::-1]
    runs = sum(map(len, parts)) / np.median([len(run.rows) for run in training.runs])
    accepted = -math.log1p(-training.false_alarm_rate) * runs
    tail = highest[: max(_TAIL, math.ceil(2 * accepted))]
    floor = highest[len(tail)] if len(highest) > len(tail) else 0
    extrapolated = floor + (tail.mean() - floor) * math.log(len(tail) / accepted)
    observed = highest[int(accepted)] if accepted < len(highest) else 0
    return max(least, int(max(extrapolated, observed)) + 1)


def _heights(claimed: Bools) -> Floats:
    """Return the peak of each case, in claims."""
    walk = np.cumsum(np.where(claimed, CLAIM_WORTH, -1))
    height = walk - np.minimum(np.minimum.accumulate(walk), 0)
    starts = np.flatnonzero(np.diff(height > 0, prepend=False) & (height > 0))
    return np.asarray(np.maximum.reduceat(height, starts) / CLAIM_WORTH)
