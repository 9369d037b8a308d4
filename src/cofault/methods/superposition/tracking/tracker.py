"""Follows one run: the watch says when something is wrong, and the follower says what."""

from cofault.episodes import Watch
from cofault.methods.base import Outcome
from cofault.methods.superposition.knowledge import Knowledge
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
        return Outcome(tuple(findings), self._watch.conclusive, self._watch.notes)
