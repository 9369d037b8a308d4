"""The rows that blame a sensor, joined into spells of misreading.

The kind of a fault shows also in the rows between those that blame it, and a mild one begins well
before the first. So a spell is back-dated, and counts all its rows. If those show it to be sparse
spikes, then the rows between were sound after all, and each burst is a finding of its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from cofault.episodes.kinds import Kind, Misreadings
from cofault.findings import Finding
from cofault.methods.pace import Pace
from cofault.methods.rowwise import Claims
from cofault.methods.sensor_pairs.views import SPAN
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Bools, Floats, Ints

PATIENCE = 2 * SPAN
"""The checked rows without blame that end a spell, and the most by which one is back-dated."""

_SPIKE_ROWS = 3
_SPARSE = 3
"""Spikes are told apart if they spoil at most one row in so many."""
_MOST_BURSTS = 32
_STILL_ROWS = 3
_GROSS = 8.0
_SUSPICIOUS = 2.0
"""A squared error, in healthy variances, above which a row speaks for an earlier onset."""
_MILLION = 10**6


@dataclass
class Spell:
    """Times are in seconds. `first` and `stop` bound the rows of the run that have been counted.

    `bursts` are its unbroken stretches of blame, for as long as it may prove to be spikes. Each
    is a spell too, but one that ends at the first `quiet` row.
    """

    channel: int
    start: float
    detected: float
    last: float
    first: int
    stop: int
    sums: Misreadings
    bursts: list["Spell"] | None = None
    is_burst: bool = False
    quiet: int = 0
    blames: int = 0
    # A whole number, so that its sum does not depend on how the rows are cut.
    millionths: int = 0

    def parts(self) -> list["Spell"]:
        """Return its bursts if it is sparse spikes, or else itself."""
        sparse = _SPARSE * self.blames <= self.stop - self.first + self.quiet
        if self.bursts and sparse and self._kind() == "spike":
            return self.bursts
        return [self]

    def _kind(self) -> Kind:
        brief = (self.quiet or self.is_burst) and self.stop - self.first <= _SPIKE_ROWS
        return "spike" if brief else self.sums.kind(0)

    def finding(self, channels: tuple[Channel, ...], clock: Clock) -> Finding:
        name, kind = channels[self.channel].name, self._kind()
        patience = 1 if self.is_burst else PATIENCE
        return Finding(
            f"{name}:{kind}",
            start=clock.time(self.start),
            detected=clock.time(self.detected),
            end=clock.time(self.last) if self.quiet >= patience else None,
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
            hits = np.flatnonzero(claims.claimed[:, channel])
            closed += self._follow(channel, hits, claims.confidence[:, channel], known[:, channel])
        self._seen += len(rows)
        return closed

    def opened(self) -> list[Spell]:
        return [part for spell in self._open.values() for part in spell.parts()]

    def _follow(self, channel: int, hits: Ints, confidence: Floats, checked: Bools) -> list[Spell]:
        closed, done = [], 0
        while len(hits):
            closed += self._wait(channel, checked[done : hits[0]], blame_follows=True)
            spell = self._open.get(channel) or self._begin(channel, int(hits[0]))
            # Take the hits of one burst or, once bursts no longer matter, all that lie close.
            apart = np.diff(hits) > (PATIENCE if spell.bursts is None else 1)
            close, hits = np.split(hits, [np.append(apart, True).argmax() + 1])
            if spell.bursts is not None:
                if spell.quiet or not spell.bursts:
                    spell.bursts.append(replace(self._spell(channel, int(close[0])), is_burst=True))
                self._blame(spell.bursts[-1], close, confidence[close])
            self._blame(spell, close, confidence[close])
            done = close[-1] + 1
        return closed + self._wait(channel, checked[done:], blame_follows=False)

    def _wait(self, channel: int, checked: Bools, *, blame_follows: bool) -> list[Spell]:
        """Count rows without blame, and return what that closes."""
        if not (spell := self._open.get(channel)):
            return []
        spell.quiet += int(checked.sum())
        if spell.bursts:
            spell.bursts[-1].quiet = spell.quiet
        if spell.quiet >= PATIENCE:
            return self._open.pop(channel).parts()
        if blame_follows and spell.quiet and len(spell.bursts or ()) >= _MOST_BURSTS:
            # Memory is bounded, so it is time to decide.
            if spell.parts() is spell.bursts:
                return self._open.pop(channel).parts()
            spell.bursts = None
        return []

    def _begin(self, channel: int, hit: int) -> Spell:
        readings, expected = self._cells[:, hit + PATIENCE : hit : -1, channel]
        earlier = _rows_since_onset(readings, expected, float(self._spread[channel]))
        self._open[channel] = replace(self._spell(channel, hit, earlier), bursts=[])
        return self._open[channel]

    def _spell(self, channel: int, hit: int, earlier: int = 0) -> Spell:
        """Return an empty spell that is detected at `hit`, and began so many rows `earlier`."""
        start, detected = self._times[[hit + PATIENCE - earlier, hit + PATIENCE]].tolist()
        row, sums = self._seen + hit - earlier, Misreadings(self._spread[[channel]])
        return Spell(channel, start, detected, detected, row, row, sums)

    def _blame(self, spell: Spell, hits: Ints, confidence: Floats) -> None:
        """Count in the rows up to the last of `hits`, which lie close together."""
        held_from, stop = self._seen - PATIENCE, int(hits[-1]) + PATIENCE + 1
        first = max(spell.stop - held_from, int(hits[0]))
        spell.sums.add(*self._cells[:, first:stop, [spell.channel]])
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
