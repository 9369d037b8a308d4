"""The ways of looking at residuals. Each gives one signal for each channel that it suits."""

from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Self

import numpy as np

from cofault.healthy.columns import by_tick, mean_of, quantiles_of, slow_memory, zero_filled
from cofault.healthy.relations import Subsystem, across
from cofault.healthy.subsystems import find_subsystems
from cofault.healthy.switches import Levels
from cofault.healthy.tuning import LAGS, LOOKBACK, Tuning
from cofault.types import Bools, Floats, Ints


class View(IntEnum):
    LEVEL = 0
    """The residual itself."""
    ROUGHNESS = 1
    """The root of its change since the last row, which shows jumps, noise and flatness."""
    RELATION = 2
    """What the other channels leave unexplained."""
    SURPRISE = 3
    """The size of what the other channels and the last rows leave unexplained."""
    DWELL = 4
    """Whether a switching channel is away from both of its levels."""
    EXCESS = 5
    """How far a switching channel is outside its healthy range."""
    SHIFT = 6
    """How far a drifting channel has moved in the last LOOKBACK rows, which shows small steps."""


@dataclass(frozen=True)
class Views:
    """The healthy range of each scaled residual, and the healthy relations between them.

    Attributes
    ----------
    drifting : (shifts,)
        The channels that drift, and are therefore watched for shifts.
    beneath : (shifts,)
        Whether the drift lies beneath faster movement that other channels share. Its shifts are
        then those of its relation to them.
    by_change : (channels,)
        Where even the errors of prediction drift. Their size would be a test of the level, with
        limits that know nothing of drift, so only the changes of such a channel are predicted.
        The same holds where that halves the errors.
    """

    low: Floats
    high: Floats
    subsystems: tuple[Subsystem, ...]
    drifting: Ints
    beneath: Bools
    by_change: Bools
    levels: Levels

    @classmethod
    def learn(
        cls,
        residuals: Floats,
        age: Ints,
        divides: Floats,
        steps: Floats,
        tuning: Tuning,
        like: Self | None = None,
    ) -> Self:
        """A fit to part of the data is made `like` the whole, so that its signals match."""
        low, high = zero_filled(quantiles_of(residuals, 0, 1)).astype(np.float32)
        parts = [one.members for one in like.subsystems] if like else find_subsystems(residuals)
        subsystems = tuple(Subsystem.learn(residuals, age, members, tuning) for members in parts)
        if like:
            drifting, beneath, by_change = like.drifting, like.beneath, like.by_change
        else:
            in_level = slow_memory(residuals) > tuning.drift
            marks = across(subsystems, partial(_slow_errors, age, tuning), residuals)
            in_relation, by_change = marks > 0
            drifting = np.flatnonzero((in_level | in_relation) & np.isnan(divides))
            beneath = ~in_level[drifting]
        subsystems = tuple(one.by_changes(residuals, age, by_change, tuning) for one in subsystems)
        levels = Levels.learn(residuals, divides, steps, tuning)
        return cls(low, high, subsystems, drifting, beneath, by_change, levels)

    def layout(self) -> tuple[Ints, Ints]:
        """Return the view and the channel of each signal."""
        channels = [np.arange(len(self.low))] * 4 + [self.levels.columns] * 2 + [self.drifting]
        return np.repeat(list(View), [len(c) for c in channels]), np.concatenate(channels)

    def columns(self, view: View) -> slice:
        """Return the signals of a view that every channel has."""
        return slice(view * len(self.low), (view + 1) * len(self.low))

    def look(self, residuals: Floats, age: Ints, familiar: Bools) -> Floats:
        """Return the signals, (rows, signals), NaN where they cannot be told.

        Parameters
        ----------
        residuals : (LOOKBACK + rows, channels)
        age : (rows,)
            How many of the rows before each one it may be compared with.
        familiar : (LOOKBACK + rows,)
            False in a mode never seen. There the residual shows how wrong the expectation is, so
            only a change that is large beside it counts.
        """
        shifts = self.baselines(residuals)
        shifts = shifts[LOOKBACK:] - shifts[:-LOOKBACK]
        shifts[(age < LOOKBACK) | ~familiar[:-LOOKBACK]] = np.nan
        residuals, familiar = residuals[LOOKBACK - LAGS :], familiar[LOOKBACK:]
        now, before = residuals[LAGS:], residuals[LAGS - 1 : -1]
        bounds = self.low, self.high
        unexplained, surprises = across(self.subsystems, _errors, residuals, *bounds)
        change = np.abs(now - before)
        signals = [now, np.sqrt(change), unexplained, np.abs(surprises)]
        if len(switching := self.levels.columns):
            inside = now[:, switching].clip(self.low[switching], self.high[switching])
            signals += [self.levels.astray(now), now[:, switching] - inside]
        looks = np.concatenate([*signals, shifts], axis=1, dtype=np.float32)
        if not familiar.all():
            jumps = np.where(change > np.abs(before) / 2, signals[View.ROUGHNESS], np.nan)
            looks[~familiar] = np.nan
            looks[~familiar, self.columns(View.ROUGHNESS)] = jumps[~familiar]
        looks[age < 1, self.columns(View.ROUGHNESS)] = np.nan
        looks[age < LAGS, self.columns(View.SURPRISE)] = np.nan
        return looks

    def baselines(self, residuals: Floats) -> Floats:
        """Return (rows, shifts): what drifts in each drifting channel, for whole ticks."""
        baselines = residuals[:, self.drifting]
        if self.beneath.any():
            related = across(self.subsystems, _related, residuals)
            baselines[:, self.beneath] = related[:, self.drifting[self.beneath]]
        return baselines

    def implied(self, residuals: Floats) -> Floats:
        """Return the residual that the other channels imply for each."""
        clipped = np.clip(zero_filled(residuals), self.low, self.high)
        return across(self.subsystems, _implied, clipped)

    def relation_terms(self) -> Floats:
        """Return how many other channels explain each."""
        return across(self.subsystems, lambda one: one.relation.links().sum(axis=0))


def _errors(one: Subsystem, residuals: Floats, low: Floats, high: Floats) -> Floats:
    unknown = np.isnan(residuals)
    missing = unknown if unknown.any() else None
    known = residuals if missing is None else zero_filled(residuals)
    clipped = np.minimum(np.maximum(known, low), high)
    parts = clipped, known - clipped, missing
    return np.array([one.relation.apply(*parts), one.surprise.apply(*parts)])


def _slow_errors(age: Ints, tuning: Tuning, one: Subsystem, residuals: Floats) -> Floats:
    """Mark (2, members): whose relation drifts, and who is better predicted by changes."""
    unexplained, surprises = (f.errors(residuals) for f in (one.relation, one.surprise))
    changes = one.of_changes(residuals, age, tuning)
    other = one.surprise.with_changes(changes, np.ones(len(one.members), bool))
    halved = 4 * mean_of(other.errors(residuals) ** 2) < mean_of(surprises**2)
    in_relation, in_surprise = (slow_memory(e) > tuning.drift for e in (unexplained, surprises))
    return np.array([in_relation, in_surprise | halved], float)


def _related(one: Subsystem, residuals: Floats) -> Floats:
    unknown = np.isnan(residuals)
    known = zero_filled(residuals) if unknown.any() else residuals
    related = (by_tick(known) @ one.relation.weights).reshape(residuals.shape)
    if known is not residuals:
        related[unknown @ np.abs(one.relation.weights) > 0] = np.nan
    return np.asarray(related)


def _implied(one: Subsystem, clipped: Floats) -> Floats:
    return np.asarray(clipped - clipped @ one.relation.weights + one.relation.offset)
