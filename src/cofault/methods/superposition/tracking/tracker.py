"""Follows one run: the watch says when something is wrong, and the follower says what."""

import numpy as np

from cofault.episodes import Watch
from cofault.methods.base import Outcome
from cofault.methods.superposition.knowledge import PLAIN, Knowledge
from cofault.methods.superposition.tracking.follower import Follower
from cofault.methods.superposition.tracking.writer import Writer
from cofault.telemetry.chunks import Channel, Clock, Rows


class SuperpositionTracker:
    def __init__(
        self, watch: Watch, knowledge: Knowledge | None, channels: tuple[Channel, ...], clock: Clock
    ) -> None:
        self._watch, self._channels, self._clock = watch, channels, clock
        self._follower = Follower(knowledge) if knowledge else None

    def feed(self, rows: Rows) -> None:
        seen = self._watch.feed(rows)
        if self._follower:
            self._follower.follow(seen)

    def finish(self) -> Outcome:
        seen = self._watch.finish()
        findings = list(self._watch.findings.values())
        if self._follower:
            self._follower.follow(seen)
            self._follower.finish()
            if self._follower.spells:
                writer = Writer(self._follower, self._watch.findings, self._channels, self._clock)
                findings = writer.findings()
        findings.sort(key=lambda finding: (finding.start, finding.fault or ""))
        blind = self._blind_spots()
        return Outcome(
            tuple(findings), self._watch.conclusive and not blind, self._watch.notes + blind
        )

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
