"""What commands, modes and other inputs make each channel read."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import by_tick, zero_filled
from cofault.healthy.record import rows_since
from cofault.healthy.regression import sparse_regression
from cofault.healthy.tuning import SPANS, Tuning
from cofault.types import Bools, Floats, Ints

_LONGEST_SETTLING = SPANS[2]
_ANY_DISTANCE = 1e100
_MOST_SETTINGS = 8
_KNOTS = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Inputs:
    """The input channels as regressors.

    A command, which is an input with a few settings, has an indicator for each setting. Any other
    input has hinges, which add up to a piecewise linear curve.

    Attributes
    ----------
    columns, knots, is_setting : (regressors,)
        The channel that each regressor reads, and its setting or the place of its hinge.
    scale : (channels,)
    settle
        The rows after a command in which the plant is still on its way.
    """

    columns: Ints
    knots: Floats
    is_setting: Bools
    scale: Floats
    settle: int

    @classmethod
    def learn(cls, values: Floats, age: Ints, inputs: tuple[int, ...], texts: Bools) -> Self:
        terms: list[tuple[int, float, bool]] = []
        scale = np.ones(values.shape[1])
        for column in inputs:
            known = values[~np.isnan(values[:, column]), column]
            settings = np.unique(known)
            if texts[column] or len(settings) <= _MOST_SETTINGS:
                terms += [(column, setting, True) for setting in settings]
            else:
                scale[column] = np.ptp(known)
                knots = [known.min() - scale[column], *np.unique(np.quantile(known, _KNOTS))]
                terms += [(column, knot, False) for knot in knots]
        columns, knots_of, is_setting = np.array(terms).reshape(-1, 3).T
        parts = columns.astype(int), knots_of, is_setting.astype(bool), scale
        since = rows_since(cls(*parts, 0).commanded(values, values[0]), _LONGEST_SETTLING)
        return cls(*parts, _settling_rows(np.delete(values, inputs, axis=1), age, since))

    def regressors(self, values: Floats) -> Floats:
        above = (values[:, self.columns] - self.knots) / self.scale[self.columns]
        on_setting = np.where(np.isnan(above), np.nan, np.abs(above) <= 1e-6 * np.abs(self.knots))
        return np.where(self.is_setting, on_setting, np.maximum(above, 0))

    def commanded(self, values: Floats, previous: Floats) -> Bools:
        """Mark the rows at which a command changes. `previous` is the row before them."""
        commands = np.unique(self.columns[self.is_setting])
        changes = np.diff(values[:, commands], axis=0, prepend=previous[None, commands])
        return np.asarray((np.abs(changes) > 0).any(axis=1))


def _settling_rows(values: Floats, age: Ints, since: Ints) -> int:
    """Find how long after a command some channel still moves twice as fast as it ever does later.

    About half of the rows, at most, are given up to settling.
    """
    longest = min(np.median(since), _LONGEST_SETTLING)
    moves = zero_filled(np.abs(np.diff(values, axis=0, prepend=values[:1]))) * (age > 0)[:, None]
    calm = moves[since >= longest].max(axis=0)
    restless = (moves > 2 * calm).any(axis=1)
    return int(since[restless].max(initial=-1)) + 1


@dataclass(frozen=True)
class Causes:
    """Each channel's healthy value, given the inputs.

    Attributes
    ----------
    weights : (regressors, channels)
    base : (channels,)
    novelty : (regressors + 1, directions)
        Spans the mixes of settings that training never showed.
    low, high : (regressors,)
        The range in which each regressor is trusted. One that explains nothing may go anywhere.
    """

    weights: Floats
    base: Floats
    novelty: Floats
    low: Floats
    high: Floats

    @classmethod
    def learn(cls, inputs: Inputs, values: Floats, tuning: Tuning) -> Self:
        regressors = inputs.regressors(values)
        whole = ~np.isnan(regressors).any(axis=1)
        regressors = regressors[whole]
        weights, base = sparse_regression(regressors, values[whole], tuning.least_gain)

        modes = np.unique(_with_ones(regressors * inputs.is_setting), axis=0)
        strengths, directions = np.linalg.eigh(modes.T @ modes)
        novelty = directions[:, strengths < 1e-8] * np.append(inputs.is_setting, True)[:, None]
        room = np.where(weights.any(axis=1), tuning.overshoot, _ANY_DISTANCE)
        low = regressors.min(axis=0, initial=_ANY_DISTANCE) - room
        high = regressors.max(axis=0, initial=-_ANY_DISTANCE) + room
        return cls(weights, base, novelty, low, high)

    def expect(self, inputs: Inputs, values: Floats) -> tuple[Floats, Bools]:
        """Return the healthy values, and the rows whose inputs training can speak for.

        A mode is familiar if it is a linear combination of modes that were seen, since the
        regression then has one answer for it.
        """
        if not len(self.weights):
            return np.broadcast_to(self.base, values.shape), np.ones(len(values), bool)
        regressors = inputs.regressors(values)
        familiar = ((regressors >= self.low) & (regressors <= self.high)).all(axis=1)
        familiar &= (np.abs(_with_ones(regressors) @ self.novelty) < 1e-6).all(axis=1)
        effects = (by_tick(regressors) @ self.weights).reshape(values.shape)
        return self.base + effects, np.asarray(familiar)


def _with_ones(regressors: Floats) -> Floats:
    return np.column_stack([regressors, np.ones(len(regressors))])
