"""Readies residuals for the libraries, alike in learning and in tracking."""

import numpy as np

from cofault.types import Bools, Floats, Ints

LARGEST = 2e4
"""In healthy spreads. Past this a residual says nothing more, and would swamp the arithmetic."""
GLITCH_RATIO, ROWS_PER_GLITCH = 8.0, 100
STILL_MARK = 4.0


def glitches(residuals: Floats) -> Bools:
    """Return the lone readings that leap from both neighbours far more than their channel does.

    One wild reading would outweigh hundreds of good rows. Spikes that are frequent are kept.
    """
    steps = np.nan_to_num(np.diff(residuals, axis=0))
    allowed = 2 * (1 + len(residuals) // ROWS_PER_GLITCH)
    lone = np.zeros(residuals.shape, bool)
    if len(steps) > 2 * allowed:
        usual = np.partition(np.abs(steps), -allowed - 1, axis=0)[-allowed - 1]
        rises, falls = steps > GLITCH_RATIO * usual, steps < -GLITCH_RATIO * usual
        lone[1:-1] = rises[:-1] & falls[1:] | falls[:-1] & rises[1:]
    return lone


def still_rows(values: Floats) -> Ints:
    """Return for each cell how many rows in a row, up to and after it, hold its value."""
    rows = np.arange(len(values))[:, None]
    edge = np.ones((1, values.shape[1]), bool)
    changes = values[1:] != values[:-1]
    first = np.maximum.accumulate(np.where(np.vstack([edge, changes]), rows, 0))
    ends = np.where(np.vstack([changes, edge]), rows, len(values))
    return np.asarray(np.minimum.accumulate(ends[::-1])[::-1] - first + 1)


def conditioned(residuals: Floats, frozen: Bools) -> Floats:
    """Bound scaled residuals, and set a mark on those of frozen channels.

    Signatures add motion, and cannot take it away. So a frozen reading is given a motion that no
    plant has: up and down on alternate rows.
    """
    residuals = np.clip(residuals, -LARGEST, LARGEST)
    if not frozen.any():
        return residuals
    # Where in its healthy range a reading happened to freeze is chance.
    levels = np.where(np.abs(residuals) > STILL_MARK, residuals, 0)
    marks = (-1) ** np.arange(len(residuals))[:, None] * (STILL_MARK + np.abs(levels) / 3)
    return np.where(frozen, levels + marks, residuals)
