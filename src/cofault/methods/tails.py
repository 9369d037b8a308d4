"""The level that a healthy signal passes only as seldom as was asked."""

import math

import numpy as np

from cofault.telemetry.training import Training
from cofault.types import Floats

_BLOCK_ROWS = 16
_FEWEST_PEAKS, _MOST_PEAKS = 4, 40
_HEADROOM = 1.2


def alarms_per_row(training: Training, signals: int = 1) -> float:
    """Share the accepted false alarms among the rows of a run and so many signals."""
    return -math.log1p(-training.false_alarm_rate) / (training.run_rows * signals)


def extrapolated(highest: Floats, floor: Floats | float, accepted: float) -> Floats:
    """Return the level that so many peaks pass, if those above `floor` have an exponential tail."""
    return np.asarray(floor + (highest.mean(axis=0) - floor) * math.log(len(highest) / accepted))


def rare_level(sizes: Floats, per_row: float) -> Floats:
    """Return the level that each column of healthy `sizes` passes with the chance `per_row`.

    It is extrapolated from the highest peaks, and also stays a fifth above every peak but the few
    that may raise an alarm. A size is never negative; NaN counts as 0.
    """
    starts = np.arange(0, len(sizes), _BLOCK_ROWS)
    peaks = -np.sort(-np.fmax(np.fmax.reduceat(sizes, starts), 0), axis=0)
    accepted = per_row * len(sizes)
    count = min(max(len(peaks) // 4, _FEWEST_PEAKS), _MOST_PEAKS, len(peaks) - 1)
    level = extrapolated(peaks[:count], peaks[count], accepted)
    return np.asarray(np.maximum(level, _HEADROOM * peaks[min(int(accepted), count)]))
