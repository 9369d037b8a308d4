"""The three-way decision on each row: accept its class, defer, or reject it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cofault.roughsets.granules import SLACK, Granules
from cofault.roughsets.models import DELTA, ZETA, rough_set_model, zeta_loss
from cofault.roughsets.table import Columns, decision_table, refuse_too_many_pairs
from cofault.types import Floats


@dataclass(frozen=True)
class Regions:
    """One value for each row. Rejected rows lie among other classes: they may be mislabelled."""

    probability: Floats  # P: the share of the row's own class in its neighbourhood.
    significance: Floats  # S: how much of its class lies there.
    counter_significance: Floats  # Sc: how much of the other classes does.
    alpha: Floats
    beta: Floats
    region: NDArray[np.str_]  # "accept" if P ≥ α, otherwise "reject" if P ≤ β, otherwise "defer".
    risk: Floats  # The cost of that action, times the row's weight.


def find_regions(
    table: Columns,
    labels: ArrayLike,
    *,
    discrete: Collection[int] = (),
    delta: float = DELTA,
    zeta: float = ZETA,
    robust: bool = True,
) -> Regions:
    """Decide each row, on all the columns of `table` (equations 19 to 25 of the paper).

    The arguments are those of `find_reduct`; `robust` clips and balances. At `zeta=0` the regions
    are Pawlak's. Every pair of rows is compared.
    """
    model = rough_set_model(delta=delta, zeta=zeta)
    scaled = decision_table(table, labels, discrete=discrete, robust=robust)
    refuse_too_many_pairs(scaled, "take a sample")
    attributes = len(scaled.values)
    granules = Granules.of(scaled, range(attributes))
    p, s, sc = map(granules.by_row, model.measures(granules, attributes))
    alpha, beta = thresholds(s, sc, zeta)
    return Regions(
        probability=p,
        significance=s,
        counter_significance=sc,
        alpha=alpha,
        beta=beta,
        region=np.select([p >= alpha - SLACK, p <= beta + SLACK], ["accept", "reject"], "defer"),
        risk=np.min(zeta_loss(p, s, sc, zeta), axis=0) * scaled.class_weights[scaled.classes],
    )


def thresholds(s: Floats, sc: Floats, zeta: float) -> tuple[Floats, Floats]:
    """α and β: equations 22 to 25, rearranged so that a small ζ loses no digits."""
    if zeta == 0:
        return np.ones_like(s), np.zeros_like(s)
    coupling = 2 * (1 - zeta) * s
    above = coupling * np.sqrt(sc) / (np.sqrt(sc) + np.sqrt(sc + 2 * zeta * coupling))
    below = coupling * sc / (s + np.sqrt(s**2 + 2 * zeta * coupling * sc))
    return (sc + above) / (s + sc), (sc - below) / (s + sc)
