"""What one segment of a run holds: which faults, from when to when, and whether that is all."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.libraries.base import Evidence, Leftover, Novelty, Stretch
from cofault.methods.superposition.libraries.signature import SPAN_STARTS
from cofault.methods.superposition.search import Candidate, Judgement, judge
from cofault.types import Floats

EDGE_BONUS = 10.0
"""The log odds that a fault fills its segment to either end, rather than stopping just short."""
KEEPING_BONUS = 1.0
"""The most evidence, in prices of a name, that it takes to drop a name once given."""
_FIRST_ROWS = 4


class Held(NamedTuple):
    """A pattern handed on from the segment before. A negative price favours keeping it."""

    age: int
    price: float


Standing: TypeAlias = Mapping[int, Held]


@dataclass(frozen=True)
class Sighting:
    """One pattern of the best claim, and the rows of the run that show it."""

    pattern: int
    gain: float
    start: int
    stop: int
    rivals: tuple[int, ...]


@dataclass(frozen=True)
class Verdict:
    """The reading of the rows from `start` up to `stop`.

    Attributes
    ----------
    inherited
        The patterns of the segment before. They were confirmed there, and need not be again.
    age
        The age at `start` of any other pattern.
    """

    start: int
    stop: int
    evidence: Evidence
    judgement: Judgement
    inherited: Standing
    age: int

    @cached_property
    def confirmed(self) -> tuple[Sighting, ...]:
        return tuple(self._sighting(one) for one in self.judgement.candidates if self._stands(one))

    @cached_property
    def doubtful(self) -> tuple[Sighting, ...]:
        """Patterns that would help to explain the rows, but whose own signature is not there."""
        candidates = self.judgement.candidates
        return tuple(self._sighting(one) for one in candidates if not self._stands(one))

    @property
    def suspects(self) -> tuple[int, ...]:
        """What the rows might hold beyond the confirmed patterns."""
        return tuple(one.pattern for one in self.doubtful) or self.judgement.near_misses

    @cached_property
    def leftover(self) -> Leftover:
        """What the confirmed patterns do not explain."""
        standing = (one.part for one in self.judgement.candidates if self._stands(one))
        return self.evidence.leftover(frozenset(standing))

    def novelty(self) -> Novelty | None:
        return self.evidence.novelty(self.judgement.claim)

    def handed_on(self) -> Standing:
        """Return what the next segment inherits. Evidence for a pattern lowers its price."""
        standing = {}
        for one in self.confirmed:
            age, price = self.inherited.get(one.pattern, (self.age + self.start - one.start, 1.0))
            price = max(price - one.gain, -KEEPING_BONUS)
            standing[one.pattern] = Held(age + self.stop - self.start, price)
        return standing

    def _stands(self, candidate: Candidate) -> bool:
        return candidate.doubt <= 1 or candidate.part.pattern in self.inherited

    def _sighting(self, candidate: Candidate) -> Sighting:
        span = slice(0, self.stop - self.start)
        if candidate.gain > 0:
            span = best_span(self.evidence.row_gains(self.judgement.claim, candidate.part))
        start, stop = self.start + span.start, self.start + span.stop
        return Sighting(candidate.part.pattern, candidate.gain, start, stop, candidate.rivals)


def read_segment(
    knowledge: Knowledge, stretch: Stretch, start: int, standing: Standing
) -> Verdict | None:
    """Judge the segment that begins at row `start`. Return None if none of it was checked."""
    prices = {pattern: held.price for pattern, held in standing.items()}
    verdicts = []
    # A fault that is there from the first row may have begun then, or long before.
    for age in [0, SPAN_STARTS[-1]] if start < _FIRST_ROWS and knowledge.behaviour else [0]:
        ages = dict.fromkeys(range(len(knowledge.patterns)), age)
        ages.update({pattern: held.age for pattern, held in standing.items()})
        if evidence := knowledge.library.examine(stretch, ages):
            judgement, stop = judge(evidence, knowledge.patterns, prices), start + len(stretch.rows)
            verdicts.append(Verdict(start, stop, evidence, judgement, standing, age))
    return min(verdicts, key=lambda verdict: verdict.judgement.cost, default=None)


def best_span(gains: Floats) -> slice:
    """Return the rows with the greatest sum of gains, favouring the two ends."""
    totals = np.concatenate([[0], gains.cumsum()])
    totals[[0, -1]] += -EDGE_BONUS, EDGE_BONUS
    stop = 1 + int((totals[1:] - np.minimum.accumulate(totals[:-1])).argmax())
    return slice(int(totals[:stop].argmin()), stop)
