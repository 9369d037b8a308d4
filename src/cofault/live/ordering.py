"""Lets through the rows whose time moves on, and counts the others."""

import numpy as np

from cofault.live.batch import Batch
from cofault.live.ledger import Ledger, Loss
from cofault.types import Bools, Floats, Ints

JUMP_STEPS = 4
"""A row that is further ahead than this is believed only if the rows after it agree."""
RESET_ROWS = 64
"""So many new rows in a row from the past show that the clock was set back."""

_WITNESSES = 3
_FIRST_KNOWN, _LAST_KNOWN = 256, 1024


class Sequencer:
    """Follows the time of one run.

    Attributes
    ----------
    step
        The usual seconds between rows. While it is 0, every row needs witnesses.
    last
        The time of the latest row that was let through.
    held
        A row after a jump, and those that have come since.
    """

    def __init__(self, step: float, ledger: Ledger) -> None:
        self.step, self.last, self._ledger = step, -np.inf, ledger
        self.held: Batch | None = None
        self._past = _Past()
        self._behind: Batch | None = None

    def sort(self, batch: Batch, *, last: bool = False) -> tuple[Batch, Batch | None]:
        """Return the rows to check, and if the clock was set back, all the rows from then on."""
        batch, self.held = batch.after(self.held), None
        if not batch:
            return batch, None
        steps = np.diff(batch.times, prepend=self.last)
        if steps.min() > 0 and steps.max() <= JUMP_STEPS * self.step:
            self._behind, self.last = None, float(batch.times[-1])
            self._past.add(batch)
            return batch, None

        before, (onward, stop) = self.last, self._onward(batch, last)
        batch, self.held = batch[:stop], batch[stop:] or None
        latest = np.maximum.accumulate(np.where(onward, batch.times, before))
        self._past.add(batch[np.flatnonzero(onward)])
        stamp_known, row_known = self._past.holds(batch)
        behind = ~onward & (batch.times <= latest)
        reset = self._find_reset(batch, behind & ~row_known)
        stop = len(batch) if reset is None else reset[0]
        losses: tuple[tuple[Loss, Bools], ...] = (
            ("repeated", behind & stamp_known),
            ("late", behind & ~stamp_known),
            ("malformed", ~onward & ~behind),
        )
        for loss, rows in losses:
            if len(times := batch.times[:stop][rows[:stop]]):
                wild = ", far ahead of the next ones" if loss == "malformed" else ""
                example = f"a row at {batch.clock.time(times[0])}{wild}"
                self._ledger.lose(loss, len(times), example)
        rest = reset and (self.held.after(reset[1]) if self.held else reset[1])
        return batch[np.flatnonzero(onward[:stop])], rest

    def _onward(self, batch: Batch, last: bool) -> tuple[Bools, int]:
        """Say which rows move time on, as far as that can be told yet, and how far that is."""
        times, onward = batch.times.tolist(), np.zeros(len(batch), bool)
        for at, time in enumerate(times):
            if time <= self.last:
                continue
            if time - self.last > JUMP_STEPS * self.step:
                following = times[at + 1 : at + RESET_ROWS]
                witnesses = [t for t in following if self.last < t != time][:_WITNESSES]
                unproven = len(witnesses) < _WITNESSES and not last
                if unproven and len(following) < RESET_ROWS - 1:
                    return onward[:at], at
                if unproven or 2 * sum(t < time for t in witnesses) > len(witnesses):
                    continue
            onward[at], self.last = True, time
        return onward, len(times)

    def _find_reset(self, batch: Batch, strange: Bools) -> tuple[int, Batch] | None:
        """Return where a long stretch of new rows from the past begins, and the rows from there."""
        earlier = len(self._behind or ())
        rows, strange = batch.after(self._behind), np.append(np.ones(earlier, bool), strange)
        starts = np.arange(len(rows)) + ~strange
        goes_on = strange & np.append(False, np.diff(rows.times) > 0)
        starts = np.maximum.accumulate(np.where(goes_on, 0, starts))
        if len(long := np.flatnonzero(np.arange(len(rows)) - starts + 1 >= RESET_ROWS)):
            start = int(starts[long[0]])
            if start < earlier:  # They were counted as lost, but will be checked after all.
                known = int(self._past.holds(rows[start:earlier])[0].sum())
                self._ledger.losses.subtract({"repeated": known, "late": earlier - start - known})
            return max(start - earlier, 0), rows[start:]
        self._behind = rows[np.arange(starts[-1], len(rows))] if len(rows) else None
        return None


class _Past:
    """The first and the latest rows of a run, by their times and a checksum of their values."""

    def __init__(self) -> None:
        self._times: Floats = np.empty(0)
        self._sums: Ints = np.empty(0, np.int64)
        self._forgotten = False

    def add(self, batch: Batch) -> None:
        times, sums = np.append(self._times, batch.times), np.append(self._sums, _sums(batch))
        if len(times) > _FIRST_KNOWN + _LAST_KNOWN:
            middle = slice(_FIRST_KNOWN, -_LAST_KNOWN)
            times, sums = np.delete(times, middle), np.delete(sums, middle)
            self._forgotten = True
        self._times, self._sums = times, sums

    def holds(self, batch: Batch) -> tuple[Bools, Bools]:
        """Say which times have been seen, and which rows. Those forgotten are taken as seen."""
        if not len(self._times):
            return np.zeros(len(batch), bool), np.zeros(len(batch), bool)
        at = self._times.searchsorted(batch.times).clip(max=len(self._times) - 1)
        forgotten, stamps = (at == _FIRST_KNOWN) & self._forgotten, self._times[at] == batch.times
        return forgotten | stamps, forgotten | (stamps & (self._sums[at] == _sums(batch)))


def _sums(batch: Batch) -> Ints:
    return np.asarray(np.ascontiguousarray(batch.values).view(np.int64).sum(axis=1))
