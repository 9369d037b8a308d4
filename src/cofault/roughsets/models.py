"""The eight rough-set models. Each is a relation between rows and a loss."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cofault.errors import InputError
from cofault.roughsets.discretise import equal_frequency, merged_intervals
from cofault.roughsets.granules import Granules, Reach
from cofault.roughsets.table import DecisionTable
from cofault.types import Floats

DELTA = 0.9
ZETA = 0.4

Relation = Callable[[int, float], Reach]
"""The reach on a subset of so many attributes, given δ."""
Loss = Callable[[Floats, Floats, Floats, float], tuple[Floats, Floats, Floats]]
"""What it costs to accept, defer and reject a row, given P, S, Sc and ζ."""


def fuzzy_neighbourhood(attributes: int, delta: float) -> Reach:
    """r = 1 − d/n where that is at least δ. Discrete attributes count towards n."""
    return Reach(radius=attributes * (1 - delta), slope=1 / max(attributes, 1))


def _equality(attributes: int, delta: float) -> Reach:
    return Reach(radius=0.0)


def _ball(attributes: int, delta: float) -> Reach:
    return Reach(radius=1 - delta)


def _gaussian(attributes: int, delta: float) -> Reach:
    return Reach(radius=math.inf, decay=1 / (2 * 0.2**2))


def zeta_loss(p: Floats, s: Floats, sc: Floats, zeta: float) -> tuple[Floats, Floats, Floats]:
    """The paper's loss: deferring costs the fraction ζ of the expected error."""
    return sc * (1 - p), zeta * (s * p**2 + sc * (1 - p) ** 2), s * p


def _single_parameter_loss(
    p: Floats, s: Floats, sc: Floats, zeta: float
) -> tuple[Floats, Floats, Floats]:
    defer = s * p * np.maximum(p - zeta, 0) + sc * (1 - p) * np.maximum(1 - p - zeta, 0)
    return sc * (1 - p), defer, s * p


def _fixed_loss(p: Floats, s: Floats, sc: Floats, zeta: float) -> tuple[Floats, Floats, Floats]:
    return 1 - p, np.full_like(p, 0.25), p


@dataclass(frozen=True)
class RoughSetModel:
    """A relation and a loss. `delta` or `zeta` is None in a model that has no such setting."""

    relation: Relation
    loss: Loss
    delta: float | None = None
    zeta: float | None = None
    discretise: Callable[[DecisionTable], DecisionTable] | None = None

    def measures(self, granules: Granules, attributes: int) -> tuple[Floats, Floats, Floats]:
        """P, S and Sc of each point."""
        reach = self.relation(attributes, self.delta or 0.0)
        memberships = granules.memberships(reach)
        # Equivalence classes are crisp, so there every neighbour counts in full.
        grades = None if self.discretise else memberships
        return granules.own(memberships), *granules.significances(reach.radius, grades)

    def risk(self, table: DecisionTable, subset: Sequence[int]) -> float:
        """R: the sum, over the rows, of the cost of each row's cheapest action."""
        granules = Granules.of(table, subset)
        accept, defer, reject = self.loss(*self.measures(granules, len(subset)), self.zeta or 0.0)
        return float((granules.weights * np.minimum(np.minimum(accept, defer), reject)).sum())


METHODS = {
    "fnzdtrs": RoughSetModel(fuzzy_neighbourhood, zeta_loss, delta=DELTA, zeta=ZETA),
    "dtrs-ef": RoughSetModel(_equality, _fixed_loss, discretise=equal_frequency),
    "dtrs-smdns": RoughSetModel(_equality, _fixed_loss, discretise=merged_intervals),
    "spdtrs-ef": RoughSetModel(
        _equality, _single_parameter_loss, zeta=0.2, discretise=equal_frequency
    ),
    "spdtrs-smdns": RoughSetModel(
        _equality, _single_parameter_loss, zeta=0.2, discretise=merged_intervals
    ),
    "ndtrs": RoughSetModel(_ball, _fixed_loss, delta=0.9),
    "fdtrs": RoughSetModel(_gaussian, _fixed_loss),
    "fn3wd": RoughSetModel(fuzzy_neighbourhood, _single_parameter_loss, delta=0.95, zeta=0.2),
}


def rough_set_model(
    method: str = "fnzdtrs", *, delta: float | None = None, zeta: float | None = None
) -> RoughSetModel:
    """The model called `method`, with its own δ and ζ unless they are given."""
    if method not in METHODS:
        raise InputError(f"no reducer is called {method!r}; choose from {', '.join(METHODS)}")
    model = METHODS[method]
    if delta is not None:
        if model.delta is None:
            raise InputError(f"{method} has no delta")
        if not 0 < delta <= 1:
            raise InputError(f"delta must be above 0 and at most 1, not {delta}")
        model = replace(model, delta=delta)
    if zeta is not None:
        if model.zeta is None:
            raise InputError(f"{method} has no zeta")
        if not 0 <= zeta < 1:
            raise InputError(f"zeta must be at least 0 and below 1, not {zeta}")
        model = replace(model, zeta=zeta)
    return model
