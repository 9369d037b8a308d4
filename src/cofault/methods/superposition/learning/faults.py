"""Learns the faults: which channels they touch, and which library of signatures suits them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cofault.episodes import Lookout
from cofault.lessons import FaultLesson, Lessons
from cofault.methods.superposition.knowledge import Knowledge, Symptoms
from cofault.methods.superposition.learning.behaviour import learn_behaviour
from cofault.methods.superposition.learning.channels import choose_channels, symptoms_of
from cofault.methods.superposition.learning.examples import (
    SHORTEST_EXAMPLE,
    Examples,
    collect_examples,
)
from cofault.methods.superposition.learning.lessons import calibrate, fault_lessons
from cofault.methods.superposition.learning.sentry import learn_sentry
from cofault.methods.superposition.learning.snapshots import learn_snapshots
from cofault.methods.superposition.learning.trials import Learner, best_learner
from cofault.methods.superposition.libraries.base import Library, Part
from cofault.methods.superposition.libraries.behaviour import BehaviourLibrary
from cofault.methods.superposition.libraries.snapshots import SnapshotLibrary
from cofault.telemetry.training import Training
from cofault.types import Floats, Progress

LEAST_STILL = 6
_LULL_EXAMPLES, _LULL_ROWS = 12, 1024


def learn_faults(
    training: Training, lookout: Lookout, progress: Progress
) -> tuple[Knowledge | None, Lessons]:
    """Return None for the knowledge if no fault has an example to learn from."""
    progress("cutting examples", 0.0)
    period = lookout.period or 1
    examples = collect_examples(training, lookout, max(BehaviourLibrary.lead_in, period))
    notes = _notes(training.faults, examples)
    channels, scales = choose_channels(examples, period)
    if not len(channels):
        untaught = tuple(FaultLesson(name, 0, ()) for name in training.faults)
        return None, Lessons(untaught, notes=notes)
    plain = examples.on_channels(channels, scales)
    longest_still = _longest_still(plain)
    examples = plain.conditioned(longest_still)

    learners: list[Learner] = [learn_behaviour, partial(learn_snapshots, period=None)]
    if lookout.period:
        learners.append(partial(learn_snapshots, period=period))
    learner, trials = best_learner(examples, learners, period, progress)
    library = learner(examples)

    snapshots = library if isinstance(library, SnapshotLibrary) else None
    knowledge = Knowledge(
        training.faults,
        channels,
        scales,
        longest_still,
        examples.patterns,
        (),
        calibrate(trials),
        library if isinstance(library, BehaviourLibrary) else None,
        snapshots,
    )
    phases = (snapshots and snapshots.period) or 1
    patterns = map(knowledge.pattern_of, range(len(training.faults)))
    symptoms = tuple(_fault_symptoms(library, plain, examples, at, phases) for at in patterns)
    least_seen = np.full(len(training.channels), np.inf)
    least_seen[lookout.health.watched] = lookout.health.lasting_shifts()
    sentry = learn_sentry(training, plain.healthy, symptoms, least_seen[channels] / scales)
    knowledge = replace(knowledge, symptoms=symptoms, sentry=None if phases > 1 else sentry)
    names = [training.channels[at].name for at in channels]
    return knowledge, Lessons(fault_lessons(knowledge, names, examples, trials), notes=notes)


def _notes(faults: Sequence[str], examples: Examples) -> tuple[str, ...]:
    notes = []
    for at, name in enumerate(faults):
        pattern = next((pattern for pattern in examples.patterns if at in pattern), None)
        if pattern is None:
            notes.append(f"{name} was not learnt: it never lasts {SHORTEST_EXAMPLE} checked rows")
        elif others := [faults[other] for other in pattern if other != at]:
            notes.append(f"{name} was never seen alone, and is named only with {'+'.join(others)}")
    return tuple(notes)


def _longest_still(examples: Examples) -> Floats:
    """Return twice the longest healthy stillness of each channel that some fault freezes."""
    longest = np.max([one.still[len(one.before) :].max(axis=0) for one in examples.healthy], axis=0)
    limits = np.maximum(2.0 * longest, LEAST_STILL)
    frozen = [
        np.mean([(one.still[len(one.before) :] > limits).mean(axis=0) for one in own], axis=0)
        for own in examples.faulty
    ]
    # A channel that freezes now and then under some fault does so for reasons of its own.
    always, never = np.greater(frozen, 0.9), np.less(frozen, 0.01)
    return np.where(always.any(axis=0) & (always | never).all(axis=0), limits, np.inf)


def _fault_symptoms(
    library: Library, plain: Examples, examples: Examples, pattern: int | None, phases: int
) -> Symptoms:
    if pattern is None:
        channels = examples.healthy[0].rows.shape[1]
        return Symptoms(np.zeros((phases, channels)), np.ones(channels))
    own, part = examples.faulty[pattern], Part(pattern)
    lulls = [phases - 1, *(example.lull for example in own)]
    for example in own[:_LULL_EXAMPLES]:
        if evidence := library.examine(replace(example, rows=example.rows[:_LULL_ROWS]), {}):
            totals = evidence.row_gains(frozenset([part]), part).cumsum()
            peaks = np.flatnonzero(totals >= np.maximum.accumulate(totals))
            lulls.append(int(np.diff(peaks, append=len(totals)).max()) - 1)
    return replace(symptoms_of(plain.faulty[pattern], phases), lull=max(lulls))
