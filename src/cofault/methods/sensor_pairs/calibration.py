"""Brings sensors of unequal offset, gain and lag to one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import count_of, mean_of, shared_variance, zero_filled
from cofault.methods.pace import Past
from cofault.types import Floats

MOVING_TOGETHER = 0.25
"""The shared variance above which healthy data says anything of the sensors' gains."""


def median_of(values: Floats) -> Floats:
    """Return (rows, 1): the median of each row's known values, or NaN."""
    ordered, count = np.sort(values, axis=1), count_of(values.T)[:, None]
    low, high = (np.take_along_axis(ordered, at // 2, axis=1) for at in (count - 1, count))
    return np.asarray((low + high) / 2)


def median_of_others(values: Floats) -> Floats:
    """Return, for each cell, the median of the other known values in its row."""
    ordered, others = np.sort(values, axis=1), count_of(values.T)[:, None] - 1
    middles = []
    for at in ((others - 1) // 2, others // 2):
        below, above = (np.take_along_axis(ordered, at + up, axis=1) for up in (0, 1))
        middles.append(np.where(values <= below, above, below))
    return np.where(others > 0, (middles[0] + middles[1]) / 2, np.nan)


@dataclass(frozen=True)
class Calibration:
    """A sensor reads `offset + gain * (level - lag * slope)`, with `lag` in rows.

    `level` is what the group measures, and `slope` its mean change over the last two rows.
    """

    offset: Floats
    gain: Floats
    lag: Floats

    @classmethod
    def learn(cls, healthy: Past) -> Self:
        """Calibrate the sensors against each other."""
        now = healthy.now
        centred = now - mean_of(now)
        likeness = shared_variance(now, now)
        gain = np.ones(now.shape[1])
        moving = np.median(likeness[~np.eye(len(gain), dtype=bool)]) > MOVING_TOGETHER
        if moving:
            typical = centred[:, [likeness.sum(axis=0).argmax()]]
            gain = np.copysign(np.sqrt(mean_of(centred**2)), mean_of(centred * typical))
        calibration = cls(mean_of(now), gain, np.zeros_like(gain))
        for _ in range(2):
            levels, slope = calibration.levels(healthy)
            calibration = cls.against(now, median_of_others(levels), slope, moving=bool(moving))
        return calibration

    @classmethod
    def against(cls, readings: Floats, level: Floats, slope: Floats, *, moving: bool) -> Self:
        """Regress each sensor on the level and its slope. Unless they are `moving`, gains are 1."""
        unknown = np.where(np.isnan(readings + level + slope), np.nan, 0)
        readings, level, slope = (part + unknown for part in (readings, level, slope))
        if not moving:
            return cls(mean_of(readings - level), *np.outer([1, 0], np.ones(readings.shape[1])))
        causes = np.stack([zero_filled(part - mean_of(part)).T for part in (level, slope)], axis=2)
        effects = zero_filled(readings - mean_of(readings)).T[..., None]
        gain, lead = (np.linalg.pinv(causes.mT @ causes) @ causes.mT @ effects)[..., 0].T
        gain = np.where(gain == 0, 1, gain)
        lag = -lead / gain
        return cls(mean_of(readings - gain * level + gain * lag * slope), gain, lag)

    def levels(self, past: Past) -> tuple[Floats, Floats]:
        """Return the level by each sensor, and (rows, 1) the slope, which is NaN if not known."""
        slope = median_of((past.now - past.before) / (2 * self.gain))
        return (past.now - self.offset) / self.gain + self.lag * zero_filled(slope), slope

    def readings(self, level: Floats, slope: Floats) -> Floats:
        """Return what each sensor should read."""
        return self.offset + self.gain * (level - self.lag * zero_filled(slope))
