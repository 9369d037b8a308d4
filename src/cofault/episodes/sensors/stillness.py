"""Freezes. At a plausible value they raise no alarm, so every row is checked for them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cofault.episodes.sensors.rules import LONGEST_STILL, STRIDE, Rules
from cofault.episodes.sensors.witnesses import Witnesses
from cofault.healthy.columns import by_tick
from cofault.healthy.tuning import TICK
from cofault.types import Bools, Floats, Ints

_NEAR = 0.05
"""The share of a channel's range that counts as one end of it."""


class Held(NamedTuple):
    """For some channels and each tick: the value, and the ticks for which it has been held.

    `missed` counts those of them in which most of the channel's witnesses moved.
    """

    channels: Ints
    values: Floats
    ticks: Ints
    missed: Ints


class Stopwatch:
    """Times how long the `timed` channels of one run hold their values."""

    def __init__(self, witnesses: Witnesses, watched: Ints, timed: Bools) -> None:
        self._witnesses, self._watched, self._timed = witnesses, watched, timed
        self._last = np.full(len(watched), np.nan)
        self._counts = np.zeros((2, len(watched)), int)

    def advance(self, values: Floats) -> Held | None:
        """Take whole ticks of all channels. Return None if no timed one held for a tick."""
        ends, last, before = values[TICK - 1 :: TICK, self._watched], self._last, self._counts
        same = ends == values[::TICK, self._watched]
        self._last, self._counts = ends[-1], np.zeros_like(before)
        if not len(some := np.flatnonzero(same.any(axis=0) & self._timed)):
            return None
        same &= ends == np.vstack([last, ends[:-1]])
        witnesses, own = self._witnesses, ends[:, some]
        held = same[:, some] & (by_tick(values[:, self._watched[some]]) == own[:, None]).all(axis=1)
        moved = (~same & ~np.isnan(ends))[:, witnesses.peers[some]]
        moving = (moved & np.isfinite(witnesses.slopes[some])).sum(axis=2)
        totals = np.cumsum([held, held & (2 * moving > witnesses.count[some])], axis=1)
        at_change = np.where(held, -before[:, None, some], totals)
        counts = totals - np.maximum.accumulate(at_change, axis=1)
        self._counts[:, some] = counts[:, -1]
        return Held(some, own, *counts)


@dataclass(frozen=True)
class Stillness:
    """How long each watched channel may hold a value.

    Attributes
    ----------
    extremes, rests : (2, watched)
        The least and greatest healthy reading, and whether the channel may stay near each, as when
        it is switched off.
    rows
        The rows that make a freeze anywhere else. Infinite for a channel with few states.
    missed
        The moves of its witnesses that it may miss. Infinite outside a network.
    """

    extremes: Floats
    rests: Bools
    rows: Floats
    missed: Floats

    @classmethod
    def learn(cls, values: Floats, witnesses: Witnesses, texts: Bools, rules: Rules) -> Self:
        """`values` is (rows, watched): healthy readings, in whole ticks."""
        numbers, count = np.arange(len(values), dtype=np.int32)[:, None], values.shape[1]
        changed = np.vstack([np.ones(count, bool), values[1:] != values[:-1]])
        spells = numbers + 1 - np.maximum.accumulate(changed * numbers)
        extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
        near = _near(values, extremes)
        between = spells.max(axis=0, where=~near.any(axis=0) & ~np.isnan(values), initial=0)
        at_extremes = np.array([spells.max(axis=0, where=one, initial=0) for one in near])
        rests = at_extremes > 2 * between
        longest = np.maximum(between, (at_extremes * ~rests).max(axis=0))
        # Witnesses can show that a channel should have moved. Without them, only time can.
        patience = rules.stillness * np.where(witnesses.count > 1, 1, 2)
        rows = np.where((between > 0) & ~texts, STRIDE + np.ceil(patience * (longest - 1)), np.inf)

        missed, timed = np.zeros(count), witnesses.networked & np.isfinite(rows)
        if held := Stopwatch(witnesses, np.arange(count), timed).advance(values):
            missed[held.channels] = held.missed.max(axis=0)
        return cls(extremes, rests, rows, np.where(timed, rules.stillness * (missed + 2), np.inf))

    @cached_property
    def timed(self) -> Bools:
        return np.asarray(np.isfinite(self.rows))

    def frozen(self, held: Held) -> Bools:
        """Mark (ticks, watched) where a channel has held its value for too long."""
        at, frozen = held.channels, np.zeros((len(held.ticks), len(self.rows)), bool)
        lowest, highest = self.extremes[:, at]
        needed = np.where(self.rows[at] > LONGEST_STILL, np.inf, self.rows[at])
        needed = np.where((held.values == 0) & ((lowest > 0) | (highest < 0)), STRIDE, needed)
        resting = (_near(held.values, self.extremes[:, at]) & self.rests[:, None, at]).any(axis=0)
        too_long = (held.ticks * TICK >= needed) & ~resting
        frozen[:, at] = too_long | (held.missed >= self.missed[at])
        return frozen


def _near(values: Floats, extremes: Floats) -> Bools:
    """Mark (2, rows, channels) where a value is about the least, and the greatest, in health."""
    return np.asarray(np.abs(values - extremes[:, None]) <= _NEAR * (extremes[1] - extremes[0]))
