"""The three-way decision on each row: accept its class, defer, or reject it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cofault.roughsets.granules import SLACK, Granules
from cofault.roughsets.models import DELTA, ZETA, rough_set_model, zeta_loss
from cofault.roughsets.table import Columns, columns_of, decision_table, refuse_too_many_pairs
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
    attributes: Sequence[int] | None = None,
    discrete: Collection[int] = (),
    delta: float = DELTA,
    zeta: float = ZETA,
    robust: bool = True,
) -> Regions:
    """Decide each row, on `attributes` or else all columns (equations 19 to 25 of the paper).

    The other arguments are those of `find_reduct`; `robust` clips and balances. At `zeta=0` the
    regions are Pawlak's. Every pair of rows is compared.
    """
    model = rough_set_model(delta=delta, zeta=zeta)
    columns = columns_of(table)
    if attributes is not None:
        columns = [columns[a] for a in attributes]
        discrete = [place for place, a in enumerate(attributes) if a in discrete]
    scaled = decision_table(columns, labels, discrete=discrete, robust=robust)
    refuse_too_many_pairs(scaled, "take a sample")
    granules = Granules.of(scaled, range(len(columns)))
    p, s, sc = map(granules.by_row, model.measures(granules, len(columns)))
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
    if zeta < SLACK:
        return np.ones_like(s), np.zeros_like(s)
    q = 4 * zeta * (1 - zeta) * s * sc
    against, in_favour = sc + np.sqrt(sc**2 + q), s + np.sqrt(s**2 + q)
    return against / (against + 2 * zeta * s), 2 * zeta * sc / (2 * zeta * sc + in_favour)
