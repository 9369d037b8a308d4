"""Rows with their recent past, in a space where healthy noise has unit variance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cofault.methods.superposition.libraries.base import Stretch
from cofault.types import Floats

LEAD_IN = 16
MEMORIES = (0.3, 0.8)
"""What a quick and a slow exponential average keep of themselves from row to row."""
VIEWS = 1 + len(MEMORIES)

_WEIGHTS = np.power.outer(MEMORIES, np.arange(LEAD_IN)[::-1]).T
_WEIGHTS /= np.linalg.norm(_WEIGHTS, axis=0)


def with_memory(stretch: Stretch) -> Floats:
    """Return (rows, views × channels): each row beside the averages of the rows before it."""
    past = stretch.filled[len(stretch.before) - LEAD_IN :]
    earlier = np.lib.stride_tricks.sliding_window_view(past[:-1], LEAD_IN, axis=0)
    averages = (earlier @ _WEIGHTS).swapaxes(1, 2).reshape(len(stretch.rows), -1)
    return np.hstack([past[LEAD_IN:], averages])


@dataclass(frozen=True)
class FeatureSpace:
    """Features in the order of how much the known faults show in them.

    Attributes
    ----------
    projection : (views × channels, features)
    wander : (features, features)
        The covariance of the means of healthy batches of rows.
    """

    projection: Floats
    wander: Floats

    def features(self, stretch: Stretch) -> Floats:
        return with_memory(stretch) @ self.projection

    def channel_shares(self, direction: Floats) -> Floats:
        """Return how much each channel must move for the features to move in a direction."""
        return np.asarray(((direction @ self._back) ** 2).reshape(VIEWS, -1).sum(axis=0))

    def channel_by_channel(self, moment: Floats) -> Floats:
        """Return what a second moment would be if each channel did its part independently."""
        channel = np.arange(len(self.projection)) % (len(self.projection) // VIEWS)
        apart = (self._back.T @ moment @ self._back) * (channel[:, None] == channel)
        return np.asarray(self.projection.T @ apart @ self.projection)

    @cached_property
    def _back(self) -> Floats:
        return np.linalg.solve(self.projection.T @ self.projection, self.projection.T)
