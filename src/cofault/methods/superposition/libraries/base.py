"""What the search needs from a library of signatures, whichever way that reads the rows.

A *pattern* is what one signature describes: a single fault, or faults that were only seen together.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from cofault.healthy.columns import mean_of
from cofault.methods.superposition.libraries.algebra import fill_gaps
from cofault.types import Bools, Floats


class Part(NamedTuple):
    """One pattern, at a multiple of the strength that it had in training.

    An `echo` is the plant's recovery after the pattern has cleared: its onset in reverse.
    """

    pattern: int
    severity: float = 1.0
    echo: bool = False


Claim: TypeAlias = frozenset[Part]


@dataclass(frozen=True)
class Stretch:
    """Residuals to explain, in units of each channel's healthy spread.

    Attributes
    ----------
    before, rows : (rows, channels)
        The lead-in, and the stretch itself. NaN where a cell was not checked.
    phase
        The place of the first row in the repeating cycle.
    noise
        How many recordings were added to make it, each with its own healthy noise.
    """

    before: Floats
    rows: Floats
    phase: int = 0
    noise: int = 1

    @property
    def missing(self) -> Bools:
        """The channels that lack most of the values that others have."""
        absent = np.isnan(self.rows)
        blank = absent.all(axis=1).sum()
        return np.asarray(2 * (absent.sum(axis=0) - blank) >= len(absent) - blank)

    @property
    def filled(self) -> Floats:
        """The lead-in and the rows, with no gaps.

        A value is held for two rows. Beyond that the mean stands in, since one noisy value, held
        for long, would pass for a shift.
        """
        rows, absent = self.rows, np.isnan(self.rows)
        if absent.any():
            long_gone = absent & np.roll(absent, 1, axis=0) & np.roll(absent, 2, axis=0)
            rows = np.where(long_gone, mean_of(rows), rows)
        return fill_gaps(np.vstack([self.before, rows]))

    def split(self, row: int) -> tuple["Stretch", "Stretch"]:
        """Return the rows before `row` and those from it on, each with its lead-in."""
        before = np.vstack([self.before, self.rows[:row]])[row:]
        late = Stretch(before, self.rows[row:], self.phase + row, self.noise)
        return Stretch(self.before, self.rows[:row], self.phase, self.noise), late


class Leftover(NamedTuple):
    """What a claim does not explain.

    Attributes
    ----------
    size
        About 1 for noise alone.
    by_channel
        Each channel's share in it.
    row_gains
        For each row, the log odds that it is there.
    """

    size: float
    by_channel: Floats
    row_gains: Floats


Novelty: TypeAlias = Callable[[Stretch], Floats]
"""Scores later rows, and passes 1 where they behave in a new way."""


class Evidence(Protocol):
    """One stretch, ready to be held against claims."""

    @property
    def severities(self) -> Sequence[float]:
        """The severities to try, in rising order."""

    @property
    def entry(self) -> float:
        """The severity at which a pattern is first tried."""

    @property
    def has_echoes(self) -> bool: ...

    @property
    def patience(self) -> int:
        """The search ends after this many patterns have joined a claim in vain."""

    def losses(self, claims: Sequence[Claim]) -> Floats:
        """Return how badly each claim fits, in units of the price of one name."""

    def promising(self, claim: Claim, patterns: Sequence[int]) -> Sequence[int]:
        """Return those of the patterns that are worth trying as an addition to a claim."""

    def doubt(self, claim: Claim, part: Part, gain: float) -> float:
        """Return more than 1 if the part's own signature is not there, whatever it gains."""

    def leftover(self, claim: Claim) -> Leftover: ...

    def row_gains(self, claim: Claim, part: Part) -> Floats:
        """Return for each row the log odds that the part is there, given the rest."""

    def novelty(self, claim: Claim) -> Novelty | None:
        """Return None if segments are so short that nothing need watch between them."""


class Library(Protocol):
    """The signatures of all patterns."""

    @property
    def lead_in(self) -> int:
        """The rows before a stretch that it reads."""

    @property
    def shortest(self) -> int:
        """The rows that a first judgement needs."""

    @property
    def longest(self) -> int:
        """The rows judged as one."""

    def examine(self, stretch: Stretch, ages: Mapping[int, int]) -> Evidence | None:
        """Return None if nothing was checked. `ages` gives the rows since a pattern began."""
