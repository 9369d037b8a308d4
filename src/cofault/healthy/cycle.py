"""A repeating cycle: finding its period, and a row's place in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import mean_of
from cofault.healthy.tuning import TICK
from cofault.types import Floats, Ints

LONGEST_PERIOD = 2048
_FEWEST_CYCLES = 5


@dataclass(frozen=True)
class Cycle:
    """The rhythm of a plant, read from its changes so that an offset or a drift cannot upset it.

    Attributes
    ----------
    scale : (channels,)
        The size of a usual change.
    beat : (period, channels)
        The mean scaled change at each phase.
    """

    scale: Floats
    beat: Floats

    @property
    def period(self) -> int:
        return len(self.beat)

    @classmethod
    def find(cls, stretches: list[Floats], least_share: float) -> Self | None:
        """Return the cycle whose phase explains `least_share` of the changes, if there is one.

        Either each stretch is one cycle, or the stretches repeat within themselves.
        """
        every = np.concatenate([np.diff(stretch, axis=0) for stretch in stretches])
        scale = np.sqrt(mean_of(every**2))
        scale[scale == 0] = np.inf
        changes = [_changes(stretch, scale) for stretch in stretches]
        usual_length = int(np.bincount([len(stretch) for stretch in stretches]).argmax())
        for period in (_repeat_length(changes, least_share), usual_length):
            if not TICK <= period <= LONGEST_PERIOD:
                continue
            cycles = [c[at : at + period] for c in changes for at in _starts(len(c), period)]
            if len(cycles) < _FEWEST_CYCLES:
                continue
            # The first cycle sets phase 0. Every other one is turned to match a beat that it
            # has no part in, or noise would be turned into a likeness of itself.
            total, shared = cycles[0].copy(), []
            for count, cycle in enumerate(cycles[1:], start=1):
                turned = np.roll(cycle, _best_phase(cycle, total), axis=0)
                shared.append((turned * total).sum() / count)
                total += turned
            # A rhythm that comes and goes, like a satellite's spin in sunlight, is no cycle.
            energy = np.mean([(cycle**2).sum() for cycle in cycles])
            if np.quantile(shared, 0.25) > least_share * energy:
                return cls(scale, total / len(cycles))
        return None

    def lock(self, rows: Floats) -> Ints:
        """Return the phases of up to one period of consecutive rows."""
        first = _best_phase(_changes(rows, self.scale), self.beat)
        return (first + np.arange(len(rows))) % self.period


class Phaser:
    """Gives the rows of one run their phases. It locks on afresh in each cycle, so the phase may
    slip, and so it holds back up to one period of rows."""

    def __init__(self, cycle: Cycle) -> None:
        self._cycle = cycle
        self._rows: Floats = np.empty((0, len(cycle.scale)))
        self._done = 0

    def feed(self, rows: Floats, last: bool) -> Ints:
        """Return the phases of as many further rows as can be told."""
        period = self._cycle.period
        rows = np.concatenate([self._rows, rows])
        phases = [np.empty(0, int)]
        while len(rows) - self._done >= period or (last and len(rows) > self._done):
            stop = min(self._done + period, len(rows))
            phases.append(self._cycle.lock(rows[max(stop - period, 0) : stop])[self._done - stop :])
            self._done = stop
        spare = max(self._done - period, 0)
        self._rows, self._done = rows[spare:].copy(), self._done - spare
        return np.concatenate(phases)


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


def _changes(rows: Floats, scale: Floats) -> Floats:
    """Return scaled changes, softened so that one wild reading cannot decide the phase."""
    changes = np.diff(rows, axis=0, prepend=rows[:1]) / scale
    return np.asarray(np.arcsinh(np.nan_to_num(changes, posinf=0, neginf=0)))


def _best_phase(changes: Floats, beat: Floats) -> int:
    """Return the phase of the first row under which `changes` best match `beat`."""
    period = len(beat)
    spectrum = np.fft.rfft(beat, axis=0) * np.fft.rfft(changes, period, axis=0).conj()
    match = np.fft.irfft(spectrum.sum(axis=1), period)
    if len(changes) < period:
        window = np.fft.rfft(np.ones(len(changes)), period).conj()
        match -= np.fft.irfft(np.fft.rfft((beat**2).sum(axis=1)) * window, period) / 2
    return int(match.argmax())


def _repeat_length(changes: list[Floats], least_share: float) -> int:
    """Return the shortest lag at which the changes repeat about as well as at any, or 0."""
    products, pairs = np.zeros(LONGEST_PERIOD + 1), np.zeros(LONGEST_PERIOD + 1)
    for stretch in changes:
        stretch = stretch[: _FEWEST_CYCLES * LONGEST_PERIOD]
        lags = min(len(stretch) // 2, LONGEST_PERIOD) + 1
        power = (np.abs(np.fft.rfft(stretch, 2 * len(stretch), axis=0)) ** 2).sum(axis=1)
        products[:lags] += np.fft.irfft(power)[:lags]
        pairs[:lags] += len(stretch) - np.arange(lags)
    likeness = products / np.maximum(pairs, 1)
    # A smooth signal is like itself at short lags, so look only past its first unlikeness.
    unlike = max(int((likeness < 0).argmax()), TICK)
    later, best = likeness[unlike:], likeness[unlike:].max(initial=0)
    if best <= least_share * likeness[0]:
        return 0
    peaks = (later >= (1 - least_share) * best) & (later >= np.append(later[1:], 0))
    return unlike + int(peaks.argmax())
