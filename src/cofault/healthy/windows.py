"""Averages of signals over each span."""

import numpy as np

from cofault.healthy.columns import by_tick, zero_filled
from cofault.healthy.tuning import SPANS, TICK
from cofault.types import Floats, Ints

PAST_TICKS = SPANS[-1] // TICK - 1
"""The ticks before the present one that the longest span reaches back to."""


def window_sums(ticks: Floats) -> list[Floats]:
    """Sum over each span of a tick or more, ending at every tick after the first PAST_TICKS.

    Windows are built by doubling, so each sum has the same bits wherever the stream was cut.
    """
    count, width, sums = len(ticks) - PAST_TICKS, 1, []
    for span in SPANS[1:]:
        while width * TICK < span:
            ticks, width = ticks[width:] + ticks[:-width], 2 * width
        sums.append(ticks[len(ticks) - count :])
    return sums


def span_means(signals: Floats, stretch: Ints) -> list[Floats]:
    """Average over each span: for every row, and then at the end of every tick.

    A window is NaN unless most of it is known, and all of it lies in one `stretch`.
    """

    def sums(values: Floats) -> list[Floats]:
        return window_sums(np.pad(by_tick(values).sum(axis=1), ((PAST_TICKS, 0), (0, 0))))

    means, owner = [signals], stretch[::TICK]
    totals, counts = sums(zero_filled(signals)), sums((~np.isnan(signals)).astype(signals.dtype))
    for span, total, count in zip(SPANS[1:], totals, counts, strict=True):
        whole = owner == np.append(np.full(span // TICK - 1, -1), owner)[: len(owner)]
        means.append(total / np.where(whole[:, None] & (2 * count > span), count, np.nan))
    return means
