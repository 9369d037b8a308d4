"""Two ways to cut continuous attributes into intervals, for the models that need equality."""

from dataclasses import replace

import numpy as np

from cofault.roughsets.table import DecisionTable
from cofault.types import Floats, Ints


def equal_frequency(table: DecisionTable) -> DecisionTable:
    """As many intervals as classes, equally full, except that equal values stay together."""
    bins = len(table.class_weights)
    values = table.values.copy()
    for attribute in np.flatnonzero(~table.discrete):
        last_rows = np.arange(1, bins) * table.rows // bins - 1
        values[attribute] = np.searchsorted(
            np.sort(values[attribute])[last_rows], values[attribute]
        )
    return replace(table, values=values, discrete=np.ones_like(table.discrete))


def merged_intervals(table: DecisionTable) -> DecisionTable:
    """SMDNS: start from every cut, and drop each one that the positive region does not need.

    Attributes are taken in turn, and their cuts from left to right.
    """
    values = table.values.copy()
    # later[a] groups the rows by the attributes from a on, which are still uncut at a's turn.
    later: list[Ints] = [np.zeros(table.rows, dtype=np.int64)]
    for column in values[::-1]:
        later.insert(0, _refined(later[0], column))
    earlier = later[-1]
    for attribute, column in enumerate(values):
        if not table.discrete[attribute]:
            column[:] = _intervals(column, _refined(earlier, later[attribute + 1]), table.classes)
        earlier = _refined(earlier, column)
    return replace(table, values=values, discrete=np.ones_like(table.discrete))


def _refined(groups: Ints, column: Floats | Ints) -> Ints:
    codes = np.unique(column, return_inverse=True)[1]
    return np.unique(groups * len(groups) + codes, return_inverse=True)[1]


def _intervals(column: Floats, groups: Ints, classes: Ints) -> Ints:
    """Number the intervals of `column`, for rows that the other attributes put in `groups`."""
    mixed = -1
    ranks = np.unique(column, return_inverse=True)[1]
    # For each distinct value: the class of each group that has it, or `mixed`.
    decisions: list[dict[int, int]] = [{} for _ in range(ranks.max() + 1)]
    for rank, group, label in zip(ranks.tolist(), groups.tolist(), classes.tolist(), strict=True):
        decisions[rank][group] = label if decisions[rank].get(group, label) == label else mixed

    cuts = []
    interval: dict[int, int] = {}
    for decision in decisions:
        # A pure group leaves the positive region when it meets anything but its own class.
        cuts.append(any(interval.get(group, label) != label for group, label in decision.items()))
        if cuts[-1]:
            interval = {}
        interval.update(decision)
    return np.cumsum(cuts)[ranks]
