"""The fast path: finds the ticks in which any limit is passed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cofault.healthy import Reading
from cofault.healthy.columns import by_tick
from cofault.healthy.limits import Limits
from cofault.healthy.tuning import SPANS, TICK
from cofault.healthy.windows import PAST_TICKS, window_sums
from cofault.types import Bools, Floats

_SPAN_OF_LINE = np.array([0] * TICK + list(range(1, len(SPANS))))


@dataclass(frozen=True)
class Scan:
    """The averages of a batch of ticks. `hot` marks the ticks in which one passes its limit."""

    limits: Limits
    rows: Floats
    means: Sequence[Floats]
    hot: Bools

    def ratios(self, tick: int) -> Floats:
        """Return each row of a tick, then each longer average, as signed shares of their limits."""
        lines = np.concatenate([self.rows[tick], [means[tick] for means in self.means]])
        return self.limits.ratios(lines, _SPAN_OF_LINE)


class Scanner:
    """Averages the signals of one run. What is unknown counts as healthy, so it raises nothing."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._past: Floats = np.zeros((PAST_TICKS, len(limits.centre)), np.float32)

    def scan(self, reading: Reading) -> Scan:
        rows = reading.signals.copy()
        np.copyto(rows, 0, where=np.isnan(rows))
        # In a mode never seen, single jumps are evidence but their average is not.
        averaged = rows if reading.checked.all() else rows * reading.checked[:, None]
        ticks = np.concatenate([self._past, by_tick(averaged).sum(axis=1)])
        self._past = ticks[-PAST_TICKS:]
        means = [sums / span for sums, span in zip(window_sums(ticks), SPANS[1:], strict=True)]

        above, below = self._limits.reach
        passed = (rows > above[0]) | (rows < -below[0])
        hot = passed.reshape(len(means[0]), -1).any(axis=1)
        for at, mean in enumerate(means, start=1):
            hot |= ((mean > above[at]) | (mean < -below[at])).any(axis=1)
        return Scan(self._limits, by_tick(rows), means, hot)
