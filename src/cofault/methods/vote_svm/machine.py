"""A one-against-one support vector machine with an RBF kernel, kept and run as plain arrays."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from cofault.healthy.tuning import TICK
from cofault.methods.arithmetic import product
from cofault.types import Floats, Ints

_ROWS_AT_ONCE = 16 * TICK


@dataclass(frozen=True)
class Machine:
    """Tells `classes` apart by some `channels`.

    Attributes
    ----------
    vectors : (vectors, channels)
        The support vectors, class by class. Those of class i start at `starts[i]`.
    coefficients : (vectors, classes)
        What each vector counts for its own class, in the duel with each other class.
    intercepts : (classes, classes)
        What is added for class i in its duel with class j.
    """

    channels: Ints
    classes: Ints
    gamma: float
    vectors: Floats
    starts: Ints
    coefficients: Floats
    intercepts: Floats

    @classmethod
    def learn(cls, scores: Floats, labels: Ints, channels: Ints, penalty: float) -> Self:
        """Fit on those `channels` of `scores` (rows, all channels), with balanced classes."""
        from sklearn.svm import SVC

        points, classes = scores[:, channels], np.unique(labels)
        count, gamma = len(classes), 1 / (len(channels) * float(points.var()) or 1)
        if count == 1:
            none = np.zeros((0, 1))
            return cls(
                channels, classes, gamma, points[:0], np.zeros(2, int), none, np.zeros((1, 1))
            )
        fitted = SVC(C=penalty, gamma=gamma, class_weight="balanced").fit(points, labels)
        # LIBSVM leaves out each vector's own class, and signs a duel for its earlier class.
        owners = np.repeat(np.arange(count), fitted.n_support_)
        coefficients = np.zeros((len(owners), count))
        coefficients[owners[:, None] != np.arange(count)] = np.abs(fitted.dual_coef_).T.ravel()
        intercepts = np.zeros((count, count))
        # With two classes, scikit-learn turns the sign round.
        intercepts[np.triu_indices(count, 1)] = fitted.intercept_ * (-1 if count == 2 else 1)
        starts = np.cumsum([0, *fitted.n_support_])
        return cls(
            channels, classes, gamma, fitted.support_vectors_, starts, coefficients, intercepts
        )

    def predict(self, scores: Floats) -> Ints:
        """Return the class that wins most duels. No row's answer depends on the other rows."""
        points = np.take(scores, self.channels, axis=1)
        wins = [np.zeros(0, int)] + [
            self._winners(points[at : at + _ROWS_AT_ONCE])
            for at in range(0, len(points), _ROWS_AT_ONCE)
        ]
        return np.asarray(self.classes[np.concatenate(wins)])

    def _winners(self, points: Floats) -> Ints:
        kernel = product(2 * self.gamma * points, self.vectors.T)
        kernel -= self.gamma * (points**2).sum(axis=1, keepdims=True)
        kernel -= self.gamma * (self.vectors**2).sum(axis=1)
        # Far below zero, exp is slow and as good as nothing.
        np.exp(np.clip(kernel, -100, 0, out=kernel), out=kernel)
        pulls = np.stack(
            [product(kernel[:, a:b], self.coefficients[a:b]) for a, b in pairwise(self.starts)], 1
        )
        first_wins = pulls - pulls.transpose(0, 2, 1) + self.intercepts > 0
        duels = ~np.tri(len(self.classes), dtype=bool)
        wins = (first_wins & duels).sum(axis=2) + (~first_wins & duels).sum(axis=1)
        return np.asarray(wins.argmax(axis=1))
