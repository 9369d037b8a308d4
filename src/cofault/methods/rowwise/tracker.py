"""Follows one run with a judge: for its findings, or for the values that it expects."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from cofault.episodes import Seen
from cofault.episodes.baseline import BAND_SPREADS
from cofault.findings import Finding
from cofault.methods.base import Outcome
from cofault.methods.rowwise.blocks import Blocks, claims_of
from cofault.methods.rowwise.cases import Case, Cases
from cofault.methods.rowwise.claims import Judge, Rules
from cofault.methods.rowwise.stillness import Stillness
from cofault.phrases import listing
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Floats

_FEWEST_ROWS = 16
_ENOUGH = 0.75
"""The share of its cells that must be checked for a quiet run to be healthy."""


class RowTracker:
    """A live tracker. It sees a row once its tick is full, or the run is over."""

    def __init__(
        self, judge: Judge, rules: Rules, channels: tuple[Channel, ...], clock: Clock
    ) -> None:
        self._judge, self._rules, self._channels, self._clock = judge, rules, channels, clock
        self._blocks, self._cases = Blocks(len(channels)), Cases(rules)
        self._closed: list[Case] = []
        self._rows = self._checked = 0
        self._known = np.zeros(len(channels), int)
        self._stillness = Stillness(len(channels))
        self._doubts: Counter[str] = Counter()

    def feed(self, rows: Rows) -> None:
        self._take(self._blocks.feed(rows))

    def take_settled(self) -> tuple[Finding, ...]:
        closed, self._closed = self._closed, []
        return self._findings(closed, [])

    def so_far(self) -> tuple[Finding, ...]:
        opened = [case for case in self._cases.current.values() if case.detected is not None]
        return self._findings(self._closed, opened)

    def finish(self) -> Outcome:
        self._take(self._blocks.finish())
        return Outcome(self.so_far(), *self._coverage())

    def _take(self, blocks: Iterable[Rows]) -> None:
        for rows in blocks:
            claims = claims_of(self._judge, rows)
            known = ~(np.isnan(rows.values) | np.isnan(claims.expected)) & claims.checked[:, None]
            self._closed += self._cases.feed(rows, claims, known)
            self._stillness.add(rows.values)
            self._rows += len(rows)
            self._checked += int(claims.checked.sum())
            self._known += known.sum(axis=0)
            self._doubts += Counter({why: int(at.sum()) for why, at in claims.doubts.items()})

    def _findings(self, closed: list[Case], opened: list[Case]) -> tuple[Finding, ...]:
        findings = [case.finding(self._channels, self._clock, ended=True) for case in closed]
        findings += [case.finding(self._channels, self._clock, ended=False) for case in opened]
        return tuple(
            sorted(findings, key=lambda f: (f.start, f.fault or "", [c.name for c in f.channels]))
        )

    def _coverage(self) -> tuple[bool, tuple[str, ...]]:
        """Say whether enough was checked to call a quiet run healthy, and what was not."""
        notes = [f"{count} rows {why}" for why, count in sorted(self._doubts.items())]
        if unchecked := self._rows - self._checked:
            notes.append(f"{unchecked} of {self._rows} rows could not be checked")
        if self._checked < (fewest := max(_FEWEST_ROWS, self._rules.persistence)):
            notes.append(f"too short to judge: {self._checked} rows checked, {fewest} needed")
            return False, tuple(notes)
        watched = np.flatnonzero(~np.isnan(self._rules.spread))
        known = self._known[watched]
        if names := [self._channels[at].name for at in watched[known < _ENOUGH * self._checked]]:
            notes.append(f"unchecked for want of values, in much of the run: {listing(names)}")
        doubted = self._doubts.total() >= self._rules.persistence
        if self._rules.frozen_after is not None:
            frozen = (self._stillness.longest >= self._rules.frozen_after)[watched]
            if names := [self._channels[at].name for at in watched[frozen]]:
                notes.append(f"frozen for far longer than ever in health: {listing(names)}")
                doubted = True
        return bool(known.mean() >= _ENOUGH * self._rows and not doubted), tuple(notes)


class RowBaseline:
    """Sets one run's rows beside the values that a judge expects."""

    def __init__(self, judge: Judge, rules: Rules) -> None:
        self._judge, self._blocks, self._row = judge, Blocks(len(rules.spread)), 0
        self.band = BAND_SPREADS * rules.spread

    def feed(self, rows: Rows) -> Seen:
        return self._seen(self._blocks.feed(rows))

    def finish(self) -> Seen:
        return self._seen(self._blocks.finish())

    def _seen(self, blocks: Iterable[Rows]) -> Seen:
        times: list[Floats] = [np.empty(0)]
        observed: list[Floats] = [np.empty((0, len(self.band)))]
        expected = observed.copy()
        for rows in blocks:
            claims = claims_of(self._judge, rows)
            shown = claims.checked[:, None] & ~np.isnan(self.band)
            times.append(rows.times)
            observed.append(rows.values)
            expected.append(np.where(shown, claims.expected, np.nan))
        seen = Seen(self._row, np.hstack(times), np.vstack(observed), np.vstack(expected))
        self._row += len(seen)
        return seen
