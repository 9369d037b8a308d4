"""What each channel should have read, row by row, for plots."""

from typing import Protocol

import numpy as np

from cofault.episodes.seen import Seen
from cofault.episodes.watch import Watch
from cofault.healthy import Health
from cofault.telemetry.chunks import Rows
from cofault.types import Floats

BAND_SPREADS = 3


class Baseline(Protocol):
    """Sets one run's rows beside their healthy values. Rows may be held back until `finish`."""

    @property
    def band(self) -> Floats:
        """(channels,): how far a healthy reading strays from its expected value, in its unit."""
        ...

    def feed(self, rows: Rows) -> Seen: ...

    def finish(self) -> Seen: ...


class WatchedBaseline:
    """The values that a watch expects from inputs and phase."""

    def __init__(self, health: Health, watch: Watch, channel_count: int) -> None:
        self._watch = watch
        self.band = np.full(channel_count, np.nan)
        self.band[health.watched] = BAND_SPREADS * health.scale

    def feed(self, rows: Rows) -> Seen:
        return self._watch.feed(rows)

    def finish(self) -> Seen:
        return self._watch.finish()
