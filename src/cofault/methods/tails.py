"""The level that a healthy signal passes only as seldom as was asked."""

import math

import numpy as np

from cofault.telemetry.training import Training
from cofault.types import Floats

_BLOCK_ROWS = 16
_FEWEST_PEAKS, _MOST_PEAKS = 4, 40
_HEADROOM = 1.2


def alarms_per_row(training: Training, signals: int) -> float:
    """Share the accepted false alarms among the rows of a run and so many signals."""
    run_rows = float(np.median([len(run.rows) for run in training.runs]))
    return -math.log1p(-training.false_alarm_rate) / (run_rows * signals)


def rare_level(sizes: Floats, per_row: float) -> Floats:
    """Return the level that each column of healthy `sizes` passes with the chance `per_row`.

    The highest peaks are taken to have an exponential tail. The level also stays a fifth above
    every peak but the few that may raise an alarm. A size is never negative; NaN counts as 0.
    """
    starts = np.arange(0, len(sizes), _BLOCK_ROWS)
    peaks = -np.sort(-np.fmax(np.fmax.reduceat(sizes, starts), 0), axis=0)
    accepted = per_row * len(sizes)
    count = min(max(len(peaks) // 4, _FEWEST_PEAKS), _MOST_PEAKS, len(peaks) - 1)
    excess = peaks[:count].mean(axis=0) - peaks[count]
    extrapolated = peaks[count] + excess * math.log(count / accepted)
    return np.asarray(np.maximum(extrapolated, _HEADROOM * peaks[min(int(accepted), count)]))
