"""The reducers as scikit-learn feature selectors."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from cofault.errors import InputError
from cofault.roughsets.models import DELTA, ZETA, RoughSetModel, rough_set_model
from cofault.roughsets.reduction import find_reduct
from cofault.roughsets.regions import Regions, find_regions
from cofault.roughsets.table import Column, columns_of
from cofault.types import Bools


class _Reducer(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    robust: bool
    discrete: Sequence[int | str] | None
    random_state: int

    def _model(self) -> RoughSetModel:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Find the reduct of `X`, an array or a pandas or Polars frame, for the classes `y`."""
        model = self._model()
        columns, labels = self._validated(X, y, reset=True)
        self.discrete_ = self._discrete_columns(X)
        reduct = find_reduct(
            columns,
            labels,
            discrete=self.discrete_,
            model=model,
            robust=self.robust,
            seed=self.random_state,
        )
        if reduct.monotone:
            names = getattr(self, "feature_names_in_", range(len(columns)))
            left_out = ", ".join(str(names[a]) for a in reduct.monotone)
            warnings.warn(f"left out strictly monotone columns: {left_out}", stacklevel=2)
        self.reduct_ = np.array(reduct.attributes, dtype=np.intp)
        self.candidates_ = np.array(reduct.candidates, dtype=np.intp)
        self.risk_ = reduct.risk
        self.steps_ = reduct.steps
        return self

    def _validated(self, X: Any, y: Any, *, reset: bool) -> tuple[list[Column], Column]:
        if hasattr(X, "columns"):  # Column by column, a frame keeps its types and is not copied.
            validate_data(self, X, y, reset=reset, skip_check_array=True)
            columns, y = [np.asarray(X[name]) for name in X.columns], column_or_1d(y, warn=True)
        else:
            if isinstance(X, list) and any(isinstance(v, str) for row in X[:1] for v in row):
                X = np.array(X, dtype=object)  # NumPy would turn the numbers into text too.
            X, y = validate_data(self, X, y, reset=reset, dtype=None, ensure_all_finite=False)
            columns = columns_of(X)
        check_classification_targets(y)
        return columns, y

    def _discrete_columns(self, X: Any) -> list[int]:
        names = list(getattr(self, "feature_names_in_", ()))
        kinds = [str(dtype).lower() for dtype in getattr(X, "dtypes", ())]
        found = {a for a, kind in enumerate(kinds) if kind.startswith(("categor", "enum", "bool"))}
        given = () if self.discrete is None else self.discrete
        if np.asarray(given).dtype == bool:
            given = np.flatnonzero(given).tolist()
        for column in [given] if isinstance(given, str) else given:
            if isinstance(column, str) and column not in names:
                raise InputError(f"discrete names {column!r}, which is not a column")
            found.add(names.index(column) if isinstance(column, str) else int(column))
        return sorted(found)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.reduct_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class FuzzyNeighborhoodReducer(_Reducer):
    """Select the few columns, continuous or discrete, that decide the class at the least risk.

    The search is greedy, and leaves out columns that only repeat what the chosen ones say. With
    `robust`, it misses a pure interaction that stands beside a main effect.

    Parameters
    ----------
    delta
        How alike two rows must be to be neighbours, above 0 and at most 1.
    zeta
        The cost of deferring a decision, relative to a wrong one, between 0 and 1.
    robust
        Clip outliers, balance the classes, screen out noise, IDs and clocks, and sample long
        tables. False gives the published method, whose time grows with the square of the rows.
    discrete
        Numeric columns that hold codes: names, numbers or a mask. Text, Boolean and categorical
        columns are always discrete.
    random_state
        The seed of the shuffles and samples.

    Attributes
    ----------
    reduct_
        The selected column numbers, in the order chosen.
    risk_
        Their risk.
    steps_
        Each move of the search, as (action, attribute, risk).
    candidates_
        The columns that passed the screen.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> FuzzyNeighborhoodReducer().fit(X, y).get_support().tolist()
    [False, False, False, True]
    """

    def __init__(
        self,
        delta: float = DELTA,
        zeta: float = ZETA,
        robust: bool = True,
        *,
        discrete: Sequence[int | str] | None = None,
        random_state: int = 0,
    ) -> None:
        self.delta = delta
        self.zeta = zeta
        self.robust = robust
        self.discrete = discrete
        self.random_state = random_state

    def _model(self) -> RoughSetModel:
        return rough_set_model(delta=self.delta, zeta=self.zeta)

    def regions(self, X: Any, y: Any) -> Regions:
        """The thresholds and the region of each row of `X`, on the selected columns."""
        check_is_fitted(self)
        columns, labels = self._validated(X, y, reset=False)
        return find_regions(
            columns,
            labels,
            attributes=self.reduct_.tolist(),
            discrete=self.discrete_,
            delta=self.delta,
            zeta=self.zeta,
            robust=self.robust,
        )


class ComparisonReducer(_Reducer):
    """Any reducer of `METHODS`, with the options and results of `FuzzyNeighborhoodReducer`.

    `delta` and `zeta` default to the method's own.
    """

    def __init__(
        self,
        method: str = "fn3wd",
        *,
        delta: float | None = None,
        zeta: float | None = None,
        robust: bool = True,
        discrete: Sequence[int | str] | None = None,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.delta = delta
        self.zeta = zeta
        self.robust = robust
        self.discrete = discrete
        self.random_state = random_state

    def _model(self) -> RoughSetModel:
        return rough_set_model(self.method, delta=self.delta, zeta=self.zeta)
