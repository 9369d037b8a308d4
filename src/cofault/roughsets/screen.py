"""Shuffle tests that keep noise and IDs out of the search.

Risk always falls when neighbourhoods shrink, so by itself it favours any attribute that splits
the rows finely. An attribute passes the screen only if its neighbourhoods are purer than they are
with the classes shuffled.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from cofault.roughsets.compiling import in_threads
from cofault.roughsets.granules import SLACK, Granules
from cofault.roughsets.kernels import line_impurities
from cofault.roughsets.models import fuzzy_neighbourhood
from cofault.roughsets.table import DecisionTable
from cofault.types import Floats, Ints

SHUFFLES = 31  # With the true classes, that fills whole vector registers.
LEVEL = 0.01
MAX_PAIRED_COLUMNS = 50
PAIR_ROWS = 2000


def screen(
    table: DecisionTable, candidates: Sequence[int], *, delta: float, block_rows: int = 1, seed: int
) -> list[int]:
    """The candidates that tell the classes apart by themselves."""
    labellings = np.column_stack([table.classes, *_shuffles(table.classes, block_rows, seed)])
    orders, rows = table.orders, table.rows

    def passes(attribute: int) -> bool:
        order = orders[attribute]
        if block_rows > 1:
            ordered = labellings[order]
        else:  # Shuffles are dealt by rank, so that the order of the rows plays no part.
            ordered = labellings.copy()
            ordered[:, 0] = table.classes[order]
        radius = 0.0 if table.discrete[attribute] else 1 - delta + SLACK
        sums = line_impurities(table.values[attribute, order], ordered, table.class_weights, radius)
        impurities = sums / table.class_weights[table.classes].sum()
        return _stands_out(impurities[0], impurities[1:], tests=len(candidates))

    verdicts = in_threads(passes, candidates, rows=rows // 4)
    return [attribute for attribute, passed in zip(candidates, verdicts, strict=True) if passed]


def purest_pair(
    table: DecisionTable, candidates: Sequence[int], *, delta: float, seed: int
) -> tuple[int, ...]:
    """The purest two candidates that tell the classes apart together, as in XOR, if any do."""
    if len(candidates) > MAX_PAIRED_COLUMNS:
        return ()
    table = table.sample(PAIR_ROWS, seed)
    shuffled = [replace(table, classes=classes) for classes in _shuffles(table.classes, 1, seed)]
    pairs = list(combinations(candidates, 2))

    def impurity(labelled: DecisionTable, pair: tuple[int, int]) -> float:
        granules = Granules.of(labelled, pair)
        purity = granules.own(granules.memberships(fuzzy_neighbourhood(2, delta)))
        return float(np.average(1 - purity, weights=granules.weights))

    def impurity_if_passing(pair: tuple[int, int]) -> float:
        observed, by_chance = impurity(table, pair), []
        for labelled in shuffled:
            by_chance.append(impurity(labelled, pair))
            if by_chance[-1] <= observed + SLACK:  # Most pairs are out after a shuffle or two.
                return np.inf
        return observed if _stands_out(observed, np.array(by_chance), tests=len(pairs)) else np.inf

    impurities = in_threads(impurity_if_passing, pairs, rows=table.rows)
    return pairs[int(np.argmin(impurities))] if np.isfinite(impurities).any() else ()


def _shuffles(classes: Ints, block_rows: int, seed: int) -> list[Ints]:
    """The classes in random orders that keep blocks of `block_rows` rows together."""
    random = np.random.default_rng(seed)
    if block_rows == 1:
        ordered = np.sort(classes)
        return [random.permutation(ordered) for _ in range(SHUFFLES)]
    blocks = np.arange(len(classes)) // block_rows
    return [
        classes[np.argsort(random.permutation(blocks[-1] + 1)[blocks], kind="stable")]
        for _ in range(SHUFFLES)
    ]


def _stands_out(observed: float, by_chance: Floats, *, tests: int) -> bool:
    """Whether an impurity beats every shuffle, and by more than one of so many `tests` would."""
    margin = stdtrit(SHUFFLES - 1, 1 - LEVEL / tests) * by_chance.std(ddof=1)
    return bool(observed < by_chance.min() - SLACK and observed <= by_chance.mean() - margin)
