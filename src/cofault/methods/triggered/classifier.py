"""Each agent's softmax network, which names its own and its neighbours' faults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import mean_of, zero_filled
from cofault.methods.network import Network, Scaler, softmax
from cofault.types import Floats, Ints

NORMAL = -1
"""The class of a false trigger. Any other is the position of a fault."""

_UNITS = 32
_LEEWAY = 2.5
_HEARSAY = 0.05
"""How often a neighbour is taken to be wrong, so that it cannot overrule an agent that is sure."""


@dataclass(frozen=True)
class Classifier:
    """Reads the summaries of one agent's recordings.

    Attributes
    ----------
    examples, labels
        The standardised training summaries, and their classes.
    reach : (classes,)
        How far from its nearest example a recording may lie and still be given the name, as the
        root mean square of its features in deviations of the class.
    """

    scaler: Scaler
    network: Network
    examples: Floats
    labels: Ints
    reach: Floats

    @classmethod
    def learn(cls, summaries: Floats, labels: Ints) -> Self:
        """Learn from (examples, parts, features) summaries, of at least two classes."""
        from scipy.spatial.distance import cdist
        from sklearn.neural_network import MLPClassifier

        flat = summaries.reshape(len(labels), -1)
        flat = np.where(np.isnan(flat), mean_of(flat), flat)
        # Features are logarithms, so one that hardly varies is not worth magnifying.
        scaler = Scaler(flat.mean(axis=0), np.maximum(flat.std(axis=0), 0.2))
        examples = scaler(flat)
        # Copies without the last part stand for runs that end early.
        cut_short = examples * (np.arange(flat.shape[1]) < flat.shape[1] - summaries.shape[2])
        estimator = MLPClassifier(
            hidden_layer_sizes=(_UNITS,), activation="tanh", solver="lbfgs", alpha=0.3, max_iter=100
        )
        network = Network.train(estimator, np.vstack([examples, cut_short]), np.tile(labels, 2))

        reach = []
        for label in np.unique(labels):
            own = examples[labels == label]
            own = own / (_spread_of(own) * np.sqrt(own.shape[1]))
            loneliest = np.sort(cdist(own, own), axis=1)[:, 1].max() if len(own) > 1 else 1
            reach.append(max(_LEEWAY * loneliest, 1))
        return cls(scaler, network, examples, labels, np.array(reach, float))

    @property
    def classes(self) -> Ints:
        return np.unique(self.labels)

    def chances(self, summary: Floats) -> Floats:
        return softmax(self.network(zero_filled(self.scaler(summary.reshape(1, -1))))[0])

    def resembles(self, summary: Floats, label: int) -> bool:
        """Softmax names whatever it is shown, so a name also needs an example close by."""
        own = self.examples[self.labels == label]
        gaps = (own - self.scaler(summary.ravel())) / _spread_of(own)
        return bool(np.sqrt(mean_of(gaps.T**2).min()) <= self.reach[self.classes == label][0])


def _spread_of(examples: Floats) -> Floats:
    """Return each feature's deviation within a class, widened where examples are few."""
    return np.asarray(np.sqrt(examples.var(axis=0) + 0.01 + 1 / len(examples)))


def decide(
    classifiers: Sequence[Classifier], summaries: Sequence[Floats], fired: int, *, faint: bool
) -> tuple[int | None, Floats]:
    """Return the class of a recording, or None if it is like none, and the chance of each.

    The chances of the agent that `fired` are multiplied by those of the others that recorded. Only
    a `faint` trigger can be a false one.
    """
    own = classifiers[fired]
    chances = (own.chances(summaries[fired]) + 1e-12) * (faint | (own.classes != NORMAL))
    for at, (classifier, summary) in enumerate(zip(classifiers, summaries, strict=True)):
        if at != fired and not np.isnan(summary[:-1]).any():
            chances *= _HEARSAY + classifier.chances(summary)
        chances /= chances.sum()
    label = int(own.classes[chances.argmax()])
    sure = chances.max() > (0.9 if label == NORMAL else 0.3)
    return label if sure and own.resembles(summaries[fired], label) else None, chances
