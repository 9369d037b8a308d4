"""The first rows of a run, which may pass through states that training hardly saw."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.methods.arithmetic import product
from cofault.types import Bools, Floats

FIRST_ROW = 4
"""Before it, a prediction would rest on rows from before the controller acted."""
_USUAL, _LEEWAY = 0.95, 4


@dataclass(frozen=True)
class StartUp:
    """If a run passes through a strange state in its first `rows`, the rest of them go unchecked.

    Later on, a strange state is a sign of a fault. `reach` is a squared Mahalanobis distance.
    """

    rows: int
    whitening: Floats
    reach: float

    @classmethod
    def learn(cls, rows: int, taught: Floats, held_out: Floats) -> Self:
        """Take a predictor's standardised inputs."""
        variances, axes = np.linalg.eigh(taught.T @ taught / len(taught))
        whitening = axes / np.sqrt(np.maximum(variances, 1e-6))
        distances = ((held_out @ whitening) ** 2).sum(axis=1)
        return cls(rows, whitening, _LEEWAY * float(np.quantile(distances, _USUAL)))


class Settling:
    """Follows one agent through the start of a run."""

    def __init__(self, start_up: StartUp) -> None:
        self._start_up, self._seen, self._strange = start_up, 0, False

    @property
    def over(self) -> bool:
        return self._seen >= max(self._start_up.rows, FIRST_ROW)

    def feed(self, known: Floats) -> Bools:
        """Say which of the next rows not to judge, given the predictor's standardised inputs."""
        start_up, rows = self._start_up, self._seen + np.arange(len(known))
        distances = (product(known, start_up.whitening) ** 2).sum(axis=1)
        strange = self._strange | np.logical_or.accumulate(distances > start_up.reach)
        self._seen, self._strange = self._seen + len(known), bool(strange.any())
        return np.asarray((rows < FIRST_ROW) | (strange & (rows < start_up.rows)))
