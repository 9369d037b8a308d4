"""Filters that leave of each channel what the others, and the rows before, do not explain."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import by_tick, zero_filled
from cofault.healthy.regression import sparse_regression
from cofault.healthy.tuning import LAGS
from cofault.types import Bools, Floats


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

    def errors(self, residuals: Floats) -> Floats:
        """Filter the healthy rows that it was learnt from."""
        rows = with_blank_past(residuals)
        known = zero_filled(rows)
        return self.apply(known, np.zeros_like(known), np.isnan(rows))

    def with_changes(self, changes: Self, channels: Bools) -> Self:
        """For some channels, use instead a filter of the changes from row to row.

        Its weights on each channel add up to nothing, so no offset gets through it.
        """
        count = len(self.offset)
        now, before = (np.pad(changes.weights, (pad, (0, 0))) for pad in ((0, count), (count, 0)))
        return type(self)(np.where(channels, now - before, self.weights), self.offset * ~channels)

    def links(self) -> Bools:
        """Return (channels, channels): whether the first helps to predict the second."""
        count = len(self.offset)
        uses = (self.weights != 0).reshape(-1, count, count).any(axis=0)
        return np.asarray(uses & ~np.eye(count, dtype=bool))


def with_blank_past(residuals: Floats, rows: int = LAGS) -> Floats:
    """Put unknown rows in front."""
    return np.pad(residuals, ((rows, 0), (0, 0)), constant_values=np.nan)


def _lagged(rows: Floats, lags: int) -> Floats:
    """Put beside each row, after the first LAGS, the rows before it."""
    parts = [rows[LAGS - lag : len(rows) - lag] for lag in range(lags + 1)]
    return np.concatenate(parts, axis=1) if lags else parts[0]
