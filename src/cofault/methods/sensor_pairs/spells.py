"""The rows that blame a sensor, joined into spells of misreading.

The kind of a fault shows also in the rows between those that blame it, and a mild one begins well
before the first. So a spell is back-dated, and counts all its rows.
"""

from dataclasses import dataclass

import numpy as np

from cofault.episodes.kinds import Misreadings
from cofault.findings import Finding
from cofault.methods.pace import Pace
from cofault.methods.rowwise import Claims
from cofault.methods.sensor_pairs.views import SPAN
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Bools, Floats, Ints

PATIENCE = 2 * SPAN
"""The checked rows without blame that end a spell, and the most by which one is back-dated."""

_SPIKE_ROWS = 3
_STILL_ROWS = 3
_GROSS = 8.0
_SUSPICIOUS = 2.0
"""A squared error, in healthy variances, above which a row speaks for an earlier onset."""
_MILLION = 10**6


@dataclass
class Spell:
    """Times are in seconds. `first` and `stop` bound the rows of the run that have been counted."""

    channel: int
    start: float
    detected: float
    last: float
    first: int
    stop: int
    sums: Misreadings
    quiet: int = 0
    blames: int = 0
    # A whole number, so that its sum does not depend on how the rows are cut.
    millionths: int = 0

    def finding(self, channels: tuple[Channel, ...], clock: Clock) -> Finding:
        brief = self.quiet and self.stop - self.first <= _SPIKE_ROWS
        name, kind = channels[self.channel].name, "spike" if brief else self.sums.kind(0)
        return Finding(
            f"{name}:{kind}",
            start=clock.time(self.start),
            detected=clock.time(self.detected),
            end=clock.time(self.last) if self.quiet >= PATIENCE else None,
            confidence=self.millionths / self.blames / _MILLION,
            channels=(self.sums.evidence(0, name, kind),),
        )


class Spells:
    """The casebook of one run. `spread` is each channel's healthy deviation from the expected."""

    def __init__(self, spread: Floats, pace: Pace) -> None:
        self._spread, self._pace, self._seen = spread, pace, 0
        self._times: Floats = np.zeros(PATIENCE)
        self._cells: Floats = np.full((2, PATIENCE, len(spread)), np.nan)
        self._open: dict[int, Spell] = {}

    def feed(self, rows: Rows, claims: Claims, known: Bools) -> list[Spell]:
        self._times = np.concatenate([self._times[-PATIENCE:], rows.times])
        cells = [self._pace.readings(rows), claims.expected]
        self._cells = np.hstack([self._cells[:, -PATIENCE:], cells])
        closed, blamed = [], np.flatnonzero(claims.claimed.any(axis=0)).tolist()
        for channel in sorted({*self._open, *blamed}):
            hits, done = np.flatnonzero(claims.claimed[:, channel]), 0
            for close in np.split(hits, np.flatnonzero(np.diff(hits) > PATIENCE) + 1):
                if len(close):
                    closed += self._wait(channel, known[done : close[0], channel])
                    self._blame(channel, close, claims.confidence[close, channel])
                    done = close[-1] + 1
            closed += self._wait(channel, known[done:, channel])
        self._seen += len(rows)
        return closed

    def opened(self) -> list[Spell]:
        return list(self._open.values())

    def _wait(self, channel: int, checked: Bools) -> list[Spell]:
        """Count rows without blame, and return the spell if they end it."""
        if spell := self._open.get(channel):
            spell.quiet += int(checked.sum())
            if spell.quiet >= PATIENCE:
                return [self._open.pop(channel)]
        return []

    def _blame(self, channel: int, hits: Ints, confidence: Floats) -> None:
        """Count in the rows up to the last of `hits`, which lie close together."""
        cells, held_from = self._cells[:, :, [channel]], self._seen - PATIENCE
        first, stop = int(hits[0]) + PATIENCE, int(hits[-1]) + PATIENCE + 1
        if channel not in self._open:
            spread = self._spread[[channel]]
            readings, expected = cells[:, first : hits[0] : -1, 0]
            onset = first - _rows_since_onset(readings, expected, spread.item())
            start, detected = self._times[[onset, first]].tolist()
            row = held_from + onset
            self._open[channel] = Spell(channel, start, detected, 0, row, row, Misreadings(spread))
        spell = self._open[channel]
        spell.sums.add(*cells[:, max(spell.stop - held_from, int(hits[0])) : stop])
        spell.last, spell.stop, spell.quiet = float(self._times[stop - 1]), held_from + stop, 0
        spell.blames += len(hits)
        spell.millionths += int(np.rint(confidence * _MILLION).sum())


def _rows_since_onset(readings: Floats, expected: Floats, spread: float) -> int:
    """Look back from the first row that blamed a sensor, which comes first in both arrays."""
    repeats = int(np.append(readings[1:] == readings[0], False).argmin())
    if repeats >= _STILL_ROWS:
        return repeats - 1
    errors = np.abs(readings - expected) / spread
    if errors[0] > _GROSS:
        return 0
    return int(np.cumsum(np.fmax(np.minimum(errors, _GROSS), 0) ** 2 - _SUSPICIOUS).argmax())
