"""Keeps count of what could not be checked, so that silence is not taken for health."""

import numpy as np

from cofault.healthy import Health, Reading
from cofault.healthy.columns import streaks
from cofault.healthy.tuning import TICK
from cofault.phrases import listing
from cofault.telemetry.chunks import Channel, Clock
from cofault.types import Bools, Floats

FEWEST_ROWS = 2 * TICK
LONG_ROWS = 4 * TICK
"""Values missing for this long are an outage, not a dropout."""
_ENOUGH = 0.75
_NOTABLE = 0.1
_LEEWAY = 1.5
"""By this factor a run may lack more values than the training data did."""


class Outages:
    """Finds the stretches in which no channel has a new value."""

    def __init__(self, width: int) -> None:
        self.rows = self.longest = self._lasting = 0
        self._last = np.full(width, np.nan)

    def add(self, values: Floats) -> None:
        """`values` is (rows, watched). A slow channel's held value is no sign of life."""
        if not len(values):
            return
        missing, before = np.isnan(values), self._last
        self._last = values[-1].copy()
        if not missing.any():
            self._lasting = 0
            return
        held = values == np.vstack([before, values[:-1]])
        blank = (missing | held).all(axis=1) & (missing.mean(axis=1) >= 0.5)
        ages = streaks(blank[:, None], self._lasting)[:, 0]
        self.rows += int(blank.sum())
        self.longest, self._lasting = max(self.longest, int(ages.max())), int(ages[-1])

    def are_unusual(self, rows: int, usual_share: float) -> bool:
        """Whether one was long, and they took more of the run's `rows` than training showed."""
        return self.longest >= LONG_ROWS and self.rows > _LEEWAY * usual_share * rows


class Coverage:
    """The rows of one run, and how many of them were checked for each channel."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self.rows = self._checked = self._unfamiliar = self._blank = 0
        self._outages = Outages(len(health.watched))
        self._missing = np.zeros(len(health.watched), int)
        self._first_unfamiliar = self._last_unfamiliar = 0.0

    def add(self, reading: Reading, missing: Bools) -> None:
        """`missing` is (rows, watched), true where a channel has no residual."""
        self.rows += len(reading)
        self._checked += int(np.count_nonzero(reading.checked))
        telling = reading.values if missing.any() else reading.values[-1:]
        self._outages.add(telling[:, self._health.watched])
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
        daily = health.cycle is not None and health.cycle.at_midnight is not None
        if self._unfamiliar:
            why = "their inputs are missing, or in a mode never seen in training"
            if daily and clock.kind in ("rows", "seconds"):
                why = "the model follows the time of day, which needs time stamps"
            elif health.cycle and not daily:
                why += ", or too few came together to find their place in the cycle"
            first, last = map(clock.time, (self._first_unfamiliar, self._last_unfamiliar))
            notes.append(
                f"{self._unfamiliar} rows from {first} to {last} were checked for jumps at most: "
                + why
            )
        if settling := self.rows - self._checked - self._unfamiliar:
            among = f" of {self.rows}" if settling > _NOTABLE * self.rows else ""
            notes.append(f"{settling}{among} rows just after a command were not checked")
        blank = self._outages.rows
        dead = self._outages.are_unusual(self.rows, 1 - float(health.presence.max()))
        if dead or self._blank >= TICK:
            blank = max(blank, self._blank)
            notes.append(f"{blank} rows had no value in any channel, and were not checked")
        period = health.cycle.period if health.cycle and not daily else 0
        fewest = max(FEWEST_ROWS, int(_ENOUGH * period))
        if self._checked < fewest:
            notes.append(f"too short to judge: {self._checked} rows checked, {fewest} needed")
            return False, tuple(notes)

        shares = np.minimum((1 - self._missing / self._checked) / health.presence, 1)
        if names := [channels[at].name for at in health.watched[shares < _ENOUGH]]:
            notes.append(f"unchecked for want of values, in much of the run: {listing(names)}")
        usual = _LEEWAY * (1 - health.presence) * self._checked
        patchy = (self._missing - blank - usual >= LONG_ROWS) & (shares >= _ENOUGH)
        if names := [channels[at].name for at in health.watched[patchy]]:
            notes.append(f"unchecked for want of values, in part of the run: {listing(names)}")
        return bool(shares.mean() >= _ENOUGH and self._unfamiliar < TICK and not dead), tuple(notes)
