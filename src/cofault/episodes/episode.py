"""One cause, from its onset to its recovery."""

from dataclasses import dataclass
from typing import NamedTuple

from cofault.episodes.evidence import Evidence
from cofault.findings import Finding
from cofault.telemetry.chunks import Channel, Clock
from cofault.types import Ints


class Moment(NamedTuple):
    row: int
    seconds: float


@dataclass
class Episode:
    """An open episode.

    Attributes
    ----------
    last
        The last affected row so far.
    lead
        The watched channel whose alarm opened it.
    lone
        True while it looks like one misreading: a jump that no related channel shared.
    can_hide
        Whether it showed while its lead channel was at work, so that a rest could hide it.
    shown_at_rest
        The rows in which it showed during such a rest all the same.
    cleared
        The rows since `last` in which it would have shown.
    """

    id: int
    start: Moment
    detected: Moment
    last: Moment
    lead: int
    lone: bool
    can_hide: bool
    evidence: Evidence
    shown_at_rest: int = 0
    cleared: int = 0

    def extend(self, affected: Moment) -> None:
        if affected.row > self.last.row:
            self.last, self.cleared = affected, 0

    def rest_on(self, signals: Ints, channels: Ints) -> None:
        """Date and lead the episode by the earliest of these signals, as the others are void."""
        firsts = self.evidence.firsts[:, signals]
        at = firsts[2].argmin()
        start, seconds, row, raised = firsts[:, at].tolist()
        if row > self.detected.row:
            self.start, self.detected = Moment(int(start), seconds), Moment(int(row), raised)
            self.last = max(self.last, self.start)
        if self.lead not in channels:
            self.lead, self.lone, self.can_hide = int(channels[at]), False, False

    def finding(self, channels: tuple[Channel, ...], clock: Clock, ended: bool) -> Finding:
        return Finding(
            None,
            clock.time(self.start.seconds),
            clock.time(self.detected.seconds),
            clock.time(self.last.seconds) if ended else None,
            self.evidence.confidence(),
            self.evidence.tell(channels),
        )
