"""The healthy rows of all training runs, laid end to end."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from cofault.errors import InputError
from cofault.healthy.tuning import SPANS, TICK
from cofault.telemetry.training import Training, stretches
from cofault.types import Bools, Floats, Ints

FEWEST_ROWS = SPANS[2]
LARGEST = 1e100
"""No reading is taken to be larger, so that its square and its sums stay finite."""

_GAP_STEPS = 5


def after_gaps(times: Floats, previous: float, step: float) -> Bools:
    """Mark the rows that come too long after the one before to be compared with it."""
    return np.asarray(~(times - np.concatenate([[previous], times[:-1]]) <= _GAP_STEPS * step))


def rows_since(marks: Bools, carried: int = 0) -> Ints:
    """Count the rows since the last mark. `carried` is the count that row 0 has if unmarked."""
    rows = np.arange(len(marks))
    return rows - np.maximum.accumulate(np.where(marks, rows, -carried))


@dataclass(frozen=True)
class Record:
    """Healthy stretches, each followed by NaN up to the start of a tick.

    Attributes
    ----------
    stretches
        Where each stretch lies, without its padding.
    runs
        For each stretch, the position of its training run.
    age : (rows,)
        The rows since the stretch began, or since a gap in time.
    step
        The usual seconds between rows.
    """

    times: Floats
    values: Floats
    age: Ints
    stretches: tuple[slice, ...]
    runs: tuple[int, ...]
    step: float

    @classmethod
    def gather(cls, training: Training) -> Self:
        parts = [
            (number, run.rows[stretch])
            for number, run in enumerate(training.runs)
            for stretch in stretches(run.healthy)
        ]
        count = sum(len(rows) for _, rows in parts)
        if count < FEWEST_ROWS:
            raise InputError(f"learning needs at least {FEWEST_ROWS} healthy rows; found {count}")

        starts = np.cumsum([0, *((len(rows) // TICK + 1) * TICK for _, rows in parts)]).tolist()
        places = [slice(at, at + len(rows)) for at, (_, rows) in zip(starts, parts, strict=False)]
        times = np.full(starts[-1], np.nan)
        values = np.full((starts[-1], len(training.channels)), np.nan)
        for place, (_, rows) in zip(places, parts, strict=True):
            times[place], values[place] = rows.times, rows.values
        values[np.abs(values) > LARGEST] = np.nan

        steps = np.concatenate([np.diff(rows.times) for _, rows in parts])
        step = float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0
        age = rows_since(after_gaps(times, np.nan, step))
        numbers = tuple(number for number, _ in parts)
        return cls(times, values, age, tuple(places), numbers, step)

    def stretch_of_rows(self) -> Ints:
        starts = [stretch.start for stretch in self.stretches]
        return np.searchsorted(starts, np.arange(len(self.times)), "right") - 1

    def folds(self, most: int) -> list[slice]:
        """Cut the rows into parts to leave out in turn: whole stretches, unless one dominates."""
        rows = len(self.times)
        cuts = np.array([*(stretch.start for stretch in self.stretches), rows])
        if np.diff(cuts).max() > 2 / 3 * rows:
            cuts = np.arange(0, rows + 1, TICK)
        wanted = np.linspace(0, rows, most + 1)
        nearest = np.unique(cuts[np.abs(cuts[:, None] - wanted).argmin(axis=0)])
        return [slice(start, stop) for start, stop in pairwise(nearest.tolist())]
