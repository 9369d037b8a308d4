"""Gives rows their place in a repeating cycle."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cofault.healthy.cycle import Cycle
from cofault.healthy.record import Record, after_gaps
from cofault.types import Bools, Floats, Ints

UNKNOWN = -1
DAY = 86_400.0
LONGEST_WAIT = 64
"""A cycle of up to so many rows is waited for, and locked on as a whole. A longer one is carried
forward from the rows before, so that no alarm waits for it."""

_FIRST_STAMP = 1e8
_AGREEMENT = 0.97


def find_cycle(record: Record, values: Floats, least_share: float) -> tuple[Cycle | None, Ints]:
    """Return the cycle of the healthy `values`, if they have one, and the phase of each row."""
    parts = [(record.times[stretch], values[stretch]) for stretch in record.stretches]
    pieces = [rows for part in parts for _, rows, _ in _pieces(*part, np.nan, record.step)]
    cycle = Cycle.find(pieces, least_share, round(DAY / record.step))
    if cycle is None:
        return None, np.zeros(len(values), int)

    def phases_in(cycle: Cycle) -> Ints:
        phases = np.full(len(values), UNKNOWN)
        for stretch, part in zip(record.stretches, parts, strict=True):
            phases[stretch] = Phaser(cycle, record.step).feed(*part, last=True)
        return phases

    phases = phases_in(cycle)
    times = record.times[phases != UNKNOWN]
    if cycle.period == round(DAY / record.step) and times.min() > _FIRST_STAMP:
        turns = phases[phases != UNKNOWN] / cycle.period - times % DAY / DAY
        lead = np.exp(2j * np.pi * turns).mean()
        if abs(lead) > _AGREEMENT:
            # Rows fall in the middle of a phase, wherever in its step the source stamps them.
            stamping = np.angle(np.exp(2j * np.pi * times / record.step).mean()) / (2 * np.pi)
            at_midnight = round(np.angle(lead) / (2 * np.pi) * cycle.period + stamping) - stamping
            cycle = replace(cycle, at_midnight=float(at_midnight))
            phases = phases_in(cycle)
    return cycle, phases


class Phaser:
    """Follows one run. A daily cycle is read off the time stamps, and has no phase without them.

    Any other is read from the rows. Its phase may slip, so it is found afresh as the run goes on
    and after each gap. The first period is held back, and less than half of one has no known phase.
    """

    def __init__(self, cycle: Cycle, step: float) -> None:
        self._cycle, self._step, self._last_time = cycle, step, np.nan
        self._begin_piece()

    def _begin_piece(self) -> None:
        self._rows: Floats = np.empty((0, len(self._cycle.scale)))
        self._real = np.empty(0, bool)
        self._done = self._until_check = 0
        self._next: int | None = None

    def feed(self, times: Floats, values: Floats, *, last: bool) -> Ints:
        """Return the phases of as many further rows as can be told."""
        cycle, told = self._cycle, [np.empty(0, int)]
        if cycle.at_midnight is not None:
            places = np.round(times % DAY / DAY * cycle.period + cycle.at_midnight)
            return np.where(times > _FIRST_STAMP, places.astype(int) % cycle.period, UNKNOWN)
        for after_gap, rows, real in _pieces(times, values, self._last_time, self._step):
            if after_gap:
                told += self._tell(last=True)
                self._begin_piece()
            self._rows = np.concatenate([self._rows, rows])
            self._real = np.concatenate([self._real, real])
            told += self._tell(last=False)
        self._last_time = times[-1] if len(times) else self._last_time
        return np.concatenate([*told, *self._tell(last=last)])

    def _tell(self, *, last: bool) -> list[Ints]:
        cycle, period, told = self._cycle, self._cycle.period, []
        while waiting := len(self._rows) - self._done:
            if self._next is not None and period > LONGEST_WAIT:
                phases = self._carried(self._next, waiting)
            elif waiting >= period or last:
                stop = self._done + min(waiting, period)
                rows = self._rows[max(stop - period, 0) : stop]
                known = 2 * len(rows) >= period
                phases = cycle.lock(rows) if known else np.full(len(rows), UNKNOWN)
                phases = phases[self._done - stop :]
            else:
                break
            told.append(phases[self._real[self._done : self._done + len(phases)]])
            self._done, self._next = self._done + len(phases), int(phases[-1]) + 1
        if spare := max(self._done - period, 0):
            self._rows, self._real = self._rows[spare:].copy(), self._real[spare:].copy()
            self._done -= spare
        return told

    def _carried(self, first: int, waiting: int) -> Ints:
        """Count on from the phase `first`, and check it four times in a cycle."""
        period = self._cycle.period
        if not self._until_check:
            first = self._cycle.corrected(self._rows[self._done - period : self._done], first)
            self._until_check = period // 4
        count = min(waiting, self._until_check)
        self._until_check -= count
        return (first + np.arange(count)) % period


def _pieces(
    times: Floats, values: Floats, previous: float, step: float
) -> Iterator[tuple[bool, Floats, Bools]]:
    """Cut rows at gaps, and put blank rows in for the few that a dropout lost.

    Yields whether a gap comes before each piece, its rows, and which of them are real.
    """
    gaps = after_gaps(times, previous, step)
    steps = np.where(gaps, 1, np.diff(times, prepend=previous) / step + 0.25).clip(1).astype(int)
    starts = sorted({0, *np.flatnonzero(gaps).tolist()}) if len(times) else []
    for start, stop in zip(starts, [*starts[1:], len(times)], strict=False):
        places = steps[start:stop].cumsum() - 1
        rows, real = (
            np.full((places[-1] + 1, values.shape[1]), np.nan),
            np.zeros(places[-1] + 1, bool),
        )
        rows[places], real[places] = values[start:stop], True
        yield bool(gaps[start]), rows, real
