"""Rows to standardised residuals without gaps, as the monitors need them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cofault.errors import InputError
from cofault.healthy.columns import count_of, mean_of, zero_filled
from cofault.healthy.tuning import Tuning
from cofault.methods.arithmetic import product
from cofault.methods.cutting import healthy_values
from cofault.monitors.subspace import spread_of
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats, Ints

MOST_CHANNELS = 1000
_FEWEST_ROWS = 32
_RIDGE = 1e-6
_FILLING_ROUNDS = 5


@dataclass(frozen=True)
class Standardiser:
    """What each watched channel should read: its mean, and a linear effect of the inputs.

    Attributes
    ----------
    inputs, states : (terms,)
        Each term is an input's value or, if its state is not NaN, whether it is in that state.
    low, high : (terms,)
        The healthy range of that input. Rows well outside it are not checked.
    weights : (1 + terms, watched)
    precision : (watched, watched)
        The inverse of the residuals' correlation, by which gaps are filled.
    """

    watched: Ints
    inputs: Ints
    states: Floats
    low: Floats
    high: Floats
    weights: Floats
    scale: Floats
    precision: Floats

    @classmethod
    def learn(cls, training: Training) -> Self:
        values = healthy_values(training)
        present = np.flatnonzero(2 * count_of(values) >= len(values))
        is_input = np.isin(present, training.inputs)
        causes, watched = present[is_input], present[~is_input]
        values = values[~np.isnan(values[:, causes]).any(axis=1)]
        _check_size(len(values), len(watched))

        terms = [
            (at, state)
            for at in causes
            for state in (np.unique(values[:, at]) if training.channels[at].states else [np.nan])
        ]
        inputs, states = np.reshape(terms, (-1, 2)).T
        inputs = inputs.astype(int)
        low, high = values[:, inputs].min(axis=0), values[:, inputs].max(axis=0)
        blank = np.empty(0)
        standardiser = cls(watched, inputs, states, low, high, blank, blank, np.eye(len(watched)))

        design, mean = standardiser._design(values)[0], mean_of(values[:, watched])
        centred = values[:, watched] - mean
        weights = np.linalg.lstsq(design, zero_filled(centred))[0]
        for at in np.flatnonzero(np.isnan(centred).any(axis=0)):
            known = ~np.isnan(centred[:, at])
            weights[:, at] = np.linalg.lstsq(design[known], centred[known, at])[0]
        scale = spread_of(mean, np.sqrt(mean_of((centred - design @ weights) ** 2)))
        weights[0] += mean
        standardiser = replace(standardiser, weights=weights, scale=scale)

        for _ in range(_FILLING_ROUNDS if np.isnan(centred).any() else 1):
            residuals, _, checked = standardiser.apply(values)
            correlation = residuals.T @ residuals / max(checked.sum(), 1)
            precision = np.linalg.inv(correlation + _RIDGE * np.eye(len(watched)))
            standardiser = replace(standardiser, precision=precision)
        return standardiser

    def apply(self, values: Floats) -> tuple[Floats, Floats, Bools]:
        """Return the (rows, watched) residuals and expected values, and the rows that count.

        A row counts if its inputs are familiar and it has at least half of the channels.
        """
        design, familiar = self._design(values)
        expected = product(design, self.weights)
        residuals = (np.take(values, self.watched, axis=1) - expected) / self.scale
        missing = np.isnan(residuals)
        gaps = missing.sum(axis=1)
        checked = familiar & (2 * gaps <= len(self.watched))
        residuals[missing | ~checked[:, None]] = 0
        if sizes := set(gaps[checked].tolist()) - {0}:
            # A gap gets its most likely value, given the rest of its row.
            pull = product(residuals, self.precision)
            for size in sizes:
                rows = np.flatnonzero(checked & (gaps == size))[:, None]
                lost = np.nonzero(missing[rows[:, 0]])[1].reshape(-1, size)
                among = self.precision[lost[:, :, None], lost[:, None]]
                residuals[rows, lost] = -np.linalg.solve(among, pull[rows, lost, None])[..., 0]
        return residuals, expected, checked

    def _design(self, values: Floats) -> tuple[Floats, Bools]:
        causes, numeric = values[:, self.inputs], np.isnan(self.states)
        shares = (causes - self.low) / spread_of(self.low, self.high - self.low)
        terms = np.where(numeric, shares, causes == self.states)
        same_input = self.inputs[:, None] == self.inputs
        known_state = (causes == self.states) @ same_input
        familiar = np.where(numeric, np.abs(shares - 0.5) <= 0.5 + Tuning.overshoot, known_state)
        design = np.column_stack([np.ones(len(values)), np.where(familiar, terms, 0)])
        return design, np.asarray(familiar.all(axis=1))


def _check_size(rows: int, channels: int) -> None:
    if channels > MOST_CHANNELS:
        raise InputError(
            f"fusion watches at most {MOST_CHANNELS} channels, not {channels};"
            " leave some out with --ignore, or use the default method"
        )
    if not channels:
        raise InputError("fusion needs a channel with values in at least half of the healthy rows")
    if rows < (fewest := max(_FEWEST_ROWS, 2 * channels)):
        raise InputError(
            f"fusion needs at least {fewest} healthy rows for {channels} channels, not {rows}"
        )
