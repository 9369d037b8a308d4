"""Each row's neighbourhood on a subset of attributes, summed up as P, S and Sc."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cofault.roughsets.kernels import neighbour_sums, sorted_by
from cofault.roughsets.table import DecisionTable
from cofault.types import Bools, Floats, Ints

SLACK = 1e-9
"""What comparisons forgive, so that rounding decides no tie and no pair on the radius."""


class Reach(NamedTuple):
    """Rows within `radius` are related, to the degree 1 − `slope`·d or exp(−`decay`·d²)."""

    radius: float
    slope: float = 0.0
    decay: float = 0.0


@dataclass(frozen=True)
class Granules:
    """The rows as the kernel wants them: sorted, with equal neighbours merged into one point."""

    points: Floats  # (continuous attributes, points)
    cells: Ints  # Points share a cell if they agree on every discrete attribute.
    classes: Ints
    weights: Floats
    order: Ints  # The rows, sorted,
    point_of: Ints  # and the point that each of those became.
    class_count: int
    rival_weight: float

    @classmethod
    def of(
        cls, table: DecisionTable, subset: Sequence[int], classes: Ints | None = None
    ) -> "Granules":
        """Arrange `table` on `subset`, with other `classes` than its own if they are given."""
        classes = table.classes if classes is None else classes
        continuous = [a for a in subset if not table.discrete[a]]
        discrete = [a for a in subset if table.discrete[a]]
        order = table.orders[continuous[0]] if continuous else np.arange(table.rows)
        for codes in (classes.astype(np.float64), *table.values[discrete]):
            order = sorted_by(order, codes)

        classes = classes[order]
        points = (table.values[continuous] if continuous else np.zeros((1, table.rows))).take(
            order, axis=1
        )
        new_cell = _changes(table.values[discrete].take(order, axis=1))
        new_point = new_cell | _changes(classes[None]) | _changes(points)
        firsts, point_of = np.flatnonzero(new_point), np.cumsum(new_point) - 1
        return cls(
            points=points.take(firsts, axis=1),
            cells=np.cumsum(new_cell[firsts]),
            classes=classes[firsts],
            weights=np.bincount(point_of) * table.class_weights[classes[firsts]],
            order=order,
            point_of=point_of,
            class_count=len(table.class_weights),
            rival_weight=table.rival_weight,
        )

    def memberships(self, reach: Reach) -> Floats:
        """p: the share of each class in each neighbourhood, as (classes, points)."""
        masses = self._sums(np.tile(self.weights, (self.class_count, 1)), reach)
        shares: Floats = masses / (masses + self.rival_weight * (masses.sum(axis=0) - masses))
        return shares

    def significances(self, radius: float, memberships: Floats | None) -> tuple[Floats, Floats]:
        """S and Sc: how much of a point's own class, and of the others, lies within `radius`.

        Both are relative to the size of its class. Neighbours count by their `memberships`, or
        in full without them.
        """
        is_member = np.arange(self.class_count)[:, None] == self.classes
        if memberships is None:
            offers = np.tile(self.weights, (self.class_count, 1))
        else:
            offers = self.weights * np.where(is_member, memberships, 1 - memberships)
        sizes = np.bincount(self.classes, self.own(offers))[self.classes]
        sums = self._sums(offers, Reach(radius))
        inside = self.own(sums)
        return inside / sizes, self.rival_weight * (sums.sum(axis=0) - inside) / sizes

    def own(self, by_class: Floats) -> Floats:
        """Each point's entry for its own class."""
        return by_class[self.classes, np.arange(len(self.classes))]

    def by_row(self, by_point: Floats) -> Floats:
        """One value for each point, as one for each row of the table."""
        values = np.empty(len(self.order))
        values[self.order] = by_point[self.point_of]
        return values

    def _sums(self, offers: Floats, reach: Reach) -> Floats:
        radius, slope, decay = map(float, reach)
        return neighbour_sums(
            self.points, self.cells, self.classes, offers, radius + SLACK, slope, decay
        )


def _changes(values: Floats | Ints) -> Bools:
    """Whether each column of `values` differs from the one before it."""
    changes = np.ones(values.shape[1], dtype=bool)
    changes[1:] = (values[:, 1:] != values[:, :-1]).any(axis=0)
    return changes
