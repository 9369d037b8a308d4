"""One agent's next state, from its last two and its present inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.methods.arithmetic import product
from cofault.methods.network import Network, Scaler
from cofault.types import Floats

UNITS = (8, 16, 32)
RATES = (0.01, 0.003, 0.001)
_MOST_ROWS = 8000
_STEPS, _BATCH_ROWS = 1000, 200
_RIDGE = 1e-6


@dataclass(frozen=True)
class Trial:
    """A network that was tried, and its held-out RMSE in deviations of a linear predictor."""

    units: int
    rate: float
    rmse: float


@dataclass(frozen=True)
class Predictor:
    """Maps what is known before a row to the change of each state in it.

    A linear map takes what it can and the network learns the rest, so that a few hidden units
    serve an agent of many channels, and a state just outside the training range is no fault.
    """

    scaler: Scaler
    linear: Floats
    offset: Floats
    rest_scale: Floats
    network: Network
    trials: tuple[Trial, ...]

    @classmethod
    def learn(cls, taught: tuple[Floats, Floats], held_out: tuple[Floats, Floats]) -> Self:
        """Choose the size, and then the learning rate, by RMSE. Each pair is (known, changes)."""
        from sklearn.neural_network import MLPRegressor

        scaler, offset = Scaler.learn(taught[0]), taught[1].mean(axis=0)
        known, changes = scaler(taught[0]), taught[1] - offset
        ridge = (_RIDGE * len(known) + 1e-3) * np.eye(known.shape[1])
        inverse = np.linalg.solve(known.T @ known + ridge, known.T)
        linear = inverse @ changes
        rest = changes - known @ linear
        rest_scale = rest.std(axis=0)
        unit = np.where(rest_scale > 0, rest_scale, 1)
        unseen = scaler(held_out[0])
        unseen_rest = (held_out[1] - offset - unseen @ linear) / unit
        # Rare states set the limits, so rows are drawn by their leverage.
        leverage = (known * inverse.T).sum(axis=1)
        lots = np.random.default_rng(0).exponential(size=len(known))
        some = np.argsort(-leverage / lots)[:_MOST_ROWS]
        batch = min(_BATCH_ROWS, len(some))
        networks: dict[Trial, Network] = {}

        def attempt(units: int, rate: float) -> None:
            estimator = MLPRegressor(
                hidden_layer_sizes=(units,),
                activation="tanh",
                # Holds a network to the linear map where it has few rows to go by.
                alpha=5 * known.shape[1] * batch / len(some),
                batch_size=batch,
                learning_rate_init=rate,
                max_iter=_STEPS * batch // len(some),
            )
            network = Network.train(estimator, known[some], rest[some] / unit)
            rmse = np.sqrt(np.mean((unseen_rest - network(unseen)) ** 2))
            networks[Trial(units, rate, float(rmse))] = network

        def best() -> Trial:
            return min(networks, key=lambda trial: trial.rmse)

        for units in UNITS:
            attempt(units, RATES[0])
        for rate in RATES[1:]:
            attempt(best().units, rate)
        return cls(scaler, linear, offset, rest_scale, networks[best()], tuple(networks))

    def __call__(self, known: Floats) -> Floats:
        scaled = self.scaler(known)
        return self.offset + product(scaled, self.linear) + self.rest_scale * self.network(scaled)
