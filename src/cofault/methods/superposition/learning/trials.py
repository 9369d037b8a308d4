"""Tries libraries on sums of examples that they have not seen, for want of real combinations."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, cycle, islice
from typing import TypeAlias

import numpy as np

from cofault.methods.superposition.learning.examples import SHORTEST_EXAMPLE, Example, Examples
from cofault.methods.superposition.libraries.base import Library, Stretch
from cofault.methods.superposition.search import judge
from cofault.types import Progress

FOLDS = 3
SINGLES_PER_PATTERN, PAIRS, TRIPLES = 4, 45, 15
"""The trials in each fold."""

Learner: TypeAlias = Callable[[Examples], Library]
_Draw: TypeAlias = dict[int, Example]


@dataclass(frozen=True)
class Trial:
    """The faults that were added, and what was made of them.

    Attributes
    ----------
    gains
        By fault, for those that were named.
    rivals
        Faults that would have done as well.
    """

    truth: frozenset[int]
    gains: dict[int, float]
    rivals: frozenset[int]
    leftover: float

    @property
    def exact(self) -> bool:
        return self.truth == self.gains.keys()


def best_learner(
    examples: Examples, learners: Sequence[Learner], period: int, progress: Progress
) -> tuple[Learner, list[Trial]]:
    """Return the learner that names most sums exactly, the earlier on a tie, and its trials.

    All face the same sums. Only the one with the fewest errors so far goes on, so the first to
    finish has won. One that falls far behind on the same sums is dropped.
    """
    kept, tasks = _plan(examples, period)
    results: dict[Learner, list[Trial]] = {learner: [] for learner in learners}

    @cache
    def library(learner: Learner, fold: int) -> Library:
        return learner(replace(examples, faulty=kept[fold]))

    while True:
        learner, trials = min(results.items(), key=lambda result: _errors(result[1]))
        if len(trials) == len(tasks):
            return learner, trials
        progress("trying the signatures", max(map(len, results.values())) / len(tasks))
        fold, draw, place = tasks[len(trials)]
        trials.append(_try(library(learner, fold), examples, draw, period, place))
        as_far = (own[: len(trials)] for own in results.values() if len(own) >= len(trials))
        fewest = min(map(_errors, as_far))
        if _errors(trials) > fewest + 4 + 2 * fewest**0.5:
            del results[learner]


def _plan(
    examples: Examples, period: int
) -> tuple[list[Sequence[Sequence[Example]]], list[tuple[int, _Draw, float]]]:
    """Return the examples that each fold keeps, and for each trial its fold, sum and place."""
    rng = np.random.default_rng(0)
    singles = [at for at, faults in enumerate(examples.patterns) if len(faults) == 1]
    pairs = cycle(rng.permutation(list(combinations(singles, 2))).tolist())
    kept: list[Sequence[Sequence[Example]]] = []
    tasks = []
    for fold in range(FOLDS):
        own, held = zip(*(_split(own, fold, period) for own in examples.faulty), strict=True)
        kept.append(own)
        sums = list(islice(pairs, PAIRS))
        sums += [rng.permutation(singles)[:3].tolist() for _ in range(TRIPLES) if len(singles) > 2]
        draws = list(_draws(held, sums, rng))
        tasks += [(fold, draws[at], rng.random()) for at in rng.permutation(len(draws))]
    return kept, tasks


def _errors(trials: Sequence[Trial]) -> int:
    return sum(not trial.exact for trial in trials)


def _split(own: Sequence[Example], fold: int, period: int) -> tuple[list[Example], list[Example]]:
    """Return examples to keep and to hold out: by run, or else alternate pieces of each."""
    runs = sorted({example.run for example in own})
    if len(runs) > 1:
        out = runs[fold % len(runs) :: FOLDS]
        return [e for e in own if e.run not in out], [e for e in own if e.run in out]
    kept, held = [], []
    for example in own:
        piece = max(len(example.rows) // 8 // period, 1) * period
        odd = (np.arange(len(example.rows)) // piece + fold) % 2 == 1
        if min(odd.sum(), (~odd).sum()) < max(SHORTEST_EXAMPLE, period):
            kept.append(example)
        else:
            kept.append(replace(example, rows=example.rows[~odd]))
            held.append(replace(example, rows=example.rows[odd]))
    return kept, held


def _draws(
    held: Sequence[Sequence[Example]], sums: Sequence[Sequence[int]], rng: np.random.Generator
) -> Iterator[_Draw]:
    for pattern, own in enumerate(held):
        for at in rng.permutation(len(own))[:SINGLES_PER_PATTERN]:
            yield {pattern: own[at]}
    for patterns in sums:
        if all(held[pattern] for pattern in patterns):
            yield {at: held[at][int(rng.integers(len(held[at])))] for at in patterns}


def _try(library: Library, examples: Examples, draw: _Draw, period: int, place: float) -> Trial:
    faults = examples.patterns
    truth = frozenset(fault for pattern in draw for fault in faults[pattern])
    evidence = library.examine(*_added(draw, library, period, place))
    if evidence is None:
        return Trial(truth, {}, frozenset(), 0.0)
    named = [one for one in judge(evidence, faults, {}).candidates if one.doubt <= 1]
    return Trial(
        truth,
        {fault: one.gain for one in named for fault in faults[one.part.pattern]},
        frozenset(fault for one in named for rival in one.rivals for fault in faults[rival]),
        evidence.leftover(frozenset(one.part for one in named)).size,
    )


def _added(
    draw: _Draw, library: Library, period: int, place: float
) -> tuple[Stretch, dict[int, int]]:
    """Add one segment of each example, in phase, from `place` of the way through it.

    Also return the age of each at the start of the sum.
    """
    shortest = min(draw.values(), key=lambda example: len(example.rows))
    length = min(len(shortest.rows), library.longest)
    parts, ages = [], {}
    for pattern, example in draw.items():
        age = (shortest.phase - example.phase) % period
        age += int(place * max(len(example.rows) - age - length, 0)) // library.longest * length
        age -= (example.phase + age - shortest.phase) % period
        whole = np.vstack([example.before, example.rows])
        # A run of one cycle that showed its fault late has that cycle's start in its lead-in.
        first = len(example.before) + age - period * (age + length > len(example.rows))
        taken = np.arange(first - library.lead_in, first + length)
        parts.append(np.where((taken >= 0)[:, None], whole[taken.clip(0, len(whole) - 1)], np.nan))
        ages[pattern] = max(age, 0)
    before, rows = np.split(np.sum(parts, axis=0), [library.lead_in])
    return Stretch(before, rows, shortest.phase, len(draw)), ages
