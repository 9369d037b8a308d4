"""The network that turns the readings of two sensors into evidence that both work."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.methods.network import Network, softmax
from cofault.types import Floats

RELIABILITY = 0.95
"""The mass that a pair commits. The rest is ignorance, so that no conflict is ever total."""
WIDEST = 3.0
"""The widest gap that is told from wider ones, in limits."""

_KNOTS_PER_LIMIT = 128
_EXAMPLES = 2000


@dataclass(frozen=True)
class PairNetwork:
    """Two inputs, eight sigmoid units and a sigmoid output, shared by all pairs of a group.

    It is given the two readings about their midpoint, in units of the pair's limit. So it holds at
    any level of the process, and can be looked up by their gap.
    """

    network: Network

    @classmethod
    def learn(cls, healthy_gaps: Floats) -> Self:
        """Inject errors into signed healthy gaps. A sensor is faulty if its error passes 1."""
        from sklearn.neural_network import MLPClassifier

        rng = np.random.default_rng(0)
        errors = rng.uniform(-WIDEST, WIDEST, _EXAMPLES)
        gaps = rng.choice(healthy_gaps, _EXAMPLES) + errors
        estimator = MLPClassifier(
            hidden_layer_sizes=(8,), activation="logistic", solver="lbfgs", alpha=0.01, max_iter=200
        )
        return cls(Network.train(estimator, _readings(gaps), np.abs(errors) < 1))

    def agreement(self, gaps: Floats) -> Floats:
        """Return the chance that both sensors work, averaged over the two orders of the inputs."""
        one, other = (softmax(self.network(_readings(side * gaps)))[:, 1] for side in (1, -1))
        return (one + other) / 2

    def table(self) -> Floats:
        """Return the agreement at evenly spaced gaps, for `masses`."""
        gaps = np.arange(WIDEST * _KNOTS_PER_LIMIT + 1) / _KNOTS_PER_LIMIT
        return np.minimum.accumulate(self.agreement(gaps)).astype(np.float32)


def _readings(gaps: Floats) -> Floats:
    return np.column_stack([gaps, -gaps])


def masses(table: Floats, gaps: Floats) -> tuple[Floats, Floats]:
    """Return the masses of "both work" and of "one is faulty". A gap of NaN gives neither any."""
    knots = np.fmin(np.minimum(gaps, WIDEST) * _KNOTS_PER_LIMIT + 0.5, len(table)).astype(np.intp)
    both, either = (np.pad(RELIABILITY * share, (0, 1)) for share in (table, 1 - table))
    return both.take(knots), either.take(knots)
