"""What each channel should have read, row by row, for plots."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from cofault.episodes.seen import Seen
from cofault.healthy import Health, Reading, Stream
from cofault.healthy.views import View
from cofault.telemetry.chunks import Channel, Rows
from cofault.types import Floats, Ints

BAND_SPREADS = 3
"""The band of a method that knows only the spread of its healthy errors."""
_ROUNDING = 1e-3


class Baseline(Protocol):
    """Sets one run's rows beside their healthy values. Rows may be held back until `finish`."""

    @property
    def band(self) -> Floats:
        """(channels,): how far a healthy reading strays, in its unit. NaN if it is not watched."""
        ...

    def feed(self, rows: Rows) -> Seen: ...

    def finish(self) -> Seen: ...


class Reference(NamedTuple):
    """Expected values and the healthy band about them, (rows, columns). NaN where unchecked."""

    expected: Floats
    low: Floats
    high: Floats


def usual(baseline: Baseline, seen: Seen, columns: Ints) -> Reference:
    """Return what some channels were expected to read."""
    if isinstance(baseline, WatchedBaseline):
        return baseline.from_causes(seen, columns)
    expected, band = seen.expected[:, columns], baseline.band[columns]
    return Reference(expected, expected - band, expected + band)


class WatchedBaseline:
    """The values that the model of health expects. Nothing is judged, so it is quick.

    Attributes
    ----------
    switches : (channels,)
        Whether a channel moves between two levels, so that it seldom reads its usual value.
    """

    def __init__(self, health: Health, channel_count: int) -> None:
        self._health, self._stream = health, Stream(health, (Channel(""),) * channel_count)
        self._fed = self._seen = 0
        self._place = np.zeros(channel_count, int)
        self._place[health.watched] = np.arange(len(health.watched))
        # The range of the healthy training rows. A channel that never moved gets some room too.
        views, rounding = health.views, health.steps / 2 + _ROUNDING
        self._low = np.minimum(views.low - rounding, -1)
        self._high = np.maximum(views.high + rounding, 1)
        self.switches = np.isin(np.arange(channel_count), health.watched[views.levels.columns])
        self.band = np.full(channel_count, np.nan)
        self.band[health.watched] = np.maximum(-self._low, self._high) * health.scale

    def feed(self, rows: Rows) -> Seen:
        self._fed += len(rows)
        return self._see(self._stream.feed(rows.times, rows.values))

    def finish(self) -> Seen:
        return self._see(self._stream.finish())

    def from_causes(self, seen: Seen, columns: Ints) -> Reference:
        """Return what inputs and phase make the channels read, in the range of healthy rows."""
        at = self._place[columns]
        return self._in_units(seen, columns, 0.0, self._low[at], self._high[at])

    def from_others(self, seen: Seen, columns: Ints) -> Reference:
        """Return what the other channels imply, in the range that one row may differ from it.

        A channel that switches between two levels is expected at the nearer one.
        """
        health, at = self._health, self._place[columns]
        views, watched = health.views, health.watched
        residuals = (seen.observed - seen.expected)[:, watched] / self._spread(seen, watched)
        implied = views.implied(residuals)
        related = views.columns(View.RELATION)
        above, below = health.limits.reach[:, 0, related][:, at]
        centre = implied[:, at] + health.limits.centre[related][at]
        low, high = (
            np.clip(edge, self._low[at], self._high[at])
            for edge in (centre - below, centre + above)
        )
        expected = views.levels.nearest(implied)[:, at]
        edges = np.minimum(low, expected), np.maximum(high, expected)
        return self._in_units(seen, columns, expected, *edges)

    def _in_units(self, seen: Seen, columns: Ints, *residuals: Floats | float) -> Reference:
        expected, spread = seen.expected[:, columns], self._spread(seen, columns)
        return Reference(*(expected + residual * spread for residual in residuals))

    def _spread(self, seen: Seen, columns: Ints) -> Floats:
        scale, profile = self._health.scale[self._place[columns]], self._health.expectation.profile
        return scale if profile is None else scale * profile.widening[:, columns][seen.phase]

    def _see(self, readings: Iterable[Reading]) -> Seen:
        none = np.empty((0, len(self.band)))
        parts: list[tuple[Floats, Floats, Floats, Ints]]
        parts = [(np.empty(0), none, none, np.empty(0, int))]
        for reading in readings:
            checked = reading.checked[:, None] & ~np.isnan(reading.values + self.band)
            expected = np.where(checked, reading.expected, np.nan)
            parts.append((reading.times, reading.values, expected, reading.phases))
        # The last tick of a run is filled up with blank rows.
        first, real = self._seen, slice(self._fed - self._seen)
        times, observed, expected, phases = (
            np.concatenate(part)[real] for part in zip(*parts, strict=True)
        )
        self._seen += len(times)
        return Seen(first, times, observed, expected, phases if self._health.cycle else None)
