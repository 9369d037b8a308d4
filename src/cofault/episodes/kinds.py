"""The ways in which a sensor misreads, told apart by running sums."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from cofault.findings import ChannelEvidence
from cofault.types import Floats, Ints

Kind: TypeAlias = Literal["stuck", "zero", "bias", "drift", "noise", "spike"]
KINDS: tuple[Kind, ...] = get_args(Kind)
STUCK, ZERO, BIAS, DRIFT, NOISE, SPIKE = range(len(KINDS))

WRONG = 3.0
"""A reading is wrong if its error is this many times the healthy noise."""
MOST_WRONG, SPIKE_HEIGHT = 0.55, 3.0
"""Spikes spoil at most this share of the rows, each by this many times what counts as wrong."""
NOUGHT = 0.05
"""A sensor reads zero if it reads less than this share of its reference."""
GROWTH = 0.5
"""An error drifts if its trend, from first row to last, spans this share of its mean."""
WHITE = 0.8
"""The least squared change of noise from row to row, in variances. White noise has 2."""
_FEWEST_STILL = 4


class Misreadings:
    """Running sums of what some sensors read, and of what they should have read.

    The sums do not depend on how the rows are cut. Add the rows from a fault's onset to its end.

    >>> sums, truth = Misreadings(noise=np.full(2, 0.1)), np.linspace(20, 21, 50)[:, None]
    >>> sums.add(np.hstack([truth + 3, np.full_like(truth, 20)]), np.hstack([truth, truth]))
    >>> sums.kind(0), sums.kind(1)
    ('bias', 'stuck')

    Parameters
    ----------
    noise : (sensors,)
        The spread of each sensor about its reference when it is healthy.
    """

    def __init__(self, noise: Floats) -> None:
        self._noise = np.array(noise, float)
        self._sums = np.zeros((11, len(noise)))
        self._lowest, self._highest, self._last_error = np.full((3, len(noise)), np.nan)

    def reset(self, sensors: Ints | int, noise: Floats | float | None = None) -> None:
        """Begin afresh for some sensors."""
        self._sums[:, sensors] = 0
        self._lowest[sensors] = self._highest[sensors] = self._last_error[sensors] = np.nan
        if noise is not None:
            self._noise[sensors] = noise

    def add(self, readings: Floats, reference: Floats, sensors: Ints | slice = slice(None)) -> None:
        """Add (rows, sensors) of each. A cell is skipped if either is NaN."""
        errors = readings - reference
        known = ~np.isnan(errors)
        ages = self._sums[0, sensors] + known.cumsum(axis=0) - 1
        latest = np.maximum.accumulate(known * np.arange(1, len(errors) + 1)[:, None])
        held = np.vstack([self._last_error[sensors], errors])
        held = np.vstack([held[:1], np.take_along_axis(held, latest, axis=0)])
        changes, squares = np.diff(held, axis=0), errors**2
        wrong = np.abs(errors) > WRONG * self._noise[sensors]
        terms = [
            *(known, errors, squares, ages * errors, np.where(ages > 0, changes**2, 0)),
            *(wrong, wrong * squares, wrong * errors),
            *(reference, reference**2, readings**2),
        ]
        # One row after another, since a sum in any other order would depend on the cut.
        rows = np.concatenate([self._sums[:, None, sensors], np.where(known, terms, 0)], axis=1)
        self._sums[:, sensors] = rows.cumsum(axis=1)[:, -1]
        self._last_error[sensors] = held[-1]
        seen = np.where(known, readings, np.nan)
        self._lowest[sensors] = np.fmin.reduce(np.vstack([self._lowest[sensors], seen]))
        self._highest[sensors] = np.fmax.reduce(np.vstack([self._highest[sensors], seen]))

    def kinds(self, sensors: Ints | slice = slice(None)) -> Ints:
        """Return the position in KINDS of what best describes each sensor's rows."""
        count = np.maximum(self._sums[0, sensors], 1)
        means = self._sums[1:, sensors] / count
        mean, square, aged, change, wrong, wrong_square, _, _, reference, reading = means
        variance = np.maximum(square - mean**2, 0)
        growth = 12 * (aged - mean * (count - 1) / 2) / (count + 1)
        least_spike = SPIKE_HEIGHT * WRONG * self._noise[sensors]
        still = (self._lowest[sensors] == self._highest[sensors]) & (count >= _FEWEST_STILL)
        tests = {
            ZERO: (reading < NOUGHT**2 * reference) | (still & (reading == 0)),
            STUCK: still,
            SPIKE: (wrong <= MOST_WRONG) & (wrong_square > wrong * least_spike**2),
            NOISE: (mean**2 < variance) & (change > WHITE * variance),
            DRIFT: (np.abs(growth) > GROWTH * np.abs(mean)) & (growth**2 > 6 * variance),
        }
        return np.select(list(tests.values()), list(tests), BIAS)

    def kind(self, sensor: int) -> Kind:
        return KINDS[int(self.kinds(np.array([sensor]))[0])]

    def evidence(self, sensor: int, name: str, kind: Kind | None = None) -> ChannelEvidence:
        """Describe a sensor's rows as a misreading of the given kind, or else of their own."""
        count = max(self._sums[0, sensor], 1)
        means = (self._sums[1:, sensor] / count).tolist()
        error, _, _, change, wrong, _, wrong_error, expected, reference, _ = means
        kind, noise = kind or self.kind(sensor), float(self._noise[sensor])
        if kind == "stuck":
            spread = max(reference - expected**2, 0) ** 0.5
            return ChannelEvidence(name, "flat", 0.0, max(spread, noise))
        if kind == "noise":
            return ChannelEvidence(name, "noisy", (change / 2) ** 0.5, noise)
        if kind == "spike" and wrong:
            error = wrong_error / wrong
        return ChannelEvidence(name, "high" if error > 0 else "low", expected + error, expected)
