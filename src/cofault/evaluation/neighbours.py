"""The nearest examples of many points, at little more than the cost of one matrix product."""

import numpy as np

from cofault.types import Floats, Ints

_POINTS_AT_ONCE = 128
_BUNDLE = 24
_SPARE = 4


def nearest(examples: Floats, count: int, points: Floats | None = None) -> Ints:
    """Return the positions of each point's `count` nearest examples, in no order.

    Without `points`, give each example's nearest others. Single precision draws up a list with a
    few to spare, and double precision has the last word. The features must be centred.
    """
    asked = examples if points is None else points
    listed = min(count + _SPARE, len(examples) - (points is None))
    bundles = max(-(-len(examples) // _BUNDLE), listed)
    # One product gives |e|²/2 − p·e, which ranks examples e as their distance from p does.
    weights = np.zeros((examples.shape[1] + 1, bundles * _BUNDLE), np.float32)
    weights[-1] = 1e30
    weights[:, : len(examples)] = np.vstack([-examples.T, (examples**2).sum(axis=1) / 2])
    extended = np.column_stack([asked, np.ones(len(asked))]).astype(np.float32)

    room = np.empty((_POINTS_AT_ONCE, weights.shape[1]), np.float32)
    found = [np.empty((0, count), int)]
    for start in range(0, len(asked), _POINTS_AT_ONCE):
        block = extended[start : start + _POINTS_AT_ONCE]
        ranks = np.matmul(block, weights, out=room[: len(block)])
        rows = np.arange(len(ranks))[:, None]
        if points is None:
            ranks[rows, start + rows] = np.inf
        # The nearest examples lie in the bundles with the lowest minima, so few need sorting.
        best = _lowest(ranks.reshape(len(rows), _BUNDLE, bundles).min(axis=1), listed)
        members = (best[:, :, None] + bundles * np.arange(_BUNDLE)).reshape(len(rows), -1)
        close = members[rows, _lowest(ranks[rows, members], listed)]
        gaps = examples[close]
        gaps -= asked[start + rows]
        found.append(close[rows, _lowest(np.einsum("ijk,ijk->ij", gaps, gaps), count)])
    return np.concatenate(found)


def _lowest(values: Floats, count: int) -> Ints:
    return values.argpartition(count - 1, axis=1)[:, :count]
