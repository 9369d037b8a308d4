"""Arithmetic on focal sets.

No kernel's choice of path or order of addition depends on the number of cases. So in batches of two
or more, a case gets the same bits whatever its company.
"""

from typing import NamedTuple

import numpy as np

from cofault.errors import InputError
from cofault.evidence.frame import Sets
from cofault.types import Floats, Ints

MOST_DENSE = 20
"""The largest frame for which all subsets are ever tabulated."""
MOST_PAIRS = 2**23
"""The most pairs of focal sets that are ever intersected one by one."""
_BLOCK_CELLS = 2**15


class Focal(NamedTuple):
    """Distinct sets in rising order, none empty, and their (sets, cases) masses."""

    sets: Sets
    values: Floats


def merged(sets: Sets, values: Floats) -> Focal:
    """Add up the rows of equal sets."""
    distinct, target = np.unique(sets, return_inverse=True)
    return Focal(distinct, _scatter(target, values, len(distinct)))


def aligned(*focals: Focal) -> tuple[Sets, Floats]:
    """Return the sets that any of them has, and the (focals, sets, cases) masses on those."""
    sets = np.unique(np.concatenate([focal.sets for focal in focals]))
    values = np.zeros((len(focals), len(sets), focals[0].values.shape[1]))
    for own, focal in zip(values, focals, strict=True):
        own[np.searchsorted(sets, focal.sets)] = focal.values
    return sets, values


def intersect(first: Focal, second: Focal, size: int) -> Focal:
    """Give each product of masses to the intersection. What is missing from 1 is the conflict."""
    pairs = len(first.sets) * len(second.sets)
    if size <= MOST_DENSE and pairs > min(2 * size << size, MOST_PAIRS):
        return _by_commonality(first, second, size)
    _check_pairs(pairs)
    return _by_pairs(first, second)


def _by_pairs(first: Focal, second: Focal) -> Focal:
    meet = first.sets[:, None] & second.sets
    left, right = np.nonzero(meet)
    sets, target = np.unique(meet[left, right], return_inverse=True)
    values = np.empty((len(sets), first.values.shape[1]))
    for cases in _blocks(values.shape[1], len(target)):
        products = first.values[left, cases] * second.values[right, cases]
        values[:, cases] = _scatter(target, products, len(sets))
    return Focal(sets, values)


def _by_commonality(first: Focal, second: Focal, size: int) -> Focal:
    """Commonalities multiply, and the fast Möbius transform finds them in size · 2^size steps.

    The way back subtracts, which leaves rounding error on sets that should have no mass. So the
    same is done to a count of the focal sets, which is exact, and tells which those are.
    """
    values = np.empty(((1 << size) - 1, first.values.shape[1]))
    for cases in _blocks(values.shape[1], 1 << size):
        tables = np.zeros((2, 1 << size, 2, values[:, cases].shape[1]))
        for table, focal in zip(tables, (first, second), strict=True):
            table[focal.sets, 0] = focal.values[:, cases]
            table[focal.sets, 1] = focal.values[:, cases] > 0
            _over_supersets(table, np.add)
        product = tables[0] * tables[1]
        _over_supersets(product, np.subtract)
        values[:, cases] = np.maximum(product[1:, 0], 0) * (product[1:, 1] > 0)
    return Focal(np.arange(1, 1 << size, dtype=np.uint64), values)


def _over_supersets(table: Floats, operation: np.ufunc) -> None:
    for bit in range(len(table).bit_length() - 1):
        halves = table.reshape(len(table) >> bit + 1, 2, -1)
        operation(halves[:, 0], halves[:, 1], out=halves[:, 0])


def jaccard_norm(sets: Sets, differences: Floats) -> Floats:
    """Return √(½ ΔᵀJΔ) for (sets, cases) differences, where J is the sets' Jaccard similarity."""
    _check_pairs(len(sets) ** 2 // 8)
    total = np.zeros(differences.shape[1])
    for at, own in enumerate(sets):
        later = at + np.flatnonzero(sets[at:] & own)
        similar = np.bitwise_count(sets[later] & own) / np.bitwise_count(sets[later] | own)
        similar[0] = 0.5
        total += differences[at] * (similar[:, None] * differences[later]).sum(axis=0)
    return np.asarray(np.sqrt(np.clip(total, 0, 1)))


def _scatter(target: Ints, values: Floats, count: int) -> Floats:
    """Add each row of `values` to row `target` of `count` rows."""
    cases = values.shape[1]
    cells = target[:, None] * cases + np.arange(cases)
    sums = np.bincount(cells.ravel(), values.ravel(), count * cases)
    return np.asarray(sums, float).reshape(count, cases)


def _blocks(cases: int, cells_each: int) -> list[slice]:
    """Cut a batch into pieces that fit the processor's cache."""
    size = max(1, _BLOCK_CELLS // max(cells_each, 1))
    return [slice(start, start + size) for start in range(0, cases, size)]


def _check_pairs(pairs: int) -> None:
    if pairs > MOST_PAIRS:
        raise InputError("these masses have too many focal sets to compare; coarsen the frame")
