"""Follows one run: the watch says when something is wrong, and the follower says what."""

from collections.abc import Iterable

import numpy as np

from cofault.episodes import Seen, Watch
from cofault.episodes.sensors import Guard
from cofault.findings import Finding
from cofault.methods.base import Outcome
from cofault.methods.superposition.knowledge import PLAIN
from cofault.methods.superposition.tracking.follower import Follower
from cofault.telemetry.chunks import Rows


class SuperpositionTracker:
    def __init__(self, watch: Watch, guard: Guard, follower: Follower | None) -> None:
        self._watch, self._guard, self._follower = watch, guard, follower
        self._standing: tuple[Finding, ...] | None = None

    def feed(self, rows: Rows) -> None:
        self._follow(self._watch.feed(rows))

    def take_settled(self) -> tuple[Finding, ...]:
        keeper = self._follower.register if self._follower else self._watch
        return _in_order([*keeper.take_settled(), *self._guard.take_settled()])

    def so_far(self) -> tuple[Finding, ...]:
        if self._standing is None:
            lasting = self._watch.lasting()
            of_plant = self._follower.so_far(lasting) if self._follower else lasting.values()
            self._standing = _in_order([*of_plant, *self._guard.so_far()])
        return self._standing

    def finish(self) -> Outcome:
        self._follow(self._watch.finish())
        if self._follower:
            self._follower.finish()
        self._standing = None
        findings, blind = _in_order([*self.take_settled(), *self.so_far()]), self._blind_spots()
        return Outcome(findings, self._watch.conclusive and not blind, self._watch.notes + blind)

    def _follow(self, seen: Seen) -> None:
        if len(seen):
            self._standing = None
        if self._follower:
            self._follower.register.episodes.update(self._watch.findings)
            self._watch.findings.clear()
            self._follower.follow(seen)

    def _blind_spots(self) -> tuple[str, ...]:
        """Return a note on the known faults that show only in channels that went unchecked."""
        if not self._follower or self._follower.checked.all() or not self._follower.checked.any():
            return ()
        knowledge, plain = self._follower.knowledge, self._follower.knowledge.strengths >= PLAIN
        blind = plain.any(axis=1) & ~plain[:, self._follower.checked].any(axis=1)
        names = ", ".join(knowledge.faults[at] for at in np.flatnonzero(blind))
        return (
            (f"every channel that would show these faults went unchecked: {names}",)
            if names
            else ()
        )


def _in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (finding.start, finding.fault or "")))
