"""Follows one run with a judge, for its findings."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from cofault.findings import Finding
from cofault.methods.base import Outcome
from cofault.methods.rowwise.blocks import Blocks, bounded, claims_of
from cofault.methods.rowwise.cases import Cases
from cofault.methods.rowwise.claims import Claims, Judge, Rules
from cofault.methods.rowwise.coverage import Coverage
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Bools


class Entry(Protocol):
    def finding(self, channels: tuple[Channel, ...], clock: Clock) -> Finding: ...


class Casebook(Protocol):
    """Joins the claims of one run into entries, each of which is one finding."""

    def feed(self, rows: Rows, claims: Claims, known: Bools) -> Sequence[Entry]:
        """Return the entries that these rows closed. `known` marks the cells that were checked."""
        ...

    def opened(self) -> Sequence[Entry]:
        """Return the entries that may still change."""
        ...


class RowTracker:
    """A live tracker. It sees a row once its tick is full, or the run is over.

    Without a `casebook` of the method's own, claims become findings as `rules` say.
    """

    def __init__(
        self,
        judge: Judge,
        rules: Rules,
        channels: tuple[Channel, ...],
        clock: Clock,
        casebook: Casebook | None = None,
    ) -> None:
        self._judge, self._channels, self._clock = judge, channels, clock
        self._blocks, self._coverage = Blocks(len(channels)), Coverage(rules)
        self._casebook = casebook or Cases(rules)
        self._closed: list[Entry] = []

    def feed(self, rows: Rows) -> None:
        self._take(self._blocks.feed(rows))

    def take_settled(self) -> tuple[Finding, ...]:
        closed, self._closed = self._closed, []
        return self._findings(closed)

    def so_far(self) -> tuple[Finding, ...]:
        return self._findings([*self._closed, *self._casebook.opened()])

    def finish(self) -> Outcome:
        self._take(self._blocks.finish())
        return Outcome(self.so_far(), *self._coverage.verdict(self._channels))

    def _take(self, blocks: Iterable[Rows]) -> None:
        for rows in map(bounded, blocks):
            claims = claims_of(self._judge, rows)
            known = ~(np.isnan(rows.values) | np.isnan(claims.expected)) & claims.checked[:, None]
            self._closed += self._casebook.feed(rows, claims, known)
            self._coverage.add(rows, claims, known)

    def _findings(self, entries: list[Entry]) -> tuple[Finding, ...]:
        findings = (entry.finding(self._channels, self._clock) for entry in entries)
        return tuple(
            sorted(findings, key=lambda f: (f.start, f.fault or "", [c.name for c in f.channels]))
        )
