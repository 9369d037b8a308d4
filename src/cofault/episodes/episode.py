"""One cause, from its onset to its recovery."""

from dataclasses import dataclass
from typing import NamedTuple

from cofault.episodes.evidence import Evidence
from cofault.findings import Finding
from cofault.telemetry.chunks import Channel, Clock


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

    def finding(self, channels: tuple[Channel, ...], clock: Clock, ended: bool) -> Finding:
        return Finding(
            None,
            clock.time(self.start.seconds),
            clock.time(self.detected.seconds),
            clock.time(self.last.seconds) if ended else None,
            self.evidence.confidence(),
            self.evidence.tell(channels),
        )
