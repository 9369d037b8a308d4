"""A run as it was read, put into a model's terms."""

import numpy as np

from cofault.errors import InputError
from cofault.phrases import listing
from cofault.telemetry.chunks import Chunk, Rows, Run
from cofault.telemetry.layout import Layout
from cofault.telemetry.matching import match
from cofault.telemetry.names import key
from cofault.types import Bools, Floats

_REPEATS = "rows that repeat a time stamp were left out"
_LONG_GAP_ROWS = 32


class Intake:
    """Converts the chunks of one run, in order. The rows do not depend on where chunks end.

    Attributes
    ----------
    notes
        What was missing, extra, converted or thinned.
    """

    def __init__(self, layout: Layout, run: Run) -> None:
        self._match = match(layout.channels, run.channels)
        if not self._match.shared:
            ours, theirs = ([c.name for c in side.channels] for side in (layout, run))
            raise InputError(
                f"{run.source} has none of the model's channels ({listing(ours, 4)}),"
                f" but {listing(theirs, 4)}"
            )
        self.notes = list(self._match.notes)
        if extra := [name for name in self._match.extra if name not in run.ignored]:
            expected = set(map(key, layout.ignored))
            if extra := [name for name in extra if key(name) not in expected]:
                self.notes.append(f"not in the model, and so not checked: {listing(extra, 40)}")

        self._layout = layout
        self._thin_to = self._check_rate(run)
        self._half_step = (run.step or 0.0) / 2
        # The seconds that one of the model's rows takes on this run's clock.
        self._row = 1.0 if run.clock.kind == "rows" else layout.step or run.step or 1.0
        self._origin = self._time = self._slot = self._kept_time = -np.inf
        self._gaps, self._longest_gap = 0, 0.0
        self._held = self._since = np.full(len(layout.channels), np.nan)
        self._repeats = _Repeats(layout.periods, self._row) if layout.periods else None

    def convert(self, chunk: Chunk) -> Rows:
        """Return the chunk's rows; fewer, or none, if the run is thinned or repeats a stamp."""
        times, values = chunk.times, self._match.apply(chunk.values)
        if len(times) and (times[0] == self._time or (times[1:] == times[:-1]).any()):
            new = np.diff(times, prepend=self._time) > 0
            times, values = times[new], values[new]
            self.notes += [] if _REPEATS in self.notes else [_REPEATS]
        fresh = ~np.isnan(values)
        if not len(times):
            return Rows(times, values, fresh)
        steps = np.diff(times, prepend=times[0] if self._time == -np.inf else self._time)
        if self._layout.step and (longest := float(steps.max())) > _LONG_GAP_ROWS * self._row:
            self._gaps += int(np.count_nonzero(steps > _LONG_GAP_ROWS * self._row))
            self._longest_gap = max(self._longest_gap, longest)
        self._time = times[-1]
        if self._repeats:
            fresh &= ~self._repeats.find(times, values)
        if not self._thin_to and fresh.all():
            self._held, self._since = values[-1].copy(), np.full(values.shape[1], times[-1])
            return Rows(times, values, fresh)

        values, since = self._hold(times, values, fresh)
        if self._thin_to:
            kept = self._on_beat(times)
            times, values, since = times[kept], values[kept], since[kept]
            before = np.concatenate([[self._kept_time], times])
            fresh, self._kept_time = (since > before[:-1, None]) & ~np.isnan(values), before[-1]
        return Rows(times, values, fresh)

    def gap_notes(self) -> list[str]:
        """Return a note on the long stretches so far in which no rows came, if there are any."""
        gaps = f"{self._gaps} long gap{'s' * (self._gaps > 1)}"
        return [f"no rows came in {gaps}, of up to {self._longest_gap:.7g} s"] if self._gaps else []

    def _check_rate(self, run: Run) -> float | None:
        """Return the step to thin the run to, if it is faster than the model."""
        ours, theirs = self._layout.step, run.step
        if ours is not None and run.clock.kind == "rows":
            self.notes.append(
                "there is no time column, so times are row numbers, from 0;"
                f" the rows must come at the model's rate, one every {ours:g} s"
            )
        if ours is None or theirs is None:
            return None
        if theirs > ours * self._layout.leeway:
            raise InputError(
                f"{run.source}: run {run.name} has a row every {theirs:g} s, but the model learnt"
                f" from one every {ours:g} s; export it at that rate, or fit a model at this one"
            )
        if theirs * self._layout.leeway >= ours:
            return None
        self.notes.append(f"rows {theirs:g} s apart were thinned to the model's {ours:g} s")
        return ours

    def _hold(self, times: Floats, values: Floats, fresh: Bools) -> tuple[Floats, Floats]:
        """Carry each sample forward for its channel's hold. Also return when each was taken."""
        latest = np.maximum.accumulate(fresh * np.arange(1, len(times) + 1)[:, None], axis=0)
        held = np.take_along_axis(np.vstack([self._held, values]), latest, axis=0)
        since = np.where(latest > 0, times[latest - 1], self._since)
        self._held, self._since = held[-1].copy(), since[-1].copy()
        holds = np.multiply(self._layout.holds, self._row / (self._layout.step or 1.0))
        held[times[:, None] - since > holds] = np.nan
        return held, since

    def _on_beat(self, times: Floats) -> Bools:
        """Pick the first row of each of the model's steps. Averaging would hide the noise."""
        self._origin = times[0] if self._origin == -np.inf else self._origin
        slots = np.floor((times - self._origin + self._half_step) / self._row)
        kept, self._slot = np.diff(slots, prepend=self._slot) > 0, slots[-1]
        return np.asarray(kept)


class _Repeats:
    """Finds the cells that an exporter filled in with a slow channel's last value."""

    def __init__(self, periods: tuple[int, ...], row: float) -> None:
        self._slow = np.flatnonzero(np.array(periods) > 1)
        self._period, self._row = np.array(periods)[self._slow] * row, row
        self._value = self._changed = self._cycle = np.full(len(self._slow), np.nan)

    def find(self, times: Floats, values: Floats) -> Bools:
        """An unchanged value counts as a new sample once a period, so a stuck sensor shows."""
        slow = values[:, self._slow]
        same = slow == np.vstack([self._value, slow[:-1]])
        changed = np.fmax.accumulate(
            np.vstack([self._changed, np.where(same, np.nan, times[:, None])])
        )[1:]
        cycle = np.floor((times[:, None] - changed + self._row / 2) / self._period)
        repeats = np.zeros(values.shape, bool)
        repeats[:, self._slow] = same & (cycle == np.vstack([self._cycle, cycle[:-1]]))
        self._value, self._changed, self._cycle = slow[-1], changed[-1], cycle[-1]
        return repeats
