"""Follows one run."""

from typing import TYPE_CHECKING

import numpy as np

from cofault.episodes.seen import Event, Seen
from cofault.findings import ChannelEvidence, Finding
from cofault.telemetry.chunks import Channel, Clock, Rows

if TYPE_CHECKING:
    from cofault.episodes.lookout import Lookout


class Watch:
    """Judges the rows of one run, in order."""

    def __init__(self, lookout: "Lookout", channels: tuple[Channel, ...], clock: Clock) -> None:
        self._lookout, self._channels, self._clock = lookout, channels, clock
        self._row = self._onset = 0
        self._onset_time = self._sum = 0.0
        self._last = np.empty((0, len(channels)))
        self.findings: dict[int, Finding] = {}
        self.conclusive = True
        self.notes: tuple[str, ...] = ()

    def feed(self, rows: Rows) -> Seen:
        look, first = self._lookout, self._row
        self._row += len(rows)
        phase = np.arange(first, self._row) % len(look.profile)
        expected = np.where(np.isnan(rows.values), np.nan, look.profile[phase])
        now = np.nan_to_num(rows.values - expected) / look.scale
        before = np.vstack([self._last if first else now[:1], now[:-1]])
        self._last = now[-1:]
        surprise = ((np.hstack([before, now]) @ look.whitener) ** 2).sum(axis=1) / look.usual - 1
        events = []
        for at, gain in enumerate([] if self.findings else surprise.tolist()):
            if self._sum <= 0:
                self._sum, self._onset, self._onset_time = 0.0, first + at, rows.times[at]
            self._sum += gain
            if self._sum > 3:
                top = int(np.abs(now[at]).argmax())
                evidence = ChannelEvidence(
                    self._channels[top].name,
                    "high" if now[at, top] > 0 else "low",
                    float(rows.values[at, top]),
                    float(expected[at, top]),
                )
                start, detected = map(self._clock.time, (self._onset_time, rows.times[at]))
                self.findings[0] = Finding(None, start, detected, None, 0.9, (evidence,))
                events.append(Event(first + at, "opened", 0, self._onset))
                break
        cycle = phase if look.period else None
        return Seen(first, rows.times, rows.values, expected, cycle, tuple(events))

    def finish(self) -> Seen:
        none = self._last[:0]
        phase = np.empty(0, int) if self._lookout.period else None
        return Seen(self._row, np.empty(0), none, none, phase)
