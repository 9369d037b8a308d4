"""Channels that stay wrong all alone, although a cause in the plant would move others too."""

import numpy as np

from cofault.episodes.sensors.habits import Habits
from cofault.episodes.sensors.onsets import Onsets
from cofault.episodes.sensors.rules import STRIDE, WINDOW
from cofault.episodes.sensors.scene import Scene
from cofault.healthy.columns import count_of, mean_of, quantiles_of
from cofault.types import Bools, Floats, Ints

_AT_REST = 2.0
"""The greatest mean square of a channel at rest, in healthy variances."""
_MEDIAN_SIZE = 0.6745
"""The median size of normal noise, in standard deviations."""


class Solitude:
    """Remembers when each channel of one run was last in trouble.

    Parameters
    ----------
    together : (faults, watched)
        The channels that each learnt fault plainly moves.
    """

    def __init__(self, habits: Habits, together: Bools) -> None:
        self._habits, self._together = habits, together
        self._troubled = np.full(len(habits.close), -np.inf)

    def note(self, troubles: Floats) -> None:
        """Take the last row at which each channel was in trouble, or minus infinity."""
        self._troubled = np.maximum(self._troubled, troubles)

    def misreading(self, channel: int, start: float, scene: Scene) -> tuple[Onsets, bool] | None:
        """Date a channel that has long been plainly wrong, while all its fellows were seen at rest.

        Also says whether it is off its level, or else noisy.
        """
        habits = self._habits
        if habits.witnesses.networked[channel] or not habits.even[channel]:
            return None
        troubled = np.delete(self._troubled, channel) >= start - 2 * STRIDE
        if scene.now - start < WINDOW or troubled.any():
            return None
        fellows, (off, noisy) = self._fellows(channel), _excess(habits, scene, channel)
        theirs = scene.residuals(WINDOW)[:, fellows]
        if not (len(fellows) and (off > 1 or noisy > 1) and (2 * count_of(theirs) > WINDOW).all()):
            return None
        # A fault in the plant may move a second channel by too little to raise an alarm.
        if (moved := mean_of(theirs**2) > _AT_REST).any():
            self._troubled[fellows[moved]] = scene.now
            return None
        facts = channel, max(int(start), scene.oldest), 2 * np.fmax(off, noisy)
        return Onsets(*(np.array([fact]) for fact in facts)), off > 1

    def _fellows(self, channel: int) -> Ints:
        """Return the channels that move with one, in health or in a learnt fault."""
        witnesses = self._habits.witnesses
        fellows = np.asarray(self._together[self._together[:, channel]].any(axis=0))
        fellows[witnesses.peers[channel, witnesses.companions[channel]]] = True
        fellows[channel] = False
        return np.flatnonzero(fellows)


def _excess(habits: Habits, scene: Scene, channel: int) -> tuple[float, float]:
    """Return by how many times its limit a channel was off its level, and noisy, in every one of
    the last strides."""
    levels, changes = (
        quantiles_of(series[:, channel].reshape(-1, STRIDE).T, 0.5)
        for series in (scene.residuals(WINDOW), np.abs(scene.changes))
    )
    lowest, highest = habits.span[:, channel]
    room = max(habits.rules.margin * (highest - lowest) / 2, habits.rules.offset)
    off = np.abs(levels - (lowest + highest) / 2).min() / room
    return float(off), float(changes.min() / _MEDIAN_SIZE / habits.most_unrest[channel])
