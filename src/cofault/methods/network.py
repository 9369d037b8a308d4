"""A neural network with one hidden layer: trained by scikit-learn, kept and run as plain arrays."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from cofault.methods.arithmetic import product
from cofault.types import Floats


@dataclass(frozen=True)
class Scaler:
    """Brings each column to mean 0 and deviation 1. A constant one is only centred."""

    centre: Floats
    scale: Floats

    @classmethod
    def learn(cls, values: Floats) -> Self:
        moves = np.ptp(values, axis=0) > 0
        centre = np.where(moves, values.mean(axis=0), values[0])
        return cls(centre, np.where(moves, values.std(axis=0), 1))

    def __call__(self, values: Floats) -> Floats:
        return (values - self.centre) / self.scale


@dataclass(frozen=True)
class Network:
    """Its outputs are linear. A classifier's are scores, which `softmax` turns into chances."""

    activation: Literal["tanh", "logistic"]
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def train(cls, estimator: Any, inputs: Floats, targets: Any) -> Self:
        """Fit an `MLPRegressor` or `MLPClassifier`, whose `max_iter` is a budget and no failure."""
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            single = targets.ndim == 2 and targets.shape[1] == 1
            estimator.set_params(random_state=0).fit(inputs, targets[:, 0] if single else targets)
        (hidden, output), (hidden_bias, output_bias) = estimator.coefs_, estimator.intercepts_
        if estimator.out_activation_ == "logistic":
            # Of two classes, scikit-learn scores only the second.
            output, output_bias = np.pad(output, ((0, 0), (1, 0))), np.pad(output_bias, (1, 0))
        return cls(estimator.activation, hidden, hidden_bias, output, output_bias)

    @property
    def units(self) -> int:
        return len(self.hidden_bias)

    def __call__(self, inputs: Floats) -> Floats:
        """Map (rows, inputs) to (rows, outputs)."""
        sums = product(inputs, self.hidden) + self.hidden_bias
        active = np.tanh(sums) if self.activation == "tanh" else sigmoid(sums)
        return product(active, self.output) + self.output_bias


def sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))


def softmax(scores: Floats) -> Floats:
    """Turn scores along the last axis into chances."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
