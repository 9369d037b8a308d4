"""Sparse least squares: each target keeps only the few regressors that matter to it."""

import numpy as np

from cofault.healthy.columns import mean_of
from cofault.types import Floats

MOST_TERMS = 12
_NUMERICAL_ZERO = 1e-8


def sparse_regression(
    regressors: Floats, targets: Floats, least_gain: Floats | float
) -> tuple[Floats, Floats]:
    """Return the weights, (regressors, targets), and the intercepts.

    Each target is fitted on the rows where it is known. Rows that lack a regressor are dropped
    while most rows remain; otherwise the regressor's mean stands in.

    Parameters
    ----------
    least_gain : broadcasts to (targets, regressors)
        The share of a target's remaining variance that a further regressor must explain. A share
        above 1 forbids it.
    """
    least_gain = np.broadcast_to(least_gain, (targets.shape[1], regressors.shape[1]))
    lacking = np.isnan(regressors)
    whole = ~np.asarray(lacking[:, ~lacking.all(axis=0)].any(axis=1))
    rows = whole if 2 * whole.sum() > len(whole) else np.ones_like(whole)
    if lacking[rows].any():
        regressors = np.where(lacking, mean_of(regressors), regressors)

    known = ~np.isnan(targets) & rows[:, None]
    alike: dict[bytes, list[int]] = {}
    for target, pattern in enumerate(known.T):
        alike.setdefault(pattern.tobytes(), []).append(target)

    weights = np.zeros((regressors.shape[1], targets.shape[1]))
    intercepts = mean_of(targets)
    for members in alike.values():
        x, y = regressors[known[:, members[0]]], targets[known[:, members[0]]][:, members]
        if len(x) and x.shape[1]:
            x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
            x -= x_mean
            weights[:, members] = _select(x, y - y_mean, least_gain[members])
            intercepts[members] = y_mean - x_mean @ weights[:, members]
    return weights, intercepts


def _select(x: Floats, y: Floats, least_gain: Floats) -> Floats:
    """Select forwards for all targets at once, by a pivoted Cholesky factorisation for each."""
    gram, cross = x.T @ x, y.T @ x
    each = np.arange(y.shape[1])
    # The best of many useless regressors explains about 2 log(regressors) / rows by chance.
    least_gain = np.maximum(least_gain, 2 * np.log(2 * len(gram)) / len(x))

    unexplained = (y**2).sum(axis=0)
    exact, collinear = _NUMERICAL_ZERO * unexplained, _NUMERICAL_ZERO * (gram.diagonal() + 1)
    covariance, variance = cross.copy(), np.tile(gram.diagonal(), (len(each), 1))
    factors = np.zeros((len(each), 0, len(gram)))
    chosen = np.zeros(cross.shape, bool)
    for _ in range(MOST_TERMS):
        gains = covariance**2 / np.where(variance > collinear, variance, np.inf)
        gains[gains <= least_gain * np.maximum(unexplained, exact)[:, None]] = 0
        best = gains.argmax(axis=1)
        growing = gains[each, best] > exact
        if not growing.any():
            break
        chosen[each[growing], best[growing]] = True
        pivot = np.sqrt(np.where(growing, variance[each, best], np.inf))
        factor = gram[best] - np.einsum("tk,tkp->tp", factors[each, :, best], factors)
        factor /= pivot[:, None]
        explained = covariance[each, best] / pivot
        unexplained -= explained**2
        covariance -= explained[:, None] * factor
        variance -= factor**2
        factors = np.concatenate([factors, factor[:, None]], axis=1)

    weights = np.zeros(cross.shape)
    for target, terms in enumerate(chosen):
        weights[target, terms] = np.linalg.solve(gram[np.ix_(terms, terms)], cross[target, terms])
    return weights.T
