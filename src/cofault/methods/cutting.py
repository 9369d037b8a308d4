"""Training runs, cut into the healthy and faulty stretches that a method learns from."""

import numpy as np

from cofault.telemetry.chunks import Rows
from cofault.telemetry.training import Training, stretches
from cofault.types import Floats


def healthy_stretches(training: Training) -> list[Rows]:
    return [run.rows[rows] for run in training.runs for rows in stretches(run.healthy)]


def healthy_values(training: Training) -> Floats:
    """Return (rows, channels): the healthy rows of all runs, end to end."""
    return np.vstack([run.rows.values[run.healthy] for run in training.runs], dtype=float)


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


def fault_lengths(training: Training, fault: int) -> list[int]:
    """Return the rows of each example of the fault at that position."""
    examples = (rows for run in training.runs for rows in stretches(run.active[:, fault]))
    return [rows.stop - rows.start for rows in examples]
