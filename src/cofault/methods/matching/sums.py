"""What a set of faults should look like: sums of their examples' shifts."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from cofault.types import Floats

DRAWS = 2048
# One fault can hide most of another, as when a regulator regains control.
DAMPED_SHARE = 0.25
MOST_DAMPING = 10
# The share of the faults' own covariance that smooths over the gaps between their examples.
SMOOTHING = 0.1
# Heavy tails keep a part of the window in which a fault has yet to start from deciding it all.
DEGREES_OF_FREEDOM = 4


class Sums:
    """A kernel density of summed shifts, for any set of faults.

    `shifts` holds an array (examples, blocks, channels) for each fault, in healthy deviations.
    The rows of `healthy` stand for the empty set.
    """

    def __init__(self, shifts: Sequence[Floats], healthy: Floats) -> None:
        self._healthy = healthy
        random = np.random.default_rng(0)
        # A sum takes the same block from each fault, so that ages and phases of a cycle agree.
        blocks = np.arange(DRAWS) % shifts[0].shape[1]
        self._draws, self._covariances = [], []
        for examples in shifts:
            damping = MOST_DAMPING ** random.random(DRAWS)
            damping[random.random(DRAWS) > DAMPED_SHARE] = 1
            drawn = examples[random.integers(len(examples), size=DRAWS), blocks]
            self._draws.append(drawn / damping[:, None])
            rows = np.concatenate(examples)
            self._covariances.append(np.atleast_2d(np.cov(rows, rowvar=False)))

    def misfit(self, faults: Collection[int], points: Floats) -> Floats:
        """Return the negative log density of each point under these faults, up to a constant."""
        channels = points.shape[1]
        centres = sum(self._draws[fault] for fault in sorted(faults)) if faults else self._healthy
        spread = sum(self._covariances[fault] for fault in sorted(faults))
        root = np.linalg.cholesky(np.eye(channels) + SMOOTHING * spread)
        whitener = np.linalg.inv(root).T
        centres, points = centres @ whitener, points @ whitener

        squares = cdist(points, centres, "sqeuclidean").clip(max=1e30).astype(np.float32)
        costs = (DEGREES_OF_FREEDOM + channels) / 2 * np.log(1 + squares / DEGREES_OF_FREEDOM)
        least = costs.min(axis=1)
        density = np.exp(least[:, None] - costs).mean(axis=1)
        return np.asarray(least - np.log(density) + np.log(root.diagonal()).sum())
