"""The few matrix routines that judging needs, on NumPy alone and on whole stacks at once."""

import numpy as np

from cofault.healthy.columns import mean_of
from cofault.types import Floats


def log_determinant(covariance: Floats) -> Floats:
    """Return the log determinant of each positive definite matrix in a stack."""
    diagonal = np.diagonal(np.linalg.cholesky(covariance), axis1=-2, axis2=-1)
    return np.asarray(2 * np.log(diagonal).sum(axis=-1))


def whitener(covariance: Floats) -> Floats:
    """Return W such that rows with this covariance, times W, have the identity as theirs."""
    return np.linalg.inv(np.linalg.cholesky(covariance)).swapaxes(-1, -2)


def distances(errors: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Return the squared Mahalanobis lengths of some errors, and the log determinant.

    The shapes are (..., errors, size) and (..., size, size). Factoring the covariance with the
    errors as a border solves the triangular system on the way, for which NumPy has no routine.
    """
    *stack, count, size = errors.shape
    bordered = np.empty((*stack, size + count, size + count))
    bordered[..., :size, :size] = covariance
    bordered[..., size:, :size], bordered[..., :size, size:] = errors, errors.swapaxes(-1, -2)
    bordered[..., size:, size:] = 1e300 * np.eye(count)
    factor = np.linalg.cholesky(bordered)
    diagonal = np.diagonal(factor, axis1=-2, axis2=-1)[..., :size]
    return (factor[..., size:, :size] ** 2).sum(axis=-1), 2 * np.log(diagonal).sum(axis=-1)


def distance(errors: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The same, for one error with each covariance."""
    lengths, volumes = distances(errors[..., None, :], covariance)
    return lengths[..., 0], volumes


def relative_axes(covariance: Floats, background: Floats) -> tuple[Floats, Floats]:
    """Return rising ratios of `covariance` to `background`, and the filters that give them."""
    white = whitener(background)
    ratios, axes = np.linalg.eigh(white.T @ covariance @ white)
    return ratios, white @ axes


def noise_edge(dimensions: int, rows: float) -> float:
    """Return the largest variance that unit noise shows by chance (Marchenko and Pastur)."""
    return float((1 + np.sqrt(dimensions / rows)) ** 2)


def second_moment(rows: Floats) -> Floats:
    return rows.T @ rows / len(rows)


def root_mean_square(rows: Floats) -> Floats:
    """Return it for each column, over the values that are there; zero if there are none."""
    return np.sqrt(mean_of(rows**2))


def above_noise(covariance: Floats, edge: float = 1.0) -> Floats:
    """Return what a covariance holds beyond unit noise, along the axes that pass `edge`."""
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.where(variances > edge, variances - 1, 0) @ axes.T)


def stirring(rows: Floats) -> Floats:
    """Return `above_noise` of the rows' second moment, by way of the smaller of two matrices."""
    if len(rows) >= rows.shape[1]:
        return above_noise(second_moment(rows))
    variances, mixes = np.linalg.eigh(rows @ rows.T / len(rows))
    axes = rows.T @ mixes[:, variances > 1]
    return np.asarray(axes * ((1 - 1 / variances[variances > 1]) / len(rows)) @ axes.T)


def outlier_odds(squares: Floats, size: float) -> Floats:
    """Return the log odds that squared scores have a mean of `size` and not 1, in long tails."""
    size = max(size, 2)
    return np.asarray(2 * (np.log1p(squares / 3) - np.log1p(squares / size / 3)) - np.log(size) / 2)


def fill_gaps(rows: Floats) -> Floats:
    """Replace each NaN by the value before it, or the first after it, or else zero."""
    known = ~np.isnan(rows)
    if known.all():
        return rows
    latest = np.maximum.accumulate(known * np.arange(len(rows))[:, None], axis=0)
    latest = np.maximum(latest, known.argmax(axis=0))
    return np.nan_to_num(np.take_along_axis(rows, latest, axis=0))
