"""Keeps count of what could not be checked, so that silence is not taken for health."""

import numpy as np

from cofault.healthy import Health, Reading
from cofault.healthy.tuning import TICK
from cofault.phrases import listing
from cofault.telemetry.chunks import Channel, Clock
from cofault.types import Bools

FEWEST_ROWS = 2 * TICK
_ENOUGH = 0.75


class Coverage:
    """The rows of one run, and how many of them were checked for each channel."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self.rows = self._checked = self._unfamiliar = self._blank = 0
        self._missing = np.zeros(len(health.watched), int)
        self._first_unfamiliar = self._last_unfamiliar = 0.0

    def add(self, reading: Reading, missing: Bools) -> None:
        """`missing` is (rows, watched), true where a channel has no residual."""
        self.rows += len(reading)
        self._checked += int(np.count_nonzero(reading.checked))
        if missing.any():
            self._missing += missing[reading.checked].sum(axis=0)
            self._blank += int(missing[reading.checked].all(axis=1).sum())
        if len(times := reading.times[reading.unfamiliar]):
            self._first_unfamiliar = self._first_unfamiliar if self._unfamiliar else times[0]
            self._last_unfamiliar = times[-1]
            self._unfamiliar += len(times)

    def verdict(self, channels: tuple[Channel, ...], clock: Clock) -> tuple[bool, tuple[str, ...]]:
        """Say whether enough was checked to call a quiet run healthy, and what was not."""
        health, notes = self._health, []
        if self._unfamiliar:
            first, last = map(clock.time, (self._first_unfamiliar, self._last_unfamiliar))
            notes.append(
                f"{self._unfamiliar} rows from {first} to {last} were checked for jumps at most: "
                "their inputs are missing, or in a mode never seen in training"
            )
        if settling := self.rows - self._checked - self._unfamiliar:
            notes.append(f"{settling} rows just after a command were not checked")
        if self._blank >= TICK:
            notes.append(f"{self._blank} rows had no value in any channel, and were not checked")
        fewest = max(FEWEST_ROWS, int(_ENOUGH * health.cycle.period) if health.cycle else 0)
        if self._checked < fewest:
            notes.append(f"too short to judge: {self._checked} rows checked, {fewest} needed")
            return False, tuple(notes)

        shares = np.minimum((1 - self._missing / self._checked) / health.presence, 1)
        if names := [channels[at].name for at in health.watched[shares < _ENOUGH]]:
            notes.append(f"unchecked for want of values, in much of the run: {listing(names)}")
        return bool(shares.mean() >= _ENOUGH and self._unfamiliar < TICK), tuple(notes)
