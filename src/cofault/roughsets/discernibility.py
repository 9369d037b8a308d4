"""Reducts of a discrete table: the minimal sets of attributes that tell its classes apart.

Each pair of rows of different classes gives a clause, the attributes on which the two differ. A
reduct meets every clause, and no part of it does (Skowron and Rauszer's discernibility function).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cofault.errors import InputError
from cofault.types import Bools, Ints

MOST_EXACT = 15
GREEDY_STARTS = 10
_PAIRS_AT_ONCE = 2**20


@dataclass(frozen=True)
class DiscernibilityReducts:
    """The reducts of a table, each as ascending column positions, the shortest first.

    Attributes
    ----------
    complete
        Whether these are all of them.
    conflicts
        The pairs of rows that differ in class alone. No attribute can part them, so none need.
    """

    reducts: tuple[tuple[int, ...], ...]
    complete: bool
    conflicts: int


def discernibility_reducts(
    table: ArrayLike,
    labels: ArrayLike,
    *,
    most_exact: int = MOST_EXACT,
    starts: int = GREEDY_STARTS,
) -> DiscernibilityReducts:
    """Find every reduct of a narrow table, or a few short ones of a wide table.

    Values are compared for equality, so cut measurements into a few levels first: among raw
    floats, any one column tells all rows apart. A missing value (NaN) is a level of its own.

    Parameters
    ----------
    table : (rows, attributes)
    most_exact
        The most attributes, constant ones aside, for which all reducts are listed. That takes
        time in the square of the distinct rows, and doubles with each attribute.
    starts
        Past that, a greedy search starts from each of so many attributes, those in most clauses.
        Its time is linear in the cells, and ties go to the earlier column.

    Examples
    --------
    >>> discernibility_reducts([[0, 0, 0], [1, 1, 0], [0, 1, 1]], ["ok", "a", "b"]).reducts
    ((0, 1), (0, 2), (1, 2))
    """
    values, labels = np.asarray(table), np.asarray(labels)
    if values.ndim != 2 or labels.shape != values.shape[:1] or not values.size:
        raise InputError(
            f"a table has rows, columns and a label for each row, not shapes {values.shape}"
            f" and {labels.shape}"
        )
    if not 0 <= most_exact <= 24 or starts < 1:
        raise InputError("most_exact must lie between 0 and 24, and starts be at least 1")
    codes, classes = _coded(values), np.unique(labels, return_inverse=True)[1]
    varying = np.flatnonzero((codes != codes[0]).any(axis=0))
    codes = codes[:, varying]
    conflicts = _open_pairs(_groups(codes), classes)
    if complete := len(varying) <= most_exact:
        found = _minimal_covers(_clauses(codes, classes))
    else:
        left = _open_pairs_with_each(np.zeros_like(classes), classes, codes)
        firsts = np.argsort(left, kind="stable")[:starts]
        found = [_greedy(codes, classes, first, conflicts) for first in firsts.tolist()]
    reducts = {tuple(sorted(varying[reduct].tolist())) for reduct in found}
    return DiscernibilityReducts(
        tuple(sorted(reducts, key=lambda reduct: (len(reduct), reduct))), complete, conflicts
    )


def _coded(values: np.ndarray) -> Ints:
    """Number each column's values from zero."""
    if values.dtype.kind in "iub" and (lowest := int(values.min())) + 8 > int(values.max()):
        return np.asarray(values - values.dtype.type(lowest) if lowest else values, np.int8)
    columns = values.astype(str).T if values.dtype == object else values.T
    return np.column_stack([np.unique(column, return_inverse=True)[1] for column in columns])


def _clauses(codes: Ints, classes: Ints) -> Bools:
    """Mark each set of attributes, as the bits of its position, that is the clause of some pair."""
    rows = np.unique(np.column_stack([classes, codes]), axis=0)
    present = np.zeros(1 << codes.shape[1], bool)
    step = max(1, _PAIRS_AT_ONCE // len(rows))
    for start in range(0, len(rows), step):
        ours = rows[start : start + step]
        theirs = rows[rows[:, 0].searchsorted(ours[0, 0], "right") :]
        clause = np.zeros((len(ours), len(theirs)), np.int32)
        for bit in range(codes.shape[1]):
            clause |= (ours[:, bit + 1, None] != theirs[:, bit + 1]) * np.int32(1 << bit)
        present[clause[ours[:, :1] != theirs[:, 0]]] = True
    present[0] = False
    return present


def _minimal_covers(clauses: Bools) -> list[list[int]]:
    """A set meets every clause just if the other attributes do not hold a whole one."""
    bits = range(len(clauses).bit_length() - 1)
    holds_one = clauses.copy()
    for bit in bits:
        halves = holds_one.reshape(-1, 2, 1 << bit)
        halves[:, 1] |= halves[:, 0]
    covers = ~holds_one[::-1]
    minimal = covers.copy()
    for bit in bits:
        minimal.reshape(-1, 2, 1 << bit)[:, 1] &= ~covers.reshape(-1, 2, 1 << bit)[:, 0]
    return [[bit for bit in bits if at >> bit & 1] for at in np.flatnonzero(minimal).tolist()]


def _greedy(codes: Ints, classes: Ints, first: int, conflicts: int) -> list[int]:
    """Add the attribute in most open clauses until none is left, then drop needless ones."""
    chosen = [first]
    groups = _groups(codes[:, chosen])
    while _open_pairs(groups, classes) > conflicts:
        chosen.append(int(_open_pairs_with_each(groups, classes, codes).argmin()))
        groups = _refined(groups, codes[:, chosen[-1]])
    for attribute in chosen[::-1]:
        rest = [other for other in chosen if other != attribute]
        if _open_pairs(_groups(codes[:, rest]), classes) == conflicts:
            chosen = rest
    return chosen


def _groups(codes: Ints) -> Ints:
    """Number the sets of equal rows."""
    if not codes.shape[1]:
        return np.zeros(len(codes), int)
    rows = np.ascontiguousarray(codes)
    return np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)[1]


def _refined(groups: Ints, column: Ints) -> Ints:
    return np.unique(groups * (int(column.max()) + 1) + column, return_inverse=True)[1]


def _open_pairs(groups: Ints, classes: Ints) -> int:
    """Count the pairs of rows that share a group and differ in class."""
    sizes, alike = np.bincount(groups), np.bincount(_refined(groups, classes))
    return int(sizes @ sizes - alike @ alike) // 2


def _open_pairs_with_each(groups: Ints, classes: Ints, codes: Ints) -> Ints:
    """Return, for each attribute, the open pairs once it has split the groups further."""
    cells = _refined(groups, classes)
    mixed = np.flatnonzero(np.bincount(groups)[groups] > np.bincount(cells)[cells])
    doubled = np.zeros(codes.shape[1], np.int64)
    if len(order := mixed[np.argsort(cells[mixed], kind="stable")]):
        rows = codes[order]
        cell_starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
        group_starts = np.flatnonzero(np.diff(groups[order][cell_starts], prepend=-1))
        for level in range(int(rows.max()) + 1):
            alike = np.add.reduceat(rows == level, cell_starts, dtype=np.int64)
            sizes = np.add.reduceat(alike, group_starts)
            doubled += (sizes**2).sum(axis=0) - (alike**2).sum(axis=0)
    return doubled // 2
