"""The components that a monitor keeps of standardised rows, found by PCA or by ICA."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from cofault.types import Floats

Multiply: TypeAlias = Callable[[Floats, Floats], Floats]

FLOOR = 1e-6
"""The least limit. A statistic that is zero in health must not alarm on rounding error."""
MOST_SOURCES = 128
_MOST_ICA_ROWS = 5000
_ICA_STEPS = 100
_NULL = 1e-10


@dataclass(frozen=True)
class Subspace:
    """Gives two statistics: the squared length of the scores (T² or I²), and of what is left (SPE).

    Attributes
    ----------
    unmixing : (channels, components)
        Rows to scores of unit variance.
    mixing : (components, channels)
        Scores back to rows.
    """

    unmixing: Floats
    mixing: Floats

    def first(self, count: int) -> Self:
        return type(self)(self.unmixing[:, :count].copy(), self.mixing[:count].copy())

    def statistics(self, rows: Floats, multiply: Multiply = np.matmul) -> Floats:
        """Return (rows, 2)."""
        scores = multiply(rows, self.unmixing)
        errors = multiply(scores, self.mixing)
        errors -= rows
        return np.column_stack([np.einsum("ij,ij->i", part, part) for part in (scores, errors)])

    def roots(self) -> Floats:
        """Return (2, channels, channels). Each `(rows @ root)²` is the channels' contributions.

        They are never negative, and sum to the statistic.
        """
        axes, lengths, _ = np.linalg.svd(self.unmixing, full_matrices=False)
        return np.array([axes * lengths @ axes.T, np.eye(len(axes)) - self.unmixing @ self.mixing])

    def rewhitened(self, covariance: Floats) -> Self:
        """Return the nearest components that have unit variance and no correlation elsewhere."""
        own = principal(self.unmixing.T @ covariance @ self.unmixing)
        axes = own.mixing / np.linalg.norm(own.mixing, axis=1, keepdims=True)
        unmixing = self.unmixing @ own.unmixing @ axes
        return type(self)(unmixing, unmixing.T @ covariance)


def spread_of(mean: Floats, deviation: Floats) -> Floats:
    """Return the scale to standardise by. Any real change in a constant channel is a large one."""
    constant = deviation <= 1e-12 * np.abs(mean)
    return np.where(constant, np.where(mean, 1e-4 * np.abs(mean), 1e-6), deviation)


def principal(covariance: Floats) -> Subspace:
    """Return every principal component that has any variance, the largest first."""
    variances, axes = np.linalg.eigh(covariance)
    kept = np.flatnonzero(variances > _NULL * max(variances[-1], 1))[::-1]
    deviations, axes = np.sqrt(variances[kept]), axes[:, kept]
    return Subspace(axes / deviations, (axes * deviations).T)


def components_for(whole: Subspace, share: float) -> int:
    """Count the components that cover a share of the variance, leaving one out if there are two."""
    covered = np.cumsum((whole.mixing**2).sum(axis=1))
    return max(1, min(int(np.searchsorted(covered, share * covered[-1])) + 1, len(covered) - 1))


def independent(whole: Subspace, rows: Floats) -> Subspace:
    """Turn all the principal components into independent ones, the most influential first.

    Turning only those that are kept would make I² the same as T².
    """
    whole = whole.first(MOST_SOURCES)
    rotation = _most_likely_rotation(rows[:: -(-len(rows) // _MOST_ICA_ROWS)] @ whole.unmixing)
    rotation = rotation[:, np.argsort(-np.linalg.norm(rotation.T @ whole.mixing, axis=1))]
    return Subspace(whole.unmixing @ rotation, rotation.T @ whole.mixing)


def _most_likely_rotation(scores: Floats) -> Floats:
    """Climb the likelihood of peaked and flat sources, by damped Newton steps among rotations.

    FastICA's full steps are chaotic where sources are nearly Gaussian, as most are in telemetry: a
    mere change of unit then moves I² several-fold. The damping is the sampling error of the
    curvature, so such sources hardly move.
    """
    count, size = scores.shape
    rotation = identity = np.eye(size)
    for _ in range(_ICA_STEPS):
        sources = scores @ rotation
        squashed = np.tanh(sources)
        moments = sources.T @ squashed / count
        peakedness = 1 - (squashed**2).mean(axis=0) - np.diag(moments)
        # A soft sign, which is near zero where a source cannot be told from a Gaussian.
        gradient = moments * np.tanh(2 * np.sqrt(count) * peakedness)
        curvature = np.abs(peakedness) + np.sqrt(size / count)
        half_step = (gradient.T - gradient) / (curvature[:, None] + curvature) / 2
        rotation = rotation @ np.linalg.solve(identity - half_step, identity + half_step)
        if np.abs(half_step).max() < 1e-7:
            break
    return rotation
