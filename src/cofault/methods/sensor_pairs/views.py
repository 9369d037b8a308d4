"""The respects in which two sensors can disagree."""

from typing import NamedTuple

import numpy as np

from cofault.healthy.columns import count_of, streaks, zero_filled
from cofault.methods.pace import Past
from cofault.methods.sensor_pairs.calibration import Calibration, median_of
from cofault.types import Bools, Floats

LEVEL, LASTING, ROUGH, STILL = VIEWS = range(4)
"""This row's error; its mean over a span; the mean jitter over a span; the rows without change."""
SPAN = 64


class Calibrated(NamedTuple):
    """Readings on their group's scale, (rows, sensors) but for the group's (rows, 1) `slope`."""

    levels: Floats
    slope: Floats
    jitter: Floats
    unchanged: Bools

    @classmethod
    def of(cls, past: Past, calibration: Calibration) -> "Calibrated":
        jitter = np.abs((past.now - 2 * past.last + past.before) / calibration.gain)
        return cls(*calibration.levels(past), jitter - median_of(jitter), past.now == past.last)


class Views:
    """Follows one group's sensors through a run.

    Parameters
    ----------
    level_limit, jitter : (sensors,)
        How far a healthy level strays from the group's, and the usual jitter.
    """

    def __init__(self, level_limit: Floats, jitter: Floats) -> None:
        self._level_limit, self._jitter = level_limit, jitter
        self._past: Floats = np.zeros((SPAN - 1, 2, len(jitter)))
        self._still = np.zeros(len(jitter), int)

    def feed(self, rows: Calibrated) -> Floats:
        """Return (views, rows, sensors), which is NaN where a sensor is missing."""
        still = streaks(rows.unchanged, self._still)
        # Without the slope, a lag cannot be told from an error.
        errors = zero_filled(rows.levels - _mode_of(rows.levels) + 0 * rows.slope)
        # What shows at once is kept out of the means, so that they do not outlast it.
        leaps = np.abs(rows.jitter) > 2 * self._level_limit
        gross = (np.abs(errors) > self._level_limit) | leaps
        # Jitter is measured from the group's median, which means nothing if a third of it leaps.
        upset = 3 * leaps.sum(axis=1, keepdims=True) > count_of(rows.jitter.T)[:, None]
        rough = np.where(gross | upset | (still > 2), 0, zero_filled(rows.jitter - self._jitter))
        sums = np.concatenate([self._past, np.stack([np.where(gross, 0, errors), rough], axis=1)])
        self._past, self._still = sums[1 - SPAN :].copy(), still[-1].copy()
        for doubling in range(SPAN.bit_length() - 1):
            sums = sums[2**doubling :] + sums[: -(2**doubling)]
        views = np.stack([errors, *sums.swapaxes(0, 1) / SPAN, still])
        return np.where(np.isnan(rows.levels), np.nan, views)


def _mode_of(levels: Floats) -> Floats:
    """Return the middle of each row's tightest half. Unlike the median, it holds if half fail."""
    ordered, half = np.sort(levels, axis=1), np.maximum((count_of(levels.T)[:, None] + 1) // 2, 2)
    ends = np.arange(levels.shape[1]) + half - 1
    highs = np.take_along_axis(np.hstack([ordered, np.nan * ordered]), ends, axis=1)
    tightest = np.fmin(highs - ordered, np.inf).argmin(axis=1, keepdims=True)
    return np.take_along_axis((highs + ordered) / 2, tightest, axis=1)


def gaps_between(views: Floats, limits: Floats) -> Floats:
    """Return (rows, sensors, sensors): each pair's widest gap, in the wider of its two limits.

    It is NaN on the diagonal and for a missing sensor.
    """
    # Single precision halves the time. Scaling first keeps any unit within its range.
    scale = limits.max(axis=1, keepdims=True)
    views = np.clip(views / scale[..., None], -1e6, 1e6).astype(np.float32)
    limits = (limits / scale).astype(np.float32)
    # A frozen sensor vouches for no other, even one that is frozen too.
    frozen = views[STILL] / limits[STILL]
    gaps = np.maximum(frozen[:, :, None], frozen[:, None])
    for view, limit in zip(views[:STILL], limits, strict=False):
        gap = np.abs(view[:, :, None] - view[:, None])
        gap /= np.maximum.outer(limit, limit)
        np.maximum(gaps, gap, out=gaps)
    np.einsum("rii->ri", gaps)[:] = np.nan
    return np.asarray(gaps)
