"""Jumps: changes so sudden that they mark the start of a cause."""

from dataclasses import dataclass

import numpy as np

from cofault.healthy import Health, Reading
from cofault.healthy.columns import mean_of
from cofault.healthy.tuning import SPANS, TICK
from cofault.healthy.views import View
from cofault.types import Bools, Floats


def find_jumps(health: Health, recent: Reading, abruptness: float) -> Bools:
    """Mark the cells of the last tick whose change dwarfs those in the rows before the tick."""
    rough = health.views.columns(View.ROUGHNESS)
    changes = (recent.signals[-TICK - SPANS[2] :, rough] + health.limits.centre[rough]) ** 2
    if len(changes) == TICK:
        return np.zeros(changes.shape, bool)
    least = np.maximum(2 * health.steps, health.limits.reach[0, 0, rough] ** 2 / abruptness)
    return np.asarray(changes[-TICK:] > abruptness * mean_of(changes[:-TICK]) + least)


@dataclass(frozen=True)
class Step:
    """A jump in a channel whose level cannot be judged, as it wanders or its mode is new.

    The level just before the jump stands in for health, until the channel is half way back, or
    turns back by a change that is `sudden` for it.
    """

    episode: int
    row: int
    before: float
    after: float
    sudden: float

    def rows_held(self, residuals: Floats) -> int:
        """Count the leading rows that are still away. `residuals` begins one row earlier."""
        away = (residuals - self.before) / (self.after - self.before)
        turn = min(self.sudden / abs(self.after - self.before), 0.5)
        back = (away[1:] < 0.5) | (np.diff(away) < -turn)
        return int(back.argmax()) if back.any() else len(back)
