"""The ways of looking at residuals. Each gives one signal for each channel that it suits."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from cofault.healthy.columns import by_tick, count_of, looks_at, quantiles_of, zero_filled
from cofault.healthy.regression import sparse_regression
from cofault.healthy.switches import Levels
from cofault.healthy.tuning import LAGS, Tuning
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


@dataclass(frozen=True)
class Filter:
    """Subtracts from each channel its regression on the others, in this row and `lags` before."""

    weights: Floats
    offset: Floats

    @property
    def lags(self) -> int:
        return len(self.weights) // len(self.offset) - 1

    @classmethod
    def learn(cls, residuals: Floats, rows: Bools, lags: int, least_gains: Floats) -> Self:
        """`least_gains` is (channels, channels): what each must explain of each to be used."""
        count = residuals.shape[1]
        lagged = _lagged(with_blank_past(residuals), lags)[rows]
        itself = np.eye((lags + 1) * count, count)
        least_gains = np.where(itself.T, 2.0, np.tile(least_gains, lags + 1))
        weights, offset = sparse_regression(lagged, lagged[:, :count], least_gains)
        return cls((itself - weights).astype(np.float32), offset.astype(np.float32))

    def apply(self, clipped: Floats, excess: Floats, missing: Bools | None) -> Floats:
        """Filter rows that are split into their part in the healthy range and their excess.

        Outside that range a relation may go straight on, or level off. Only what neither explains
        is returned, so a drifting or broken channel casts little doubt on the others.
        """
        errors = by_tick(_lagged(clipped, self.lags)) @ self.weights
        errors -= self.offset
        beyond = by_tick(_lagged(excess, self.lags))
        ticks = np.flatnonzero(beyond.any(axis=(1, 2)))
        level, straight = errors[ticks], errors[ticks] + beyond[ticks] @ self.weights
        errors[ticks] = np.clip(0, np.minimum(level, straight), np.maximum(level, straight))
        rows = errors.reshape(-1, len(self.offset))
        if missing is not None:
            rows[_lagged(missing.astype(np.float32), self.lags) @ np.abs(self.weights) > 0] = np.nan
        return np.asarray(rows)

    def links(self) -> Bools:
        """Return (channels, channels): whether the first helps to predict the second."""
        count = len(self.offset)
        uses = (self.weights != 0).reshape(-1, count, count).any(axis=0)
        return np.asarray(uses & ~np.eye(count, dtype=bool))


@dataclass(frozen=True)
class Views:
    """The healthy range of each scaled residual, and the healthy relations between them."""

    low: Floats
    high: Floats
    relation: Filter
    surprise: Filter
    levels: Levels

    @classmethod
    def learn(
        cls, residuals: Floats, age: Ints, divides: Floats, steps: Floats, tuning: Tuning
    ) -> Self:
        count = residuals.shape[1]
        rows = count_of(residuals.T) > 0
        # Slow channels are often alike by chance, so they must explain more to be believed.
        by_chance = 1 - np.exp(-np.log(2 * count) / looks_at(residuals))
        least_gains = np.maximum(tuning.least_gain, by_chance * (1 - np.eye(count)))
        low, high = zero_filled(quantiles_of(residuals, 0, 1)).astype(np.float32)
        return cls(
            low,
            high,
            Filter.learn(residuals, rows, 0, least_gains),
            Filter.learn(residuals, rows & (age >= LAGS), LAGS, least_gains),
            Levels.learn(residuals, divides, steps, tuning),
        )

    def layout(self) -> tuple[Ints, Ints]:
        """Return the view and the channel of each signal."""
        channels = [np.arange(len(self.low))] * 4 + [self.levels.columns] * 2
        return np.repeat(list(View), [len(c) for c in channels]), np.concatenate(channels)

    def columns(self, view: View) -> slice:
        """Return the signals of a view that every channel has."""
        return slice(view * len(self.low), (view + 1) * len(self.low))

    def look(self, residuals: Floats, age: Ints, familiar: Bools) -> Floats:
        """Return the signals, (rows, signals), NaN where they cannot be told.

        Parameters
        ----------
        residuals : (LAGS + rows, channels)
        age : (rows,)
            How many of the rows before each one it may be compared with.
        familiar : (rows,)
            False in a mode never seen. There the residual shows how wrong the expectation is, so
            only a change that is large beside it counts.
        """
        now, before = residuals[LAGS:], residuals[LAGS - 1 : -1]
        unknown = np.isnan(residuals)
        missing = unknown if unknown.any() else None
        known = residuals if missing is None else zero_filled(residuals)
        clipped = np.minimum(np.maximum(known, self.low), self.high)
        excess = known - clipped
        change = np.abs(now - before)
        signals = [
            now,
            np.sqrt(change),
            self.relation.apply(clipped, excess, missing),
            np.abs(self.surprise.apply(clipped, excess, missing)),
        ]
        if len(switching := self.levels.columns):
            signals += [self.levels.astray(now), now[:, switching] - clipped[LAGS:, switching]]
        looks = np.concatenate(signals, axis=1, dtype=np.float32)
        if not familiar.all():
            jumps = np.where(change > np.abs(before) / 2, signals[View.ROUGHNESS], np.nan)
            looks[~familiar] = np.nan
            looks[~familiar, self.columns(View.ROUGHNESS)] = jumps[~familiar]
        looks[age < 1, self.columns(View.ROUGHNESS)] = np.nan
        looks[age < LAGS, self.columns(View.SURPRISE)] = np.nan
        return looks

    def implied(self, residuals: Floats) -> Floats:
        """Return the residual that the other channels imply for each."""
        clipped = np.clip(zero_filled(residuals), self.low, self.high)
        return np.asarray(clipped - clipped @ self.relation.weights + self.relation.offset)


def with_blank_past(residuals: Floats) -> Floats:
    """Put LAGS unknown rows in front."""
    return np.pad(residuals, ((LAGS, 0), (0, 0)), constant_values=np.nan)


def _lagged(rows: Floats, lags: int) -> Floats:
    """Put beside each row, after the first LAGS, the rows before it."""
    parts = [rows[LAGS - lag : len(rows) - lag] for lag in range(lags + 1)]
    return np.concatenate(parts, axis=1) if lags else parts[0]
