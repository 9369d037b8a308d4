"""The rows around a trigger, and their summary for a classifier."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import mean_of
from cofault.types import Floats

_FEWEST_ROWS, _MOST_ROWS = 16, 1024
_FLOOR = 0.01
_SHIFT = 10
"""A mean of fewer healthy deviations tells more of the moment of a fault than of its kind."""


@dataclass(frozen=True)
class Window:
    """A recording lasts `rows` from its trigger on, and keeps a fortieth as many from before."""

    rows: int

    @classmethod
    def within(cls, fault_rows: float) -> Self:
        """Return a window that ends well before a fault of so many rows does."""
        return cls(int(np.clip(fault_rows * 2 / 3, _FEWEST_ROWS, _MOST_ROWS)))

    @property
    def lead(self) -> int:
        return math.ceil(self.rows / 40)

    @property
    def fewest(self) -> int:
        """The rows that can be classified when a run ends early: the first two parts."""
        return self.rows // 4

    def summary(self, signals: Floats, trigger: int) -> Floats:
        """Return (3 parts, 3 * signals): each signal's spread, peak and mean, on a log scale.

        The parts are the jump, the transient and what lasts. Where one has no value it is NaN.
        """
        cuts = np.maximum(
            trigger + np.array([-self.lead, self.lead + 1, self.fewest, self.rows]), 0
        )
        parts = []
        for part in np.split(signals, cuts)[1:-1]:
            mean, peak = mean_of(part), np.fmax.reduce(np.abs(part), initial=np.nan)
            spread = np.sqrt(mean_of((part - mean) ** 2))
            summary = [np.log(spread + _FLOOR), np.log(peak + _FLOOR), np.arcsinh(mean / _SHIFT)]
            parts.append(np.where(np.isnan(peak), np.nan, summary).ravel())
        return np.array(parts)
