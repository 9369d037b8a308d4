"""A repeating cycle: finding its period, and matching rows to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import mean_of
from cofault.healthy.tuning import TICK
from cofault.types import Floats, Ints

LONGEST_PERIOD = 2048
_FEWEST_CYCLES = 5
_LAGS = (1, 4, 16, 64)
_PLAIN_SHARE, _CLEARLY_MORE = 0.7, 0.1
_NEAR_A_DAY = 0.02
_CONVINCING = 0.4


@dataclass(frozen=True)
class Cycle:
    """The rhythm of a plant, read from its changes so that an offset or a drift cannot upset it.

    Attributes
    ----------
    scale : (channels,)
        The size of a usual change. Infinite for a channel that takes no part.
    beat : (period, channels)
        The mean scaled change at each phase.
    lag
        The rows over which a change is taken.
    at_midnight
        The phase then, if the cycle is daily and keeps to the clock.
    """

    scale: Floats
    beat: Floats
    lag: int
    at_midnight: float | None = None

    @property
    def period(self) -> int:
        return len(self.beat)

    @classmethod
    def find(cls, stretches: list[Floats], least_share: float, day: int) -> Self | None:
        """Return the cycle whose phase explains `least_share` of the changes, if there is one.

        Either each stretch is one cycle, or the stretches repeat within themselves. A period
        near the rows of a `day` is taken to be that.
        """
        scale = _usual_change(stretches, 1)
        changes = [_changes(stretch, scale, 1) for stretch in stretches]
        usual_length = int(np.bincount([len(stretch) for stretch in stretches]).argmax())
        best, needed = None, least_share
        for period in (_repeat_length(changes, least_share, day), usual_length):
            beat, share = _beat(changes, period)
            # One channel may ripple faster than the whole plant repeats, and explain a part.
            if share > needed:
                best, needed = cls(scale, beat, 1), share + _CLEARLY_MORE
        return best or cls._find_in_some_channels(stretches, day)

    @classmethod
    def _find_in_some_channels(cls, stretches: list[Floats], day: int) -> Self | None:
        """Find a cycle that few channels follow, or one too smooth to show from row to row."""
        best, needed = None, _PLAIN_SHARE
        for lag in _LAGS:
            scale = _usual_change(stretches, lag)
            likeness = _likeness([_changes(stretch, scale, lag) for stretch in stretches])
            later = np.minimum.accumulate(likeness, axis=0) < 0
            repeating = (likeness * later).max(axis=0) > _PLAIN_SHARE * likeness[0]
            if not repeating.any():
                continue
            scale = np.where(repeating, scale, np.inf)
            changes = [_changes(stretch, scale, lag) for stretch in stretches]
            period = _repeat_length(changes, _CLEARLY_MORE, day)
            beat, share = _beat(changes, period)
            if period >= 4 * lag and share > needed:
                best, needed = cls(scale, beat, lag), share + _CLEARLY_MORE / 2
        return best

    def lock(self, rows: Floats) -> Ints:
        """Return the phases of up to one period of consecutive rows."""
        return (_best_phase(self._changes_in(rows), self.beat) + np.arange(len(rows))) % self.period

    def corrected(self, rows: Floats, first: int) -> int:
        """Return the first phase of one period of rows: `first`, unless they plainly say otherwise.

        So the phase holds when the channels that carry the cycle break.
        """
        changes = self._changes_in(rows)
        best = _best_phase(changes, self.beat)
        shown = (changes * np.roll(self.beat, -best, axis=0)).sum()
        return best if shown > _CONVINCING * (self.beat**2).sum() else first

    def _changes_in(self, rows: Floats) -> Floats:
        return _changes(rows, self.scale, self.lag, wrap=self.lag > 1 and len(rows) == self.period)


@dataclass(frozen=True)
class Profile:
    """By phase and channel, the healthy offset, and how much wider than usual the scatter is."""

    offset: Floats
    widening: Floats

    @classmethod
    def learn(cls, residuals: Floats, phases: Ints, period: int) -> Self:
        order = np.argsort(phases, kind="stable")
        groups = np.split(residuals[order], np.searchsorted(phases[order], np.arange(1, period)))
        offset = np.array([mean_of(group) for group in groups])
        spread = np.sqrt([mean_of((g - mean) ** 2) for g, mean in zip(groups, offset, strict=True)])
        usual = spread.mean(axis=0)
        return cls(offset, np.maximum(spread / np.where(usual > 0, usual, 1), 1))


def _starts(rows: int, period: int) -> range:
    return range(0, rows - period + 1, period)


def _usual_change(stretches: list[Floats], lag: int) -> Floats:
    scale = np.sqrt(mean_of(np.concatenate([rows[lag:] - rows[:-lag] for rows in stretches]) ** 2))
    return np.where(scale > 0, scale, np.inf)


def _changes(rows: Floats, scale: Floats, lag: int, *, wrap: bool = False) -> Floats:
    """Return scaled changes, softened so that one wild reading cannot decide the phase."""
    changes = (rows - np.roll(rows, lag, axis=0)) / scale
    if not wrap:
        changes[:lag] = 0
    return np.asarray(np.arcsinh(np.nan_to_num(changes, posinf=0, neginf=0)))


def _beat(changes: list[Floats], period: int) -> tuple[Floats, float]:
    """Return the mean change at each phase, and the share of most cycles that it explains."""
    cycles = []
    if TICK <= period <= LONGEST_PERIOD:
        cycles = [c[at : at + period] for c in changes for at in _starts(len(c), period)]
    if len(cycles) < _FEWEST_CYCLES:
        return changes[0][:0], 0.0
    # The first cycle sets phase 0. Every other one is turned to match a beat that it has no part
    # in, or noise would be turned into a likeness of itself.
    total, shared = cycles[0].copy(), []
    for count, cycle in enumerate(cycles[1:], start=1):
        turned = np.roll(cycle, _best_phase(cycle, total), axis=0)
        shared.append((turned * total).sum() / count)
        total += turned
    # A rhythm that comes and goes, like a satellite's spin in sunlight, is no cycle.
    energy = np.mean([(cycle**2).sum() for cycle in cycles])
    return total / len(cycles), float(np.quantile(shared, 0.25) / energy) if energy else 0.0


def _best_phase(changes: Floats, beat: Floats) -> int:
    """Return the phase of the first row under which `changes` best match `beat`."""
    period = len(beat)
    spectrum = np.fft.rfft(beat, axis=0) * np.fft.rfft(changes, period, axis=0).conj()
    match = np.fft.irfft(spectrum.sum(axis=1), period)
    if len(changes) < period:
        window = np.fft.rfft(np.ones(len(changes)), period).conj()
        match -= np.fft.irfft(np.fft.rfft((beat**2).sum(axis=1)) * window, period) / 2
    return int(match.argmax())


def _likeness(changes: list[Floats]) -> Floats:
    """Return (lags, channels): the mean product of changes that lie each lag apart."""
    products = np.zeros((LONGEST_PERIOD + 1, changes[0].shape[1]))
    pairs = np.zeros((LONGEST_PERIOD + 1, 1))
    for stretch in changes:
        stretch = stretch[: _FEWEST_CYCLES * LONGEST_PERIOD]
        lags = min(len(stretch) // 2, LONGEST_PERIOD) + 1
        power = np.abs(np.fft.rfft(stretch, 2 * len(stretch), axis=0)) ** 2
        products[:lags] += np.fft.irfft(power, axis=0)[:lags]
        pairs[:lags, 0] += len(stretch) - np.arange(lags)
    return np.asarray(products / np.maximum(pairs, 1))


def _repeat_length(changes: list[Floats], least_share: float, day: int) -> int:
    """Return the shortest lag at which the changes repeat about as well as at any, or 0."""
    likeness = _likeness(changes).sum(axis=1)
    # A smooth signal is like itself at short lags, so look only past its first unlikeness.
    unlike = max(int((likeness < 0).argmax()), TICK)
    later, best = likeness[unlike:], likeness[unlike:].max(initial=0)
    if best <= least_share * likeness[0]:
        return 0
    first = int((later >= (1 - least_share) * best).argmax())
    lobe = later[first:][: int((np.append(later[first:], -1) < best / 2).argmax()) or 1]
    period = unlike + first + int(lobe.argmax())
    return day if abs(period - day) < _NEAR_A_DAY * day else period
