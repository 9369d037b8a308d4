"""The four statistics of standardised rows, their limits, and their evidence of a fault."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.errors import InputError
from cofault.evidence import Mass
from cofault.methods.arithmetic import product
from cofault.monitors import kernel_limit, spe_limit, t2_limit
from cofault.monitors.subspace import (
    FLOOR,
    Subspace,
    components_for,
    independent,
    principal,
)
from cofault.types import Floats

NAMES = ("PCA T²", "PCA SPE", "ICA I²", "ICA SPE")
ALPHA = 0.01
_VARIANCE = 0.9
_STEEPNESS = 4
_ALARM_WEIGHT, _QUIET_WEIGHT = 0.99, 0.3
"""Each statistic is blind in some directions, so its silence says less than its alarm."""


@dataclass(frozen=True)
class Statistics:
    """Both monitors. The last axis of a result follows `NAMES`.

    Attributes
    ----------
    limits, medians : (4,)
        The control limits, and the usual healthy values.
    roots : (channels, 4 · channels)
        A row times this, squared, is each channel's contribution to each statistic over its limit.
    """

    pca: Subspace
    ica: Subspace
    limits: Floats
    medians: Floats
    roots: Floats

    @classmethod
    def learn(cls, folds: Sequence[Floats]) -> tuple[Self, list[Floats]]:
        """Also return each fold's statistics, under monitors fitted to the other folds."""
        rows = np.vstack(folds)
        total, squares = rows.sum(axis=0), rows.T @ rows
        whole = principal(squares / max(len(rows) - 1, 1))
        if not len(whole.mixing):
            raise InputError("fusion needs channels that vary in health, but all are constant")
        count, sources = components_for(whole, _VARIANCE), independent(whole, rows)

        held_out = []
        for fold in folds:
            others = max(len(rows) - len(fold), 2)
            mean = (total - fold.sum(axis=0)) / others
            covariance = (squares - fold.T @ fold - others * np.outer(mean, mean)) / (others - 1)
            # A new ICA would keep other sources, and so tell nothing about the limits of these.
            monitors = principal(covariance), sources.rewhitened(covariance)
            held_out.append(np.hstack([m.first(count).statistics(fold - mean) for m in monitors]))

        healthy = np.vstack(held_out)
        pca, ica = whole.first(count), sources.first(count)
        limits = np.maximum(
            [
                t2_limit(len(rows), count, ALPHA),
                spe_limit(healthy[:, 1].mean(), healthy[:, 1].var(ddof=1), ALPHA),
                kernel_limit(healthy[:, 2], ALPHA),
                kernel_limit(healthy[:, 3], ALPHA),
            ],
            FLOOR,
        )
        roots = np.vstack([pca.roots(), ica.roots()]) / np.sqrt(limits)[:, None, None]
        medians = np.clip(np.median(healthy, axis=0), limits / 100, limits / 1.1)
        return cls(pca, ica, limits, medians, np.hstack(list(roots))), held_out

    def of(self, residuals: Floats) -> Floats:
        """Return the (rows, 4) statistics."""
        return np.hstack([m.statistics(residuals, product) for m in (self.pca, self.ica)])

    def logs(self, statistics: Floats) -> Floats:
        """Return the logarithm of each ratio to its limit, with rounding error cut off."""
        return np.log(np.maximum(statistics / self.limits, 1e-3))

    def alarms(self, statistics: Floats) -> list[Mass]:
        """Return each one's evidence: of health at its median, and of a fault beyond its limit."""
        reach = self.logs(statistics) / np.log(self.limits / self.medians)
        masses = []
        for beyond in (1 + np.tanh(_STEEPNESS / 2 * reach.T)) / 2:
            faulty, healthy = _ALARM_WEIGHT * beyond, _QUIET_WEIGHT * (1 - beyond)
            split = {"faulty": faulty, "healthy": healthy, ...: 1 - faulty - healthy}
            masses.append(Mass(("healthy", "faulty"), split))
        return masses

    def contributions(self, residuals: Floats) -> Floats:
        """Return each channel's share, (rows, channels), of the four ratios to the limits."""
        parts = product(residuals, self.roots).reshape(len(residuals), len(NAMES), len(self.roots))
        total = (parts**2).sum(axis=1)
        return np.asarray(total / np.maximum(total.sum(axis=1, keepdims=True), FLOOR**2))

    def smallest_shifts(self) -> Floats:
        """Return the standardised shift of each channel that takes a usual row to a limit."""
        gains = (self.roots.reshape(len(self.roots), len(NAMES), -1) ** 2).sum(axis=2)
        return np.asarray((gains / (1 - self.medians / self.limits)).max(axis=1) ** -0.5)
