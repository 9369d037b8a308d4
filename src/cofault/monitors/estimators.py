"""The monitors as scikit-learn estimators."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OutlierMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from cofault.errors import InputError
from cofault.monitors.limits import check_alpha, kernel_limit, spe_limit, t2_limit
from cofault.monitors.subspace import (
    FLOOR,
    Subspace,
    components_for,
    independent,
    principal,
    spread_of,
)
from cofault.types import Floats, Ints

_BLOCK_ROWS = 512


class _Monitor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, OutlierMixin, BaseEstimator):  # type: ignore[misc]
    offset_ = -1.0

    def __init__(self, n_components: int | float = 0.9, *, alpha: float = 0.01) -> None:
        self.n_components = n_components
        self.alpha = alpha

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from healthy (rows, channels), in any units."""
        check_alpha(self.alpha)
        values = validate_data(self, X, dtype=float, ensure_min_samples=3)
        self.mean_ = values.mean(axis=0)
        covariance = sum(rows.T @ rows for rows in self._centred(values)) / (len(values) - 1)
        self.scale_ = spread_of(self.mean_, np.sqrt(np.diag(covariance)))
        whole = principal(covariance / np.outer(self.scale_, self.scale_))
        if not len(whole.mixing):
            raise InputError("every channel is constant, which leaves no components to find")
        count = self._count(whole)
        self._subspace = self._components(whole, values).first(count)
        self.components_, self.mixing_ = self._subspace.unmixing.T, self._subspace.mixing.T
        self.n_components_ = self._n_features_out = len(self.components_)
        self.limits_ = np.maximum(self._limits(self._statistics(values)), FLOOR)
        return self

    def transform(self, X: Any) -> Floats:
        """Return the (rows, components) scores, each of unit variance in health."""
        return np.vstack([rows @ self.components_.T for rows in self._standard(self._checked(X))])

    def statistics(self, X: Any) -> Floats:
        """Return (rows, 2): T² or I², and SPE. Compare them with `limits_`."""
        return self._statistics(self._checked(X))

    def contributions(self, X: Any) -> Floats:
        """Return (rows, 2, channels): never negative, and summing to `statistics`."""
        blocks, roots = self._standard(self._checked(X)), self._subspace.roots()
        return np.vstack([(rows @ roots).swapaxes(0, 1) ** 2 for rows in blocks])

    def score_samples(self, X: Any) -> Floats:
        """Return minus the larger ratio of a statistic to its limit: the lower, the less normal."""
        return np.asarray(-np.maximum(*(self.statistics(X) / self.limits_).T))

    def decision_function(self, X: Any) -> Floats:
        """Return a score that is negative where either limit is passed."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """Return -1 where either limit is passed, as in up to 2 · alpha of healthy rows; else 1."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def _components(self, whole: Subspace, values: Floats) -> Subspace:
        return whole

    def _limits(self, healthy: Floats) -> list[float]:
        raise NotImplementedError

    def _count(self, whole: Subspace) -> int:
        asked: Any = self.n_components
        if isinstance(asked, Integral) and 1 <= int(asked) <= len(whole.mixing):
            return int(asked)
        if isinstance(asked, float) and 0 < asked < 1:
            return components_for(whole, asked)
        raise InputError(
            "n_components is a share of the variance between 0 and 1, or a count from 1 to"
            f" {len(whole.mixing)}, the rank of this data; not {asked!r}"
        )

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self, "limits_")
        return np.asarray(validate_data(self, X, dtype=float, reset=False))

    def _centred(self, values: Floats) -> Iterator[Floats]:
        """Yield blocks that fit the processor's cache, so that the table is never copied."""
        for start in range(0, len(values), _BLOCK_ROWS):
            yield values[start : start + _BLOCK_ROWS] - self.mean_

    def _standard(self, values: Floats) -> Iterator[Floats]:
        return (np.multiply(rows, 1 / self.scale_, out=rows) for rows in self._centred(values))

    def _statistics(self, values: Floats) -> Floats:
        return np.vstack([self._subspace.statistics(rows) for rows in self._standard(values)])


class PCAMonitor(_Monitor):
    """Watches rows by Hotelling's T² within the principal components, and by SPE outside them.

    The limits assume independent Gaussian rows. On a short or slowly wandering record they are too
    tight, so check them on other healthy data.

    Parameters
    ----------
    n_components
        A count, or the share of the standardised variance to cover.
    alpha
        The chance that a healthy row passes a limit, for each of the two.

    Attributes
    ----------
    limits_ : (2,)
        Of T², from the F distribution, and of SPE, from a scaled χ².
    mean_, scale_ : (channels,)
    components_ : (n_components_, channels)
        Standardised rows to scores. `mixing_` leads back.
    """

    def _limits(self, healthy: Floats) -> list[float]:
        errors = healthy[:, 1]
        return [
            t2_limit(len(healthy), self.n_components_, self.alpha),
            spe_limit(errors.mean(), errors.var(ddof=1), self.alpha),
        ]


class ICAMonitor(_Monitor):
    """Watches rows by I² within the most influential independent components, and by SPE outside.

    Parameters and attributes are those of `PCAMonitor`, but both limits come from kernel densities.
    At most 128 components are separated, on at most 5,000 rows.
    """

    def _components(self, whole: Subspace, values: Floats) -> Subspace:
        return independent(whole, (values - self.mean_) / self.scale_)

    def _limits(self, healthy: Floats) -> list[float]:
        return [kernel_limit(statistic, self.alpha) for statistic in healthy.T]
