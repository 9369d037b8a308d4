"""Sums and products whose last bits do not depend on how a run's rows arrive."""

import numpy as np

from cofault.healthy.columns import by_tick
from cofault.healthy.tuning import TICK
from cofault.types import Floats


def product(values: Floats, weights: Floats) -> Floats:
    """Return `values @ weights`, with the same bits in a row however many rows follow it."""
    count = len(values)
    if count % TICK:
        values = np.vstack([values, np.zeros((-count % TICK, values.shape[1]))])
    ticks = by_tick(np.ascontiguousarray(values)) @ np.ascontiguousarray(weights)
    return ticks.reshape(len(values), weights.shape[1])[:count]


def added(total: Floats, terms: Floats) -> Floats:
    """Add the terms to a running total one after another, which `sum` does not."""
    return np.array(np.cumsum(np.concatenate([total[None], terms]), axis=0)[-1])
