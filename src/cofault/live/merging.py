"""Makes rows of samples that arrive apart, as with one topic for each channel."""

from typing import NamedTuple

import numpy as np

from cofault.live.batch import Batch
from cofault.live.ledger import Ledger
from cofault.types import Bools, Floats

_OPEN_ROWS = 3
_EARLY, _LATE = 0.5, 0.9
"""How many steps before and after the first sample of a row the others may be stamped."""


class _Row(NamedTuple):
    time: float
    values: Floats


class Merger:
    """A row is handed on once it is complete, or once three later ones have been begun."""

    def __init__(self, channels: int, step: float | None, ledger: Ledger) -> None:
        self._step, self._ledger = step or 0.0, ledger
        self._rows: list[_Row] = []
        self._latest = np.full(channels, np.nan)

    def merge(self, batch: Batch, *, last: bool = False) -> Batch:
        done: list[_Row] = []
        samples = zip(batch.times.tolist(), batch.values, ~np.isnan(batch.values), strict=True)
        for time, values, known in samples:
            if known.any() and (self._latest[known] == time).all():
                self._ledger.lose("repeated", 1, f"a sample at {batch.clock.time(time)}")
                continue
            self._latest[known] = time
            at = self._place(time, known)
            self._rows[at].values[known] = values[known]
            complete = not np.isnan(self._rows[at].values).any()
            done += self._release(at + 1 if complete else max(len(self._rows) - _OPEN_ROWS, 0))
        done += self._release(len(self._rows) if last else 0)
        rows = np.array([row.values for row in done]).reshape(-1, len(self._latest))
        return batch.holding(np.array([row.time for row in done]), rows)

    def _place(self, time: float, known: Bools) -> int:
        """Return the open row that these samples belong to, and begin one if there is none."""
        fitting = (
            (abs(time - row.time), at)
            for at, row in enumerate(self._rows)
            if -_EARLY * self._step <= time - row.time <= _LATE * self._step
            and np.isnan(row.values[known]).all()
        )
        if best := min(fitting, default=None):
            return best[-1]
        self._rows.append(_Row(time, np.full(len(known), np.nan)))
        return len(self._rows) - 1

    def _release(self, count: int) -> list[_Row]:
        done, self._rows = self._rows[:count], self._rows[count:]
        return sorted(done, key=lambda row: row.time)
