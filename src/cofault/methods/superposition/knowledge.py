"""Everything that was learnt about the named faults."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cofault.methods.superposition.libraries.base import Library
from cofault.methods.superposition.libraries.behaviour import BehaviourLibrary
from cofault.methods.superposition.libraries.snapshots import SnapshotLibrary
from cofault.methods.superposition.sentry import Sentry
from cofault.types import Floats, Ints

PLAIN, FAINT = 1.0, 0.25
"""The strengths of symptoms that shift a channel by its healthy spread, and by half of it."""


@dataclass(frozen=True)
class Symptoms:
    """What one fault does to each channel, in units of the channel's healthy spread.

    Attributes
    ----------
    shifts : (phases, channels)
        There is one phase unless faults are judged by whole cycles.
    spreads : (channels,)
    lull
        The most rows for which it was seen to lie quiet while it lasted.
    """

    shifts: Floats
    spreads: Floats
    lull: int = 0

    @property
    def strengths(self) -> Floats:
        """Return how plainly each channel shows the fault."""
        return np.asarray((self.shifts**2).mean(axis=0) + spread_strength(self.spreads))


def spread_strength(ratios: Floats) -> Floats:
    """Put a spread that is too wide, or too narrow, on the scale of a squared shift."""
    squares = np.maximum(ratios, 0.1) ** 2
    return np.asarray(squares - 1 - np.log(squares))


@dataclass(frozen=True)
class Calibration:
    """What trials on examples left out of the fit have set.

    Attributes
    ----------
    most_leftover
        Known faults seldom leave more than this unexplained.
    odds
        The log odds that a name is right: a constant, and a slope on the log of its gain.
    """

    most_leftover: float
    odds: tuple[float, ...]

    def confidence(self, gain: float) -> float:
        log_odds = self.odds[0] + self.odds[1] * np.log(max(gain, 1e-3))
        return min(float(1 / (1 + np.exp(-log_odds))), 0.99)


@dataclass(frozen=True)
class Knowledge:
    """The signatures, in one of the two libraries, and what is needed to report them.

    Attributes
    ----------
    channels, scales
        The positions of the channels that are read, and the healthy spread of each residual.
    longest_still
        For each, the most rows for which it holds a value unless it is frozen. Infinite if no
        known fault freezes it.
    patterns
        The positions in `faults` behind each signature.
    symptoms
        One for each fault.
    """

    faults: tuple[str, ...]
    channels: Ints
    scales: Floats
    longest_still: Floats
    patterns: tuple[tuple[int, ...], ...]
    symptoms: tuple[Symptoms, ...]
    calibration: Calibration
    behaviour: BehaviourLibrary | None
    snapshots: SnapshotLibrary | None
    sentry: Sentry | None = None

    def __post_init__(self) -> None:
        if (self.behaviour is None) == (self.snapshots is None):
            raise ValueError("there must be exactly one library of signatures")

    @property
    def library(self) -> Library:
        library = self.behaviour or self.snapshots
        assert library is not None
        return library

    @cached_property
    def strengths(self) -> Floats:
        """(faults, channels): how plainly each channel shows each fault."""
        return np.array([one.strengths for one in self.symptoms])

    def pattern_strengths(self, pattern: int) -> Floats:
        return np.asarray(self.strengths[list(self.patterns[pattern])].max(axis=0))

    def pattern_of(self, fault: int) -> int | None:
        """Return the smallest pattern that holds a fault."""
        return next((at for at, faults in enumerate(self.patterns) if fault in faults), None)

    def names(self, patterns: Iterable[int], but: str | None = None) -> tuple[str, ...]:
        """Return the sorted names of the faults in some patterns."""
        names = {self.faults[fault] for at in patterns for fault in self.patterns[at]}
        return tuple(sorted(name for name in names if name != but))
