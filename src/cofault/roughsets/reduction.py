"""Reducts and signatures of a table, as plain functions."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cofault.errors import InputError
from cofault.roughsets.models import DELTA, METHODS, RoughSetModel, rough_set_model, zeta_loss
from cofault.roughsets.screen import purest_pair, screen
from cofault.roughsets.search import Step, search
from cofault.roughsets.table import Columns, decision_table, refuse_too_many_pairs

SAMPLE_ROWS = 20_000
HEAT_ROWS = 5_000
# With enough rows any trifle passes the screen, and risk would prefer it if it is evenly spread.
# So a candidate needs this share of the best one's gain in purity.
LEAST_GAIN = 0.05


@dataclass(frozen=True)
class Reduct:
    """The outcome of a reduction. Attributes are column numbers."""

    attributes: tuple[int, ...]  # In the order chosen.
    risk: float
    steps: tuple[Step, ...]
    candidates: tuple[int, ...]  # What the search could choose from.
    monotone: tuple[int, ...]  # Left out as clocks or counters.
    rows_used: int


def find_reduct(
    table: Columns,
    labels: ArrayLike,
    *,
    discrete: Collection[int] = (),
    model: RoughSetModel = METHODS["fnzdtrs"],
    robust: bool = True,
    seed: int = 0,
) -> Reduct:
    """Find a few columns that decide the class at the least risk.

    `table` is an array of shape (rows, columns), or a list of columns. Text and Boolean columns
    are discrete, as are those numbered in `discrete`. A missing number counts as its column's
    median, and a missing discrete value as a value of its own.

    With `robust`, outliers are clipped, classes weigh the same, monotone columns are left out and
    the rest must pass a shuffle test, so the reduct may be empty. Long tables are sampled. Without
    it, this is the published method, and its time grows with the square of the rows.

    >>> table = np.array([[5.0, 0.0], [1.0, 0.1], [5.1, 0.9], [1.1, 1.0]])
    >>> find_reduct(table, ["ok", "ok", "bad", "bad"], robust=False).attributes
    (1,)
    """
    if model.loss is zeta_loss and model.zeta == 0:
        raise InputError("zeta must be above 0 to reduce: at 0, every subset has zero risk")
    sample = SAMPLE_ROWS if robust else None
    scaled = decision_table(
        table, labels, discrete=discrete, robust=robust, sample=sample, seed=seed
    )
    rough = model.discretise(scaled) if model.discretise else scaled
    refuse_too_many_pairs(rough, "the robust default samples them")

    monotone = np.flatnonzero(scaled.monotone & robust).tolist()
    candidates = [a for a in range(len(scaled.values)) if a not in monotone]
    delta = model.delta or DELTA
    if not robust:
        steps = search(model, rough, candidates)
    elif gains := screen(scaled, candidates, delta=delta, seed=seed):
        least = LEAST_GAIN * max(gains.values())
        candidates = [attribute for attribute, gain in gains.items() if gain >= least]
        heat = rough.sample(HEAT_ROWS, seed) if rough.rows > HEAT_ROWS else None
        steps = search(model, rough, candidates, heat)
    else:
        candidates = list(purest_pair(scaled, candidates, delta=delta, seed=seed))
        steps = [
            Step("add", a, model.risk(rough, candidates[: n + 1])) for n, a in enumerate(candidates)
        ]

    dropped = {step.attribute for step in steps if step.action == "drop"}
    return Reduct(
        attributes=tuple(step.attribute for step in steps if step.attribute not in dropped),
        risk=steps[-1].risk if steps else model.risk(rough, []),
        steps=tuple(steps),
        candidates=tuple(candidates),
        monotone=tuple(monotone),
        rows_used=rough.rows,
    )


def signature(
    table: Columns,
    labels: ArrayLike,
    *,
    discrete: Collection[int] = (),
    block_rows: int = 1,
    delta: float = DELTA,
    seed: int = 0,
) -> tuple[int, ...]:
    """Every column that tells the classes apart by itself, redundant or not, in ascending order.

    These are the columns that pass the shuffle test of `find_reduct`, after its clipping and
    balancing. Time grows as rows · log(rows).

    If neighbouring rows are alike, as in a time series, give them in order and set `block_rows`
    to a few times their correlation length. Rows are then shuffled in blocks. Even a perfect
    column needs about 16 blocks in all to stand out.
    """
    rough_set_model(delta=delta)  # Checks its range.
    if block_rows < 1:
        raise InputError(f"block_rows must be at least 1, not {block_rows}")
    scaled = decision_table(table, labels, discrete=discrete, robust=True)
    columns, block_rows = range(len(scaled.values)), min(block_rows, scaled.rows)
    return tuple(screen(scaled, columns, delta=delta, block_rows=block_rows, seed=seed))
