"""The latest rows of a run, as the screen looks at them."""

from functools import cached_property

import numpy as np

from cofault.episodes.sensors.rules import WINDOW
from cofault.healthy import Health, Reading
from cofault.healthy.record import after_gaps
from cofault.types import Floats, Ints


class Scene:
    """The rows before `now`, which are numbered as in the run. Those before its start are blank."""

    def __init__(self, health: Health, recent: Reading, now: int) -> None:
        self._health, self._recent, self.now = health, recent, now
        self.oldest = now - len(recent)

    def rows(self, count: int) -> Ints:
        """Return the numbers of the last rows, as a column."""
        return np.arange(self.now - count, self.now)[:, None]

    def residuals(self, count: int) -> Floats:
        residuals, checked = self._recent.residuals[-count:], self._recent.checked[-count:]
        if not checked.all():
            residuals = np.where(checked[:, None], residuals, np.nan)
        return _padded(residuals, count)

    def values(self, count: int, channels: Ints) -> Floats:
        return _padded(self._recent.values[-count:, self._health.watched[channels]], count)

    def readings_for(self, residuals: Floats, channels: Ints) -> Floats:
        """Return what some channels would have read in the last rows, had they these residuals."""
        health, recent = self._health, self._recent[-len(residuals) :]
        places, units = health.watched[channels], health.scale[channels]
        if profile := health.expectation.profile:
            units = units * _padded(profile.widening[recent.phases][:, places], len(residuals))
        return np.asarray(_padded(recent.expected[:, places], len(residuals)) + residuals * units)

    @cached_property
    def changes(self) -> Floats:
        """(WINDOW, watched): each residual less the one before, unless a gap lies between."""
        residuals, times = self.residuals(WINDOW + 1), self._recent.times[-WINDOW - 1 :]
        changes = residuals[1:] - residuals[:-1]
        changes[WINDOW + 1 - len(times) :][after_gaps(times[1:], times[0], self._health.step)] = (
            np.nan
        )
        return changes

    def seconds(self, rows: Ints) -> Floats:
        return np.asarray(self._recent.times[np.clip(rows - self.oldest, 0, len(self._recent) - 1)])


def _padded(rows: Floats, count: int) -> Floats:
    if len(rows) == count:
        return rows
    return np.concatenate([np.full((count - len(rows), rows.shape[1]), np.nan, rows.dtype), rows])
