"""Which readings can be set against those of the rows just before."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from cofault.telemetry.chunks import Rows
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats, Ints

_LEAST_LEEWAY = 1.5
_NEARLY_ALWAYS = 0.995


@dataclass(frozen=True)
class Pace:
    """How the training data was sampled. Rows sampled otherwise would look like jumps.

    Attributes
    ----------
    brisk : (channels,)
        True for a channel that is sampled in every row, so that a held value is a missing one.
    leeway
        The factor by which one step in time may differ from the last.
    """

    brisk: Bools
    leeway: float

    @classmethod
    def learn(cls, training: Training) -> Self:
        runs = [run.rows for run in training.runs]
        fresh = sum(rows.fresh.sum(axis=0) for rows in runs)
        known = sum((~np.isnan(rows.values)).sum(axis=0) for rows in runs)
        changes = np.concatenate([[1], *(_step_changes(rows.times) for rows in runs)])
        leeway = max(_LEAST_LEEWAY, 1.01 * float(np.quantile(changes, _NEARLY_ALWAYS)))
        return cls(np.asarray(fresh >= _NEARLY_ALWAYS * known), leeway)

    def readings(self, rows: Rows) -> Floats:
        """Return the values, with NaN for those that are held where a new one was due."""
        return np.where(self.brisk & ~rows.fresh, np.nan, rows.values)


class Past(NamedTuple):
    """Each row's values, beside those of the last row and of the one before that.

    The earlier two are NaN at the start of a run and beside a gap in time.
    """

    now: Floats
    last: Floats
    before: Floats

    @classmethod
    def joined(cls, parts: Iterable["Past"]) -> "Past":
        return cls(*map(np.vstack, zip(*parts, strict=True)))

    def of(self, channels: Ints | slice) -> "Past":
        return Past(*(values[:, channels] for values in self))


class Recent:
    """Follows one run, and sets each row beside the two before it."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._times: Floats = np.full(2, np.nan)
        self._values: Floats = np.full((2, len(pace.brisk)), np.nan)

    def feed(self, rows: Rows) -> Past:
        times = np.concatenate([self._times, rows.times])
        values = np.concatenate([self._values, self._pace.readings(rows)])
        self._times, self._values = times[-2:].copy(), values[-2:].copy()
        uneven = (_step_changes(times) > self._pace.leeway)[:, None]
        last, before = (np.where(uneven, np.nan, past) for past in (values[1:-1], values[:-2]))
        return Past(values[2:], last, before)


def _step_changes(times: Floats) -> Floats:
    """Return the factor between each two successive steps."""
    steps = np.maximum(np.diff(times), 1e-12)
    return np.asarray(np.maximum(steps[1:] / steps[:-1], steps[:-1] / steps[1:]))
