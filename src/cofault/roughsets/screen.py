"""Shuffle tests that keep noise and IDs out of the search.

Risk falls when neighbourhoods shrink, so by itself it favours any attribute that splits the rows
finely. An attribute passes the screen only if its neighbourhoods are purer than they are with the
classes shuffled.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.special import gammaincc

from cofault.roughsets.compiling import in_threads
from cofault.roughsets.granules import SLACK, Granules
from cofault.roughsets.kernels import LANES, line_impurities
from cofault.roughsets.models import fuzzy_neighbourhood
from cofault.roughsets.table import MAX_CLASSES, DecisionTable
from cofault.types import Floats, Ints

SHUFFLES = 8 * LANES - 1  # The true classes take the first lane.
LEVEL = 0.01  # The accepted chance that anything passes in a table of noise.
MAX_PAIRED_COLUMNS = 50
PAIR_ROWS = 2000


def screen(
    table: DecisionTable, candidates: Sequence[int], *, delta: float, block_rows: int = 1, seed: int
) -> dict[int, float]:
    """The candidates that tell the classes apart by themselves, each with its gain in purity."""
    labellings = np.vstack(
        [table.classes, _shuffles(table.classes, block_rows, seed)],
        dtype=np.uint8,
        casting="unsafe",
    )
    batches = [batch.T.copy() for batch in labellings.reshape(-1, LANES, table.rows)]
    orders, ranks = table.orders, np.arange(table.rows)

    def impurities(attribute: int) -> Iterator[Floats]:
        order = orders[attribute]
        values = table.values[attribute, order]
        radius = 0.0 if table.discrete[attribute] else 1 - delta + SLACK
        for batch in batches:
            # Single rows are shuffled by rank, so that the order of the rows plays no part.
            ordered = batch.take(order if block_rows > 1 else ranks, axis=0)
            if batch is batches[0]:
                ordered[:, 0] = table.classes[order]
            yield line_impurities(values, ordered, table.class_weights, radius)

    level = LEVEL / max(len(candidates), 1)
    gains = in_threads(lambda a: _proven_gain(impurities(a), level), candidates, rows=table.rows)
    return {attribute: gain for attribute, gain in zip(candidates, gains, strict=True) if gain}


def purest_pair(
    table: DecisionTable, candidates: Sequence[int], *, delta: float, seed: int
) -> tuple[int, ...]:
    """The purest two candidates that tell the classes apart together, as in XOR, if any do."""
    if len(candidates) > MAX_PAIRED_COLUMNS:
        return ()
    table = table.sample(PAIR_ROWS, seed)
    shuffles = _shuffles(table.classes, 1, seed).astype(np.int64)
    pairs = list(combinations(candidates, 2))

    def impurities(pair: tuple[int, int]) -> Iterator[Floats]:
        for classes in (table.classes, *shuffles):
            granules = Granules.of(table, pair, classes)
            purity = granules.own(granules.memberships(fuzzy_neighbourhood(2, delta)))
            yield np.average(1 - purity, weights=granules.weights, keepdims=True)

    gains = in_threads(
        lambda p: _proven_gain(impurities(p), LEVEL / len(pairs)), pairs, rows=table.rows
    )
    passing = [pair for pair, gain in zip(pairs, gains, strict=True) if gain]
    return min(passing, key=lambda pair: next(impurities(pair)).item(), default=())


def _shuffles(classes: Ints, block_rows: int, seed: int) -> Ints:
    """The classes in random orders that keep blocks of `block_rows` rows together."""
    random = np.random.default_rng(seed)
    rows, padding = len(classes), MAX_CLASSES  # No class has that number.
    blocks = np.full((math.ceil(rows / block_rows), block_rows), padding, dtype=np.uint8)
    blocks.flat[:rows] = classes if block_rows > 1 else np.sort(classes)
    shuffled = np.stack([blocks.take(random.permutation(len(blocks)), 0) for _ in range(SHUFFLES)])
    return np.reshape(shuffled[shuffled != padding], (SHUFFLES, rows))


def _proven_gain(batches: Iterable[Floats], level: float) -> float:
    """How far the first impurity lies below the mean of the rest, or 0 if that may be chance.

    It must beat them all, and by a margin that chance reaches no more often than `level`.
    Chance purity is skewed like χ², so its tail is taken from a gamma distribution with the same
    three moments (Pearson's type III). A normal tail lets twenty times too much through.
    """
    impurities = np.empty(0)
    for batch in batches:
        impurities = np.append(impurities, batch)
        if (impurities[1:] <= impurities[0] + SLACK).any():  # Most noise is out after one batch.
            return 0.0
    gains = impurities[1:].mean() - impurities
    spread = max(gains[1:].std(), SLACK)
    skew = max(np.mean((gains[1:] / spread) ** 3), 0.1)
    shape = 4 / skew**2
    chance = gammaincc(shape, shape + 2 * gains[0] / (spread * skew))
    return float(gains[0]) if chance <= level else 0.0
