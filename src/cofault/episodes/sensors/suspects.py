"""The channels under suspicion, each followed from its onset until it reads right again."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cofault.episodes import kinds
from cofault.episodes.kinds import Misreadings
from cofault.episodes.sensors.habits import Habits
from cofault.episodes.sensors.onsets import Onsets
from cofault.episodes.sensors.rules import STRIDE, WINDOW
from cofault.episodes.sensors.scene import Scene
from cofault.healthy.columns import count_of, mean_of, zero_filled
from cofault.healthy.tuning import LAGS, LOOKBACK, TICK
from cofault.types import Bools, Floats, Ints

NEVER = -(2**62)
CLEARING = LOOKBACK + LAGS
"""The good rows that clear a suspect. By then no signal looks back on its bad ones."""
_MEMORY = 32 * STRIDE
"""The rows over which a channel is expected to fall back into line with its witnesses."""
_QUIET = 32
"""Between spikes, errors are this many times smaller than the greatest."""


class Manner(IntEnum):
    """What tells a suspect's bad rows from its good ones."""

    FROZEN = 0
    OFFSET = 1
    NOISY = 2
    SPIKY = 3


class Course(NamedTuple):
    """The recent rows of some suspects. Each array is (rows, channels), NaN before the onset.

    `values`, and the `references` that they should have been, are in the user's units.
    """

    channels: Ints
    rows: Ints
    values: Floats
    references: Floats
    errors: Floats
    changes: Floats
    expected: Floats
    apart: Floats


class Suspects:
    """Each array has an entry for each watched channel.

    A suspect is expected to go on from where it was before its onset, as its witnesses go on.

    Attributes
    ----------
    start, last
        The first bad row, and the last so far. `seconds` holds their times.
    misread_until
        The last bad row of the last fault that was named and is over.
    gradual
        Whether it was found by its level, with no sudden change.
    origin
        The residual that it had before the onset.
    size, unrest
        Its mean error and the root mean square of its changes, over the bad rows.
    calm
        The latter, before the onset.
    """

    def __init__(self, habits: Habits, scale: Floats) -> None:
        self._habits, self._scale, count = habits, scale, len(scale)
        self.open, self.named, self.gradual, self._fresh, self._crept = np.zeros((5, count), bool)
        self.manner, self.start, self.last, self._summed = np.zeros((4, count), int)
        self.strength, self.origin, self.size, self.unrest, self.calm = np.zeros((5, count))
        self._level, self._value, self._weight, self._bar = np.zeros((4, count))
        self.misread_until = np.full(count, NEVER)
        self.seconds = np.zeros((2, count))
        self.sums = Misreadings(scale)

    def begin(self, onsets: Onsets, scene: Scene, manner: Manner, *, gradual: bool = False) -> None:
        at = onsets.channels
        self.open[at] = self._fresh[at] = True
        self.manner[at], self.gradual[at], self.strength[at] = manner, gradual, onsets.strengths
        self.start[at] = self.last[at] = self._summed[at] = onsets.rows
        self.seconds[:, at] = scene.seconds(onsets.rows)
        self._value[at], self._weight[at] = scene.values(1, at)[0], 0

    def course(self, scene: Scene, trusted: Bools) -> Course:
        """Set every suspect beside what it should have read."""
        at = np.flatnonzero(self.open)
        oldest = np.where(self._fresh, self.start - 2 * STRIDE, scene.now)[at].min()
        count = max(scene.now - max(oldest, scene.oldest), WINDOW)
        rows, residuals = scene.rows(count), scene.residuals(count)
        implied = self._implied(residuals, trusted, at)
        heard = ~np.isnan(implied[-1]) & (self._habits.witnesses.count[at] > 0)
        own = residuals[:, at]
        apart, implied = own - implied, np.where(np.isnan(implied), mean_of(implied), implied)
        changes = np.diff(own, axis=0, prepend=np.nan)
        unshared = changes - np.diff(implied, axis=0, prepend=np.nan)
        changes = np.where(np.abs(unshared) < np.abs(changes), unshared, changes)

        # Witnesses come and go, so only their moves are carried on from one stride to the next.
        offset = self._level[at] - implied[-2 * STRIDE : -STRIDE].mean(axis=0)
        offset *= 1 - heard * STRIDE / _MEMORY
        if (fresh := self._fresh[at]).any():
            age = np.where(rows > self.misread_until[at] + 1, self.start[at] - rows, np.nan)
            before = np.where((age > 0) & (age <= TICK), own - implied, np.nan)
            offset = np.where(fresh, mean_of(before) * ~self.gradual[at], offset)
            origin = offset + mean_of(np.where(rows == self.start[at], implied, np.nan))
            calm = np.sqrt(mean_of(np.where((age > 0) & (age <= 2 * STRIDE), changes**2, np.nan)))
            self._set_out(at[fresh], origin[fresh], calm[fresh])
        expected = np.where(rows >= self.start[at], implied + offset, np.nan)
        self._level[at] = offset + implied[-STRIDE:].mean(axis=0)
        changes = np.where(rows >= self.start[at], changes, np.nan)
        readings = scene.values(count, at), scene.readings_for(expected, at)
        return Course(at, rows, *readings, own - expected, changes, expected, apart)

    def reconsider(self, course: Course, scene: Scene) -> None:
        """Choose the manner of each suspect that has no name yet, or whose spikes may be noise."""
        at, manner = course.channels, self.manner[course.channels]
        unsure = (~self.named[at] & (manner != Manner.FROZEN)) | (manner == Manner.SPIKY)
        if not (unsure := unsure & (self._fresh[at] | ~self.gradual[at])).any():
            return
        at, errors, changes = at[unsure], course.errors[:, unsure], course.changes[:, unsure]
        peak = zero_filled(np.abs(errors)).max(axis=0)
        noise = np.maximum(np.minimum(self.calm[at], peak / TICK), peak / _QUIET)
        trial = Misreadings(noise)
        trial.add(errors, np.zeros_like(errors))
        kind = trial.kinds()
        manner = np.select(
            [self.gradual[at], kind == kinds.SPIKE, kind == kinds.NOISE],
            [Manner.OFFSET, Manner.SPIKY, Manner.NOISY],
            Manner.OFFSET,
        )
        new = ~self.named[at] | (
            (manner == Manner.NOISY) & (peak > np.maximum(TICK * self.calm[at], self._bar[at]))
        )
        # Among many rows between spikes, a few are always some way out.
        bar = np.maximum(kinds.WRONG * noise, np.minimum(self._habits.most_jump[at], peak / 4))
        at, errors, changes = at[new], errors[:, new], changes[:, new]
        self.manner[at], self._bar[at] = manner[new], bar[new]
        self.size[at], self.unrest[at] = mean_of(errors), _unrest(changes, errors)
        entry = np.where(course.rows == self.start[at], zero_filled(np.abs(changes)), 0).max(axis=0)
        self._crept[at] = 2 * entry < np.abs(self.size[at])
        self.last[at] = self.start[at] = np.maximum(self.start[at], course.rows[0])
        self.seconds[:, at] = scene.seconds(self.start[at])

    def follow(self, course: Course, scene: Scene) -> Bools:
        """Extend each suspect over its bad rows, and mark those that have been cleared."""
        at, rows, manner = course.channels, course.rows, self.manner[course.channels]
        gains = np.select(
            [manner == Manner.FROZEN, manner == Manner.NOISY, manner == Manner.SPIKY],
            [
                np.where(course.values == self._value[at], 1.0, -WINDOW),
                self._unrest_gains(course),
                WINDOW * self.spikes(course),
            ],
            self._offset_gains(course),
        )
        known = ~np.isnan(np.where(manner == Manner.FROZEN, course.values, course.errors))
        totals = np.where(known & (rows > self.last[at]), zero_filled(gains), 0).cumsum(axis=0)
        grown = totals.max(axis=0) > 0
        # The change back to health is not itself a bad reading.
        ends = rows[totals.argmax(axis=0), 0] - (manner == Manner.NOISY)
        self.last[at[grown]] = ends[grown]
        self.seconds[1, at[grown]] = scene.seconds(ends[grown])
        self._tally(course)

        if (spiky := manner == Manner.SPIKY).any():
            good = np.where(self.spikes(course), np.nan, course.errors)[-TICK:]
            self._level[at[spiky]] += mean_of(good)[spiky]
        self._fresh[at] = False
        return np.asarray((known & (rows > self.last[at])).sum(axis=0) >= CLEARING)

    def spikes(self, course: Course) -> Bools:
        return np.asarray(np.abs(course.errors) > self._bar[course.channels])

    def _implied(self, residuals: Floats, trusted: Bools, at: Ints) -> Floats:
        witnesses = self._habits.witnesses
        implied = witnesses.testimony(residuals, trusted, at).mean(axis=0)
        implied[:, witnesses.count[at] == 0] = 0
        # When the plant moves them all, its witnesses are suspects for a while, but still right.
        if (alone := self.named[at] & np.isnan(implied[-1])).any():
            implied[:, alone] = witnesses.testimony(residuals, ~self.named, at[alone]).mean(axis=0)
        return np.asarray(implied)

    def _set_out(self, at: Ints, origin: Floats, calm: Floats) -> None:
        self.origin[at], self.calm[at] = origin, np.maximum(calm, self._habits.usual_departure[at])
        self.sums.reset(at, self.calm[at] * self._scale[at])

    def _unrest_gains(self, course: Course) -> Floats:
        unrest, calm = self.unrest[course.channels], self.calm[course.channels]
        bar = unrest * np.maximum(calm, unrest / self._habits.rules.unrest**2)
        return np.asarray(np.minimum(course.changes**2 / np.maximum(bar, calm**2) - 1, 3))

    def _offset_gains(self, course: Course) -> Floats:
        """A row is bad if it is nearer to the mean error than to none, or as noisy as the rest."""
        at = course.channels
        size = np.where(self.size[at] == 0, np.inf, self.size[at])
        shares, noisy = course.errors / size, self.unrest[at] > np.abs(size) / 4
        # After a jump back, what remains is how far the channel and its witnesses drifted apart.
        turns = (course.changes / size < -1 / 2) & (shares < 3 / 4) & (course.rows > self.last[at])
        habits = self._habits
        turns &= habits.witnesses.networked[at] | (np.abs(course.changes) > habits.most_jump[at])
        if (turned := turns.any(axis=0) & ~noisy & (self.manner[at] == Manner.OFFSET)).any():
            turn = turns.argmax(axis=0)
            left = np.maximum(shares[turn, np.arange(len(at))], 0)
            left = np.where(turned, left, 0)
            shares = shares - left * (course.rows >= course.rows[turn, 0])
            self._level[at] += left * self.size[at]
        apart = course.apart / size
        # What crept in has no jump to end it, so it ends where health might have put it too.
        rules, crept = self._habits.rules, self._crept[at]
        allowed = np.minimum(self._habits.most_error[at], rules.gross) / 2
        apart = np.where(crept & (np.abs(course.apart) < allowed), 0, apart)
        gains = np.clip(2 * np.fmin(shares, 2 * apart) - 1, -1, 1)
        return np.asarray(np.where(noisy, np.fmax(gains, self._unrest_gains(course)), gains))

    def _tally(self, course: Course) -> None:
        at, rows = course.channels, course.rows
        new = (rows >= self._summed[at]) & (rows <= self.last[at])
        errors, changes = (np.where(new, one, np.nan) for one in (course.errors, course.changes))
        self.sums.add(course.values, np.where(np.isnan(errors), np.nan, course.references), at)
        self._summed[at] = np.maximum(self._summed[at], self.last[at] + 1)
        self._weight[at] += count_of(errors)
        share = count_of(errors) / np.maximum(self._weight[at], 1) * self.named[at]
        self.size[at] += share * (mean_of(errors) - self.size[at])
        self.unrest[at] += share * (np.sqrt(mean_of(changes**2)) - self.unrest[at])


def _unrest(changes: Floats, errors: Floats) -> Floats:
    """Return the root mean square of the changes, without the one that began the fault."""
    later = np.where(np.cumsum(~np.isnan(errors), axis=0) > 1, changes, np.nan)
    return np.asarray(np.sqrt(mean_of(later**2)))
