"""Frozen readings. They may lie within every limit, yet they show nothing of the system."""

import numpy as np

from cofault.healthy.columns import by_tick, streaks
from cofault.healthy.tuning import TICK
from cofault.methods.cutting import healthy_stretches
from cofault.telemetry.training import Training
from cofault.types import Floats

FROZEN = "frozen for far longer than ever in health"
_LEEWAY = 4


class Stillness:
    """Counts the most ticks for which each channel of one run has kept one value."""

    def __init__(self, width: int) -> None:
        self._last: Floats = np.full((1, width), np.nan)
        self._ticks = self.longest = np.zeros(width, int)

    def add(self, values: Floats) -> None:
        """Take the next rows. Any that fill no tick must end the run."""
        if len(ticks := by_tick(values[: len(values) - len(values) % TICK])):
            before = np.vstack([self._last, ticks[:-1, -1]])
            still = streaks((ticks == before[:, None]).all(axis=1), self._ticks)
            self._last, self._ticks = ticks[-1:, -1].copy(), still[-1].copy()
            self.longest = np.maximum(self.longest, still.max(axis=0))


def frozen_after(training: Training) -> Floats:
    """Return the ticks of one value after which each channel is frozen.

    That is never, for a channel that has been still for much of a healthy run.
    """
    longest, most_rows = np.zeros(len(training.channels)), 0
    for rows in healthy_stretches(training):
        stillness = Stillness(len(longest))
        stillness.add(rows.values)
        longest, most_rows = np.maximum(longest, stillness.longest), max(most_rows, len(rows))
    return np.where(_LEEWAY * TICK * (longest + 1) < most_rows, _LEEWAY * (longest + 1), np.inf)
