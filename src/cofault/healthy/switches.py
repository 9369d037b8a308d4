"""Channels that switch between two levels, as between sunlight and eclipse."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import most_alike
from cofault.healthy.tuning import Tuning
from cofault.types import Bools, Floats, Ints

_MAD_TO_DEVIATION = 1.4826
_FEWEST_SWITCHINGS = 3


def find_divides(values: Floats, age: Ints, overlap: float) -> Floats:
    """Return the value between each channel's two levels, or NaN if it does not switch.

    The split is Otsu's: the one that leaves the least variance within the two parts.
    """
    divides = np.full(values.shape[1], np.nan)
    for column, readings in enumerate(values.T):
        ordered = np.sort(readings[~np.isnan(readings)])
        if len(ordered) < 2 or ordered[0] == ordered[-1]:
            continue
        below = np.arange(1, len(ordered))
        sums = np.cumsum(ordered - ordered.mean())[:-1]
        between = sums**2 / (below * below[::-1])
        split = int(between.argmax()) + 1
        low, high = ordered[:split].mean(), ordered[split:].mean()
        divide = (low + high) / 2
        # Noise on a slow passage through the divide is not switching, nor is a change of run.
        clear = np.flatnonzero(np.abs(readings - divide) > (high - low) / 4)
        switchings = np.diff(readings[clear] > divide) & (age[clear[1:]] >= np.diff(clear))
        if between.max() > (1 - overlap) * ordered.var() and switchings.sum() >= _FEWEST_SWITCHINGS:
            divides[column] = divide
    return divides


def _middle_and_spread(readings: Floats) -> tuple[float, float]:
    readings = readings[~np.isnan(readings)]
    if not len(readings):
        return np.nan, np.nan
    middle = float(np.median(readings))
    return middle, _MAD_TO_DEVIATION * float(np.median(np.abs(readings - middle)))


@dataclass(frozen=True)
class Levels:
    """The two bands in which each switching channel rests.

    Attributes
    ----------
    columns : (switches,)
    middles, widths : (2, switches)
    """

    columns: Ints
    middles: Floats
    widths: Floats

    @classmethod
    def learn(cls, values: Floats, divides: Floats, steps: Floats, tuning: Tuning) -> Self:
        columns = np.flatnonzero(~np.isnan(divides))
        middles, spreads = np.zeros((2, 2, len(columns)))
        for at, readings in enumerate(values.T[columns]):
            above = readings > divides[columns[at]]
            for side, part in enumerate((readings[~above], readings[above])):
                middles[side, at], spreads[side, at] = _middle_and_spread(part)
        # At its quieter level a channel is off, and stray light or leakage may move it somewhat.
        shares = np.where(spreads < spreads[::-1], tuning.overshoot / 2, tuning.tolerance)
        least = np.maximum(shares * (middles[1] - middles[0]), steps[columns])
        return cls(columns, middles, np.maximum(tuning.band * spreads, least))

    def nearest(self, values: Floats) -> Floats:
        """Return `values` with each switching channel moved to its nearer level."""
        moved = values.copy()
        above = values[:, self.columns] > self.middles.mean(axis=0)
        moved[:, self.columns] = np.where(above, self.middles[1], self.middles[0])
        return moved

    def astray(self, values: Floats) -> Floats:
        """Return 1 where a switching channel lies in neither band, 0 in one, NaN if unknown."""
        outside = np.abs(values[:, None, self.columns] - self.middles) - self.widths
        return np.asarray(np.heaviside(outside.min(axis=1), 0))


def _resting_side(readings: Floats, scatter: Floats, above: Bools, little: float) -> int:
    """Return 1 if a channel rests in the rows marked `above`, -1 if in the others, or 0.

    At rest it reads next to nothing, or else is much quieter. That is judged by its `scatter`
    about what the inputs explain, since following commands is no noise.
    """
    sides = ~above, above
    middles = np.abs([_middle_and_spread(readings[rows])[0] for rows in sides])
    spreads = np.array([_middle_and_spread(scatter[rows])[1] for rows in sides])
    rests = middles < little * middles[::-1]
    rests = rests if rests.any() else 2 * spreads < spreads[::-1]
    return int(rests[1]) - int(rests[0])


@dataclass(frozen=True)
class Shade:
    """For each channel, the mode that puts it to rest and so could hide its faults.

    A channel that never rests takes the rest of the measured switch that it follows.

    Attributes
    ----------
    gate : (channels,)
        The other switching channel that explains most of it, or -1.
    divide, side : (channels,)
        It rests while (gate - divide) * side is positive.
    """

    gate: Ints
    divide: Floats
    side: Floats

    @classmethod
    def learn(
        cls, values: Floats, scatter: Floats, divides: Floats, watched: Ints, tuning: Tuning
    ) -> Self:
        switching, gate = np.flatnonzero(~np.isnan(divides)), np.full(len(divides), -1)
        if len(switching):
            sides = np.sign(values[:, switching] - divides[switching])
            best, shares = most_alike(values, switching, 1, sides)
            gate = np.where(shares > tuning.kinship, best, -1).ravel()
        side = np.zeros(len(gate))
        for column in np.flatnonzero(gate >= 0):
            above = values[:, gate[column]] > divides[gate[column]]
            for at in [column, gate[column]] if gate[column] in watched else [column]:
                rests = _resting_side(values[:, at], scatter[:, at], above, tuning.overshoot)
                side[column] = side[column] or rests
        return cls(gate, np.nan_to_num(divides[gate]), side)

    def hides(self, channel: int, values: Floats) -> Bools:
        """Mark the rows in which `channel` is at rest."""
        beyond = values[:, self.gate[channel]] - self.divide[channel]
        return np.asarray(np.sign(beyond) * self.side[channel] > 0)
