"""Jumps: changes so sudden that they mark the start of a cause."""

import numpy as np

from cofault.healthy import Health, Reading
from cofault.healthy.columns import mean_of
from cofault.healthy.tuning import SPANS, TICK
from cofault.healthy.views import View
from cofault.types import Bools


def find_jumps(health: Health, recent: Reading, abruptness: float) -> Bools:
    """Mark the cells of the last tick whose change dwarfs those in the rows before the tick."""
    rough = health.views.columns(View.ROUGHNESS)
    changes = (recent.signals[-TICK - SPANS[2] :, rough] + health.limits.centre[rough]) ** 2
    if len(changes) == TICK:
        return np.zeros(changes.shape, bool)
    least = np.maximum(2 * health.steps, health.limits.reach[0, 0, rough] ** 2 / abruptness)
    return np.asarray(changes[-TICK:] > abruptness * mean_of(changes[:-TICK]) + least)
