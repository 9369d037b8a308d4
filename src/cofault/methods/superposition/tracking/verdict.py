"""What one segment of a run holds: which faults, from when to when, and whether that is all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.libraries.base import Evidence, Leftover, Novelty, Part, Stretch
from cofault.methods.superposition.search import Candidate, judge
from cofault.methods.superposition.tracking.channels import (
    foreign_channels,
    shifts_in_proportion,
    spares_a_channel,
)
from cofault.methods.superposition.tracking.timing import best_span, true_end

STRONG_GAIN = 8.0
"""The gain at which even a few rows speak for a name."""
KEEPING_BONUS = 1.0
"""The most evidence, in prices of a name, that it takes to drop a name once given."""
PLAINLY_THERE, WARINESS = 0.5, 0.1
"""A doubt above the first is multiplied by this power of what even the best claim leaves over."""
_FIRST_ROWS, _POSSIBLE_AGES = 4, (0, 16, 48, 128)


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


def read_segment(
    knowledge: Knowledge, stretch: Stretch, start: int, standing: Standing
) -> "Verdict | None":
    """Judge the segment that begins at row `start`. Return None if none of it was checked."""
    foreign = foreign_channels(knowledge, stretch)
    own = replace(stretch, rows=np.where(foreign, np.nan, stretch.rows))
    verdicts = []
    # A fault that is there from the first row may have begun then, or long before.
    for age in _POSSIBLE_AGES if start < _FIRST_ROWS and knowledge.behaviour else [0]:
        ages = dict.fromkeys(range(len(knowledge.patterns)), age)
        ages.update({pattern: held.age for pattern, held in standing.items()})
        if whole := knowledge.library.examine(stretch, ages):
            evidence = (foreign.any() and knowledge.library.examine(own, ages)) or whole
            verdicts.append(Verdict(knowledge, stretch, start, standing, age, evidence, whole))
    return min(verdicts, key=lambda verdict: verdict.judgement.cost, default=None)


class Verdict:
    """The reading of the rows from `start` up to `stop`.

    Names are judged on `evidence`, which leaves out foreign channels; what is left over, on
    `whole`. The `inherited` patterns were confirmed in the segment before, and stand unless ruled
    out. Any other is taken to be `age` rows old at the start.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        stretch: Stretch,
        start: int,
        inherited: Standing,
        age: int,
        evidence: Evidence,
        whole: Evidence,
    ) -> None:
        self.start, self.stop, self.inherited = start, start + len(stretch.rows), inherited
        self.stretch, self._knowledge, self._age = stretch, knowledge, age
        self._evidence, self._whole = evidence, whole
        prices = {pattern: held.price for pattern, held in inherited.items()}
        self.judgement = judge(evidence, knowledge.patterns, prices)

    @cached_property
    def confirmed(self) -> tuple[Sighting, ...]:
        candidates = self.judgement.candidates
        return tuple(self._sighting(one) for one in candidates if one.part not in self._refused)

    @cached_property
    def doubtful(self) -> tuple[Sighting, ...]:
        """Patterns that would help to explain the rows, but whose own signature is not there."""
        candidates = self.judgement.candidates
        return tuple(self._sighting(one) for one in candidates if one.part in self._refused)

    @property
    def cleared(self) -> list[int]:
        """Patterns of which only the echo is left."""
        return sorted(part.pattern for part in self.judgement.claim if part.echo)

    @property
    def suspects(self) -> tuple[int, ...]:
        """What the rows might hold beyond the confirmed patterns."""
        return tuple(one.pattern for one in self.doubtful) or self.judgement.near_misses

    @cached_property
    def leftover(self) -> Leftover:
        """What the confirmed patterns do not explain."""
        return self._whole.leftover(self.judgement.claim - self._refused)

    @property
    def unexplained(self) -> float:
        """The size of the leftover, which passes 1 where something unknown is there."""
        return self.leftover.size / self._knowledge.calibration.most_leftover

    @property
    def misfit(self) -> float:
        """The same, without the foreign channels."""
        left = self._evidence.leftover(self.judgement.claim - self._refused)
        return left.size / self._knowledge.calibration.most_leftover

    @property
    def unknown_rows(self) -> tuple[int, int]:
        span = best_span(self.leftover.row_gains)
        return self.start + span.start, self.start + span.stop

    def novelty(self) -> Novelty | None:
        return self._whole.novelty(self.judgement.claim)

    def handed_on(self) -> Standing:
        """Return what the next segment inherits. Evidence for a pattern lowers its price."""
        standing = {}
        for one in self.confirmed:
            age, price = self.inherited.get(one.pattern, (self._age + self.start - one.start, 1.0))
            price = max(price - one.gain, -KEEPING_BONUS)
            standing[one.pattern] = Held(age + self.stop - self.start, price)
        return standing

    def belies(self, earlier: "Verdict") -> bool:
        """Tell whether a name first given just before is needed here too, but does not fit."""
        new = {one.pattern for one in earlier.confirmed} - earlier.inherited.keys()
        candidates = self.judgement.candidates
        return any(one.part.pattern in new and min(one.doubt, one.gain) > 1 for one in candidates)

    def rules_out(self, fault: int) -> bool:
        """Tell whether a channel that the fault would have moved by now has plainly not moved."""
        patterns = self._knowledge.patterns
        others = [p.pattern for p in self.judgement.claim if fault not in patterns[p.pattern]]
        return spares_a_channel(self._knowledge, self.stretch, fault, others)

    @cached_property
    def _refused(self) -> frozenset[Part]:
        return frozenset(one.part for one in self.judgement.candidates if not self._stands(one))

    def _stands(self, candidate: Candidate) -> bool:
        pattern, calibration = candidate.part.pattern, self._knowledge.calibration
        if self.rules_out(self._knowledge.patterns[pattern][0]):
            return False
        if pattern in self.inherited:
            return True
        if calibration.confidence(candidate.gain) < 0.5:
            return False
        others = [part.pattern for part in self.judgement.claim if part.pattern != pattern]
        whole = shifts_in_proportion(self._knowledge, self.stretch, pattern, others)
        if whole and candidate.doubt <= PLAINLY_THERE:
            return True
        # The more that is left over, the likelier a name only stands in for an unknown fault.
        left = self._evidence.leftover(self.judgement.claim).size / calibration.most_leftover
        return (
            candidate.doubt <= 1 if left <= 1 else whole and candidate.doubt * left**WARINESS <= 1
        )

    def _sighting(self, candidate: Candidate) -> Sighting:
        first, stop = 0, len(self.stretch.rows)
        if candidate.gain > 0:
            span = best_span(self._evidence.row_gains(self.judgement.claim, candidate.part))
            first, stop = (
                span.start,
                true_end(self._knowledge, self.stretch, candidate.part.pattern, span),
            )
        start, stop = self.start + first, self.start + stop
        return Sighting(candidate.part.pattern, candidate.gain, start, stop, candidate.rivals)
