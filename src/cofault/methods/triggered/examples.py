"""Recordings from labelled runs, and what a classifier makes of those that it has not seen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cofault.lessons import FaultLesson
from cofault.methods.cutting import fault_lengths
from cofault.methods.pace import Pace
from cofault.methods.rowwise import bounded, claims_of
from cofault.methods.telling import Naming, fault_lesson
from cofault.methods.triggered.agents import Agent, Trigger, is_faint
from cofault.methods.triggered.classifier import NORMAL, Classifier, decide
from cofault.methods.triggered.recording import Window
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats

_FOLDS = 3
_FEWEST_HEALTHY, _MOST_OF_A_CLASS = 10, 200


@dataclass(frozen=True)
class Example:
    """One recording.

    Attributes
    ----------
    onset
        The row of its run at which its fault began.
    fired, channel
        The agent that started it, and the channel with the largest residual.
    faint
        Whether chance could explain its trigger.
    fell_quiet
        Whether the trigger stopped firing while the fault went on.
    """

    run: int
    onset: int
    label: int
    summaries: list[Floats]
    fired: int
    channel: int
    faint: bool
    fell_quiet: bool


def record(
    training: Training, agents: tuple[Agent, ...], pace: Pace, window: Window
) -> list[Example]:
    """Record at each trigger, never at the labelled onset, which a diagnosis does not know.

    Where faults overlap, the latest takes the label. Healthy stretches seldom trigger, so they
    are recorded where they come closest.
    """
    examples = []
    for number, run in enumerate(training.runs):
        whole = bounded(run.rows)
        claims = claims_of(Trigger(agents, pace), whole)
        signals = [agent.signals(whole.values, claims.expected) for agent in agents]
        for label, rows in _phases(run.active):
            fired, stop = claims.claimed[rows], rows.stop
            if label == NORMAL:
                starts = _closest(claims.confidence[rows][: -window.fewest])
            else:
                starts = _triggers(fired, window)
                stop = rows.start + int(np.append(run.active[rows.start :, label], 0).argmin())
            quiet = not fired[-window.fewest :].any()
            for start, at in starts:
                row, agent = rows.start + start, agents[at]
                if stop - row >= window.fewest:
                    summaries = [window.summary(own[:stop], row) for own in signals]
                    sizes = np.nan_to_num(np.abs(signals[at][row, -len(agent.states) :]))
                    cells = np.s_[row : row + window.rows, at]
                    faint = is_faint(claims.claimed[cells].sum(), claims.confidence[cells].max())
                    channel = int(agent.states[sizes.argmax()])
                    examples.append(
                        Example(number, rows.start, label, summaries, at, channel, faint, quiet)
                    )
    return _balanced(examples)


def _balanced(examples: list[Example]) -> list[Example]:
    """Keep a bounded number of each class, and no more healthy ones than of the commonest fault."""
    most = max(Counter(e.label for e in examples if e.label != NORMAL).values(), default=0)
    counts: Counter[int] = Counter()
    kept = []
    for at in np.random.default_rng(0).permutation(len(examples)):
        counts[examples[at].label] += 1
        if counts[examples[at].label] <= min(max(most, _FEWEST_HEALTHY), _MOST_OF_A_CLASS):
            kept.append(at)
    return [examples[at] for at in sorted(kept)]


def _phases(active: Bools) -> Iterator[tuple[int, slice]]:
    """Yield the healthy stretches, and those that begin with the onset of a single fault."""
    edges = np.flatnonzero((active[1:] != active[:-1]).any(axis=1)) + 1
    for start, stop in pairwise([0, *edges.tolist(), len(active)]):
        begun = np.flatnonzero(active[start] & ~(active[start - 1] & (start > 0)))
        if len(begun) == 1:
            yield int(begun[0]), slice(start, stop)
        elif not active[start].any():
            yield NORMAL, slice(start, stop)


def _triggers(fired: Bools, window: Window) -> list[tuple[int, int]]:
    """Return each (row, agent) that fires after a whole window of quiet."""
    starts = []
    for agent, own in enumerate(fired.T):
        rows = np.flatnonzero(own)
        starts += [(int(r), agent) for r in rows[np.diff(rows, prepend=-np.inf) > window.rows]]
    return sorted(starts)


def _closest(scores: Floats) -> list[tuple[int, int]]:
    """Return the (row, agent) that comes closest to firing, if there is any."""
    return [divmod(int(scores.argmax()), scores.shape[1])] if scores.any() else []


def teach(examples: Sequence[Example]) -> tuple[Classifier, ...]:
    """Return a classifier for each agent, or none if there is nothing to tell apart."""
    labels = np.array([example.label for example in examples])
    if len(set(labels)) < 2:
        return ()
    by_agent = zip(*(example.summaries for example in examples), strict=True)
    return tuple(Classifier.learn(np.array(summaries), labels) for summaries in by_agent)


def fault_lessons(training: Training, examples: Sequence[Example]) -> tuple[FaultLesson, ...]:
    """Leave out a third of the runs at a time. A fault that never triggers counts as missed."""
    runs: dict[int, int] = {}
    for example in sorted(examples, key=lambda example: -example.label):
        runs.setdefault(example.run, len(runs) % _FOLDS)
    answers: dict[int, dict[tuple[int, int], int | None]] = {}
    for fold in range(_FOLDS):
        classifiers = teach([e for e in examples if runs[e.run] != fold])
        for e in examples:
            if runs[e.run] == fold and classifiers and e.label in classifiers[0].classes:
                answer, _ = decide(classifiers, e.summaries, e.fired, faint=e.faint)
                answers.setdefault(e.label, {}).setdefault((e.run, e.onset), answer)

    lessons = []
    for label, name in enumerate(training.faults):
        count, given = len(fault_lengths(training, label)), [*answers.get(label, {}).values()]
        shown = Counter(e.channel for e in examples if e.label == label).most_common()
        if given or not shown:
            given += [None] * (count - len(given))
        names = (set() if a is None or a == NORMAL else {training.faults[a]} for a in given)
        channels = (training.channels[at].name for at, _ in shown)
        lessons.append(fault_lesson(name, count, channels, (Naming({name}, n) for n in names)))
    return tuple(lessons)
