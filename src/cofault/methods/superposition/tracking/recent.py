"""The latest rows of a run, kept so that a stretch can be judged from before it was noticed."""

from collections import deque
from sys import maxsize
from typing import NamedTuple

import numpy as np

from cofault.episodes import Blackout, Seen
from cofault.methods.superposition.conditioning import conditioned, glitches, still_rows
from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.libraries.base import Stretch
from cofault.types import Floats, Ints


class Moment(NamedTuple):
    row: int
    seconds: float


class Readings(NamedTuple):
    observed: Floats
    expected: Floats
    phases: Ints


class RecentRows:
    """Rows by their number in the run, on the channels that the signatures read."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._parts: deque[Seen] = deque()
        self._blackouts: list[tuple[int, int, int]] = []
        self.stop = 0

    def add(self, seen: Seen) -> None:
        if len(seen):
            self._parts.append(seen)
            self.stop += len(seen)

    def black_out(self, column: int, blackout: Blackout) -> None:
        """Begin or end a stretch in which a channel is taken as missing."""
        if blackout.begins:
            self._blackouts.append((column, blackout.since, maxsize))
        else:
            self._blackouts = [
                (at, start, blackout.since if (at, stop) == (column, maxsize) else stop)
                for at, start, stop in self._blackouts
            ]

    def forget_before(self, row: int) -> None:
        self._blackouts = [one for one in self._blackouts if one[2] > row]
        while self._parts and self._parts[0].first_row + len(self._parts[0]) <= row:
            self._parts.popleft()

    def moment(self, row: int) -> Moment:
        ((part, rows),) = self._slices(row, row + 1)
        return Moment(row, float(part.times[rows][0]))

    def readings(self, start: int, stop: int) -> Readings:
        channels = self._knowledge.channels
        pieces = [
            (
                part.observed[rows, channels],
                part.expected[rows, channels],
                np.zeros(len(part), int)[rows] if part.phase is None else part.phase[rows],
            )
            for part, rows in self._slices(start, stop)
        ]
        observed, expected, phases = map(np.concatenate, zip(*pieces, strict=True))
        for column, first, after in self._blackouts:
            observed[max(first - start, 0) : max(after - start, 0), column] = np.nan
        # In a cycle, a single row may be all that a fault moves.
        if self._parts[0].phase is None:
            observed[glitches(observed - expected)] = np.nan
        return Readings(observed, expected, phases)

    def stretch(self, start: int, stop: int) -> Stretch:
        lead_in = self._knowledge.library.lead_in
        observed, expected, phases = self.readings(max(start - lead_in, 0), stop)
        before_run = np.full((max(lead_in - start, 0), observed.shape[1]), np.nan)
        limits, frozen = self._knowledge.longest_still, np.zeros(observed.shape, bool)
        if np.isfinite(limits).any():
            frozen = still_rows(observed) > limits
        scaled = (observed - expected) / self._knowledge.scales
        residuals = np.vstack([before_run, conditioned(scaled, frozen)])
        return Stretch(residuals[:lead_in], residuals[lead_in:], int(phases[start - stop]))

    def _slices(self, start: int, stop: int) -> list[tuple[Seen, slice]]:
        return [
            (part, slice(max(start - part.first_row, 0), stop - part.first_row))
            for part in self._parts
            if part.first_row < stop and part.first_row + len(part) > start
        ]
