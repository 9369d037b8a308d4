"""Alarms: stretches in which one signal is nearer to a faulty level than to health."""

from dataclasses import dataclass

import numpy as np

from cofault.healthy.columns import zero_filled
from cofault.healthy.tuning import SPANS, TICK
from cofault.types import Bools, Floats, Ints

_SPANS = np.array(SPANS)


def first_rows_of(row: int) -> Ints:
    """Return where each line of the ratios begins, for the tick that begins at `row`."""
    return np.concatenate([np.arange(row, row + TICK), row + TICK - _SPANS[1:]]).clip(0)


@dataclass(frozen=True)
class Raised:
    """The alarms that one tick raised.

    Attributes
    ----------
    signals, spans, rows : (alarms,)
        Which signal passed its limit, over which span, and at which row.
    covered : (rows, alarms)
        The recent rows, up to the end of the tick, that each alarm covers.
    """

    signals: Ints
    spans: Ints
    rows: Ints
    covered: Bools


class Alarms:
    """One alarm for each signal, advanced a tick at a time.

    An alarm is raised when the signal's average over some span passes its limit. From then on,
    each row gains what it lies above the bar, which is half the faulty level. The alarm covers
    the stretch with the greatest total gain, and lapses once that has long stopped growing.

    Attributes
    ----------
    side : (signals,)
        1 or -1 for the direction of the latest alarm.
    start, end : (signals,)
        The first and last rows that it covers.
    patience : (signals,)
        The rows after `end` for which it stays active. A faint alarm needs more to be cleared.
    """

    def __init__(self, reach: Floats, patience: int) -> None:
        self._reach, self._least_patience = reach, patience
        count = reach.shape[2]
        self.active = np.zeros(count, bool)
        self.side = np.ones(count, int)
        self.start, self.end = np.zeros(count, int), np.full(count, -1)
        self._bar, self._ceiling, self._floor, self._deficit = np.zeros((4, count))
        self.patience = np.zeros(count, int)

    def sustain(self, row: int, tick: Floats) -> tuple[Ints, Bools]:
        """Advance over the tick that begins at `row`.

        Returns the signals whose alarms grew, and the rows of the tick that each now covers.
        """
        live = np.flatnonzero(self.active)
        readings = np.clip(tick[:, live] * self.side[live], self._floor[live], self._ceiling[live])
        totals = zero_filled(readings - self._bar[live]).cumsum(axis=0) - self._deficit[live]
        best = totals.max(axis=0)
        grown = best > 0
        self.end[live[grown]] = row + totals.argmax(axis=0)[grown]
        self._deficit[live] = np.maximum(best, 0) - totals[-1]
        self.active[live] = row + TICK - 1 - self.end[live] < self.patience[live]
        return live[grown], np.arange(row, row + TICK)[:, None] <= self.end[live[grown]]

    def trigger(self, row: int, ratios: Floats, recent: Floats) -> Raised | None:
        """Raise an alarm wherever a limit is passed in rows that no earlier alarm covers.

        Parameters
        ----------
        ratios : (TICK + spans - 1, signals)
            Each row of the tick, then each longer average, as a signed share of its limit.
        recent : (rows, signals)
            The signals up to the end of the tick.
        """
        stop = row + TICK
        first_rows = first_rows_of(row)
        passed = (np.abs(ratios) > 1) & (first_rows[:, None] > self.end)
        signals = np.flatnonzero(passed.any(axis=0))
        if not len(signals):
            return None
        which = passed[:, signals].argmax(axis=0)
        ratio, span = ratios[which, signals], np.maximum(which - TICK + 1, 0)
        side = np.where(ratio > 0, 1, -1)
        toward = (side < 0).astype(int)
        level = np.abs(ratio) * self._reach[toward, span, signals]
        # Clipping keeps one wild row from outweighing many ordinary ones.
        ceiling = np.maximum(level, self._reach[toward, 0, signals])
        floor = level - ceiling

        rows = np.arange(stop - len(recent), stop)[:, None]
        gains = zero_filled(np.clip(recent[:, signals] * side, floor, ceiling) - level / 2)
        totals = np.cumsum(gains * (rows > self.end[signals]), axis=0)
        # The best stretch ends inside the window, and begins where the total was last lowest.
        lows = np.minimum.accumulate(np.minimum(totals, 0), axis=0)
        ends = np.where(rows >= first_rows[which], totals - lows, -1).argmax(axis=0)
        each = np.arange(len(signals))
        before = np.minimum(rows - rows[0] + 1, ends + 1) * (totals <= lows[ends, each])
        starts = np.minimum(before.max(axis=0), ends)
        starts = np.where(span == 0, np.minimum(starts, first_rows[which] - rows[0]), starts)

        self.active[signals], self.side[signals] = True, side
        self.start[signals], self.end[signals] = rows[starts, 0], rows[ends, 0]
        self._bar[signals], self._ceiling[signals], self._floor[signals] = level / 2, ceiling, floor
        self._deficit[signals] = totals[ends, each] - totals[-1]
        self.patience[signals] = np.maximum(_SPANS[span], self._least_patience)
        covered = (rows >= self.start[signals]) & (rows <= self.end[signals])
        return Raised(signals, _SPANS[span], np.minimum(row + which, stop - 1), covered)

    def silence(self, signals: Bools, through: int) -> None:
        """End these alarms, and let no later one of theirs rest on the rows up to `through`."""
        self.active[signals], self.end[signals] = False, through

    def clear(self, signals: Ints, through: int) -> None:
        """End these alarms, and let no later one rest on the rows up to `through`."""
        self.active[signals] = False
        self.end[~self.active] = np.maximum(self.end[~self.active], through)
