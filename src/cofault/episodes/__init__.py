"""When something is wrong: row-by-row evidence to stretches that open and close."""

from cofault.episodes.baseline import Baseline
from cofault.episodes.lookout import Lookout
from cofault.episodes.seen import Blackout, Event, Seen
from cofault.episodes.watch import Watch

__all__ = ["Baseline", "Blackout", "Event", "Lookout", "Seen", "Watch"]
