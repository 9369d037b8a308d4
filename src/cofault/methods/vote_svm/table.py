"""The training rows as one table of classes and folds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.record import LARGEST
from cofault.methods.vote_svm.election import deal
from cofault.telemetry.chunks import Rows
from cofault.telemetry.training import Training
from cofault.types import Bools, Ints


@dataclass(frozen=True)
class Table:
    """All training rows, end to end. `members[labels[i]]` are the faults of row i."""

    rows: Rows
    runs: Ints
    labels: Ints
    members: Bools
    folds: Ints

    @classmethod
    def of(cls, training: Training) -> Self:
        parts = [run.rows for run in training.runs]
        values = np.concatenate([part.values for part in parts], dtype=float)
        values[~(np.abs(values) < LARGEST)] = np.nan
        times, fresh = np.arange(len(values), dtype=float), np.vstack([p.fresh for p in parts])
        runs = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        active = np.vstack([run.active for run in training.runs])
        members, labels = np.unique(active, axis=0, return_inverse=True)
        return cls(Rows(times, values, fresh), runs, labels, members, deal(labels, runs))

    def stretches(self, label: int, *, by_fold: bool) -> list[slice]:
        """Return the unbroken stretches of a class, cut also where the fold changes if asked."""
        changes = (np.diff(self.runs) != 0) | (np.diff(self.labels) != 0)
        cuts = np.flatnonzero(changes | (np.diff(self.folds) != 0) & by_fold) + 1
        edges = zip([0, *cuts.tolist()], [*cuts.tolist(), len(self.labels)], strict=True)
        return [slice(start, stop) for start, stop in edges if self.labels[start] == label]
