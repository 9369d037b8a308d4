"""The hybrid vote as a scikit-learn classifier."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from cofault.errors import InputError
from cofault.methods.vote_svm.committee import NORMAL, Committee, Vote, standard_scores
from cofault.methods.vote_svm.election import PENALTY, deal, elect, standardisation, thinned
from cofault.types import Bools, Floats, Ints


class VoteSvmClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify rows of very many columns from few examples, by SVMs on rough-set reducts.

    It suits classes that push a few columns three deviations or more from a normal class. A
    missing value (NaN) counts as a normal one.

    Parameters
    ----------
    normal
        The label of the normal class. By default, the most frequent one.
    C
        The penalty of each SVM.
    essential
        Whether the essential conditions cast their vote.
    max_class_rows
        A larger class is thinned to this many rows, since reducts grow with every odd row.

    Attributes
    ----------
    reducts_
        For each of `classes_`, the positions of the columns that its SVM uses.
    weights_
        For each class, the worth of its SVM's vote.
    stability_
        For each class, how much of its reduct is found again without a fifth of the rows, from 0
        to 1. Among thousands of columns, some part a few rows by luck.
    conflicts_
        The pairs of rows of different classes that no column's level tells apart.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 500))
    >>> X[50:, 7] += 9
    >>> VoteSvmClassifier().fit(X, ["ok"] * 50 + ["leak"] * 10).reducts_
    [array([7]), array([7])]
    """

    classes_: Any
    committee_: Committee
    _places: Ints

    def __init__(
        self,
        normal: Any = None,
        *,
        C: float = PENALTY,
        essential: bool = True,
        max_class_rows: int = 500,
    ) -> None:
        self.normal = normal
        self.C = C
        self.essential = essential
        self.max_class_rows = max_class_rows

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from `X` (rows, columns). The rows of one of `groups` are left out together."""
        if not isinstance(self.C, Real) or not self.C > 0:
            raise InputError(f"C must be a number above 0, not {self.C!r}")
        if not isinstance(self.max_class_rows, Integral) or self.max_class_rows < 1:
            raise InputError(f"max_class_rows must be at least 1, not {self.max_class_rows!r}")
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        check_consistent_length(y, groups)
        self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        names = self.classes_.tolist()
        if len(names) < 2:
            raise InputError("there is only one class; a normal one and a fault are needed")
        if self.normal is not None and self.normal not in names:
            raise InputError(f"the normal class {self.normal!r} is not among the labels")
        normal = counts.argmax() if self.normal is None else names.index(self.normal)
        self.normal_ = self.classes_[normal]
        # The committee has the normal class first.
        self._places = np.arange(len(names))
        self._places[[NORMAL, normal]] = normal, NORMAL
        labels = self._places[labels]

        kept = thinned(labels, self.max_class_rows)
        folds = deal(labels, np.zeros_like(labels) if groups is None else np.asarray(groups))
        mean, scale = standardisation(X[labels == NORMAL], X)
        election = elect(X[kept], labels[kept], folds[kept], mean, scale, self.C)
        self.committee_ = election.committee
        self.reducts_ = [np.sort(self.committee_.reduct(place)) for place in self._places]
        self.weights_ = self.committee_.weights[self._places]
        self.stability_ = election.stability[self._places]
        self.conflicts_ = election.conflicts
        return self

    def tally(self, X: Any) -> Floats:
        """Return (rows, classes): the weights of the SVMs that say so, and the condition's vote."""
        return self._vote(X).tally[:, self._places]

    def conditions(self, X: Any) -> Bools:
        """Return (rows, classes): whose essential conditions hold. Several faults' can at once."""
        return self._vote(X).essential[:, self._places]

    def decision_function(self, X: Any) -> Floats:
        """Return the tally; or for two classes, the second one's lead."""
        tally = self.tally(X)
        return np.asarray(tally[:, 1] - tally[:, 0]) if len(self.classes_) == 2 else tally

    def predict(self, X: Any) -> Any:
        winners = self.tally(X).argmax(axis=1)
        return self.classes_[winners]

    def _vote(self, X: Any) -> Vote:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        scores = standard_scores(X, self.committee_.mean, self.committee_.scale)
        return self.committee_.vote(scores, essential=self.essential)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
