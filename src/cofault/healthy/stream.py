"""One run's rows, turned into signals as they arrive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.health import Health
from cofault.healthy.phases import UNKNOWN, Phaser
from cofault.healthy.record import LARGEST, after_gaps, rows_since
from cofault.healthy.tuning import LOOKBACK, TICK
from cofault.telemetry.chunks import Channel
from cofault.types import Bools, Floats, Ints

_BATCH = 64 * TICK
_WILDEST = 1e12


@dataclass(frozen=True)
class Reading:
    """Consecutive rows, set against health. Every field has one entry for each row.

    Attributes
    ----------
    values, expected : (rows, channels)
    checked
        False in a mode never seen, and while the plant settles after a command.
    unfamiliar
        True in a mode never seen, and at an unknown place in the cycle.
    residuals : (rows, watched)
    signals : (rows, signals)
        Centred on their healthy means.
    """

    times: Floats
    values: Floats
    expected: Floats
    phases: Ints
    checked: Bools
    unfamiliar: Bools
    residuals: Floats
    signals: Floats

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(*(field[rows] for field in vars(self).values()))

    @classmethod
    def join(cls, readings: Sequence[Self]) -> Self:
        if len(readings) == 1:
            return readings[0]
        fields = zip(*(vars(reading).values() for reading in readings), strict=True)
        return cls(*(np.concatenate(parts) for parts in fields))


class Stream:
    """Holds rows back until they fill a tick and their phase is known."""

    def __init__(self, health: Health, channels: tuple[Channel, ...]) -> None:
        self._health = health
        self._texts = [at for at, channel in enumerate(channels) if channel.states]
        self._phaser = Phaser(health.cycle, health.step) if health.cycle else None
        self._times: Floats = np.empty(0)
        self._values: Floats = np.empty((0, len(channels)))
        self._phases: Ints = np.empty(0, int)
        self._last_time, self._last_values = np.nan, np.full(len(channels), np.nan)
        self._last_residuals: Floats = np.zeros((LOOKBACK, len(health.watched)), np.float32)
        self._last_familiar: Bools = np.ones(LOOKBACK, bool)
        self._age = self._since_command = 0

    def feed(self, times: Floats, values: Floats) -> Iterator[Reading]:
        """Yield the whole ticks that these rows complete, in batches of bounded size."""
        self._times = np.concatenate([self._times, times])
        values = np.clip(values, -LARGEST, LARGEST)
        self._values = np.concatenate([self._values, values]) if len(self._values) else values
        phaser = self._phaser
        phases = phaser.feed(times, values, last=False) if phaser else np.zeros(len(times), int)
        self._phases = np.concatenate([self._phases, phases])
        return self._release(len(self._phases) // TICK * TICK)

    @property
    def held(self) -> int:
        return len(self._times)

    def finish(self) -> Iterator[Reading]:
        """Yield the rows still held, and then blank rows up to the end of their tick."""
        if not self.held:
            return iter(())
        if self._phaser:
            rest = self._phaser.feed(self._times[:0], self._values[:0], last=True)
            self._phases = np.append(self._phases, rest)
        blanks = -self.held % TICK
        self._times = np.append(self._times, np.full(blanks, self._times[-1]))
        self._values = np.vstack([self._values, np.full((blanks, self._values.shape[1]), np.nan)])
        self._phases = np.append(self._phases, np.zeros(blanks, int))
        return self._release(self.held)

    def _release(self, rows: int) -> Iterator[Reading]:
        times, values, phases = self._times[:rows], self._values[:rows], self._phases[:rows]
        self._times, self._values = self._times[rows:], self._values[rows:]
        self._phases = self._phases[rows:]
        batches = (slice(start, start + _BATCH) for start in range(0, rows, _BATCH))
        return (self._read(times[batch], values[batch], phases[batch]) for batch in batches)

    def _read(self, times: Floats, values: Floats, phases: Ints) -> Reading:
        health = self._health
        placed, phases = phases != UNKNOWN, np.maximum(phases, 0)
        expected, departures, familiar = health.expectation.compare(values, phases)
        departures[~placed], familiar = np.nan, familiar & placed
        for column in self._texts:
            departures[values[:, column] < 0, column] = -np.inf
        if len(health.watched) < values.shape[1]:
            departures = departures[:, health.watched]
        departures /= health.scale
        residuals = np.clip(departures, -_WILDEST, _WILDEST, out=departures).astype(np.float32)

        age = rows_since(after_gaps(times, self._last_time, health.step), self._age)
        self._age, self._last_time = int(age[-1]) + 1, times[-1]
        settled = np.ones(len(times), bool)
        if (inputs := health.expectation.inputs).settle:
            # A command may have come just before the recording began.
            commanded = inputs.commanded(values, self._last_values) | (age == 0)
            since = rows_since(commanded, self._since_command)
            self._since_command, self._last_values = int(since[-1]) + 1, values[-1]
            settled = since >= inputs.settle
            residuals[~settled] = np.nan

        context = np.concatenate([self._last_residuals, residuals])
        known_modes = np.concatenate([self._last_familiar, familiar])
        self._last_residuals, self._last_familiar = context[-LOOKBACK:], known_modes[-LOOKBACK:]
        signals = health.views.look(context, age, known_modes)
        signals -= health.limits.centre
        checked, unfamiliar = settled & familiar, settled & ~familiar
        return Reading(times, values, expected, phases, checked, unfamiliar, residuals, signals)
