"""Finds the rows at which a fault comes and goes."""

import numpy as np

from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.libraries.algebra import fill_gaps
from cofault.methods.superposition.libraries.base import Stretch
from cofault.types import Floats

EDGE_BONUS = 10.0
"""The log odds that a fault fills its segment to either end, rather than stopping just short."""


def best_span(gains: Floats) -> slice:
    """Return the rows with the greatest sum of gains, favouring the two ends."""
    totals = np.concatenate([[0], gains.cumsum()])
    totals[[0, -1]] += -EDGE_BONUS, EDGE_BONUS
    stop = 1 + int((totals[1:] - np.minimum.accumulate(totals[:-1])).argmax())
    return slice(int(totals[:stop].argmin()), stop)


def true_end(knowledge: Knowledge, stretch: Stretch, pattern: int, span: slice) -> int:
    """Correct a span's end: features remember a fault after it has gone, but channels do not."""
    if not knowledge.behaviour or span.stop == len(stretch.rows):
        return int(span.stop)
    strengths, memory = knowledge.pattern_strengths(pattern), knowledge.behaviour.lead_in
    first: int = max(span.stop - 3 * memory // 2, span.start)
    near = stretch.rows[first : span.stop + memory // 2, strengths >= strengths.max() / 4]
    return first + sharpest_change(near)


def sharpest_change(residuals: Floats) -> int:
    """Return the row before which the channels had other means or spreads than from it on.

    There must be at least two rows.
    """
    rows, count = fill_gaps(residuals), len(residuals)
    early = np.arange(1.0, count)[:, None]
    sums, squares = rows.cumsum(axis=0), (rows**2).cumsum(axis=0)

    def loss(size: Floats, total: Floats, square: Floats) -> Floats:
        # Healthy noise is added, or a part of one row would seem to fit perfectly.
        return np.asarray(size * np.log1p(np.maximum(square / size - (total / size) ** 2, 0)))

    losses = loss(early, sums[:-1], squares[:-1])
    losses += loss(count - early, sums[-1] - sums[:-1], squares[-1] - squares[:-1])
    return 1 + int(losses.sum(axis=1).argmin())
