"""From labelled runs to a judge, its rules, and what it proved able to tell."""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import stdtrit

from cofault.errors import InputError
from cofault.healthy.columns import count_of
from cofault.lessons import FaultLesson, Lessons
from cofault.methods.cutting import fault_lengths
from cofault.methods.rowwise import Cause, Rules, frozen_after
from cofault.methods.telling import Naming, fault_lesson, remarks, unused_channels
from cofault.methods.vote_svm.committee import ABNORMAL_DEVIATIONS, NORMAL, standard_scores
from cofault.methods.vote_svm.election import Election, elect, standardisation, thinned
from cofault.methods.vote_svm.judge import VoteJudge
from cofault.methods.vote_svm.table import Table
from cofault.methods.vote_svm.trials import namings_of, persistence_of
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats, Ints, Progress, part_of

FEWEST_HEALTHY_ROWS = 10
MOST_CLASSES = 100
# An SVM's time grows with the square of its rows, and a reduct with every odd row.
_ROWS_IN_ALL, _FEWEST_PER_CLASS, _MOST_PER_CLASS = 1500, 30, 300
_OFTEN = 0.1
_STRANGE_CHANCE = 1e-4
_MARGIN = 0.25
_UNSTABLE = 0.5


def learn(training: Training, progress: Progress) -> tuple[VoteJudge, Rules, Lessons]:
    if not training.faults:
        raise InputError("vote-svm learns from labelled faults, and this data has none")
    table = Table.of(training)
    watched = _watched(training, table)
    values = table.rows.values[:, watched]
    mean, scale = standardisation(values[table.labels == NORMAL], values)
    each = np.clip(_ROWS_IN_ALL // len(table.members), _FEWEST_PER_CLASS, _MOST_PER_CLASS)
    kept = thinned(table.labels, int(each))
    taught = values[kept], table.labels[kept], table.folds[kept]
    election = elect(*taught, mean, scale, progress=part_of(progress, 0, 0.7))

    progress("trying it on rows left out", 0.7)
    scores = standard_scores(values, mean, scale)
    judge, understudies = _judges(election, table, watched, scores)
    persistence, muted = persistence_of(understudies, table, training)
    judge, *understudies = (replace(j, members=j.members & ~muted) for j in (judge, *understudies))
    shown = _channels_shown(judge, table, scores)
    spread = np.full(len(training.channels), np.nan)
    spread[watched] = scale
    causes = (*map(Cause, training.faults, shown), Cause())
    rules = Rules(causes, spread, persistence, frozen_after=frozen_after(training))

    namings = namings_of(understudies, rules, table, training)
    faults = tuple(_lesson(training, at, channels, namings) for at, channels in enumerate(shown))
    right = [
        [name in truth for truth, given in namings if name in given] for name in training.faults
    ]
    judge = replace(judge, trust=np.array([(sum(own) + 1) / (len(own) + 2) for own in right]))
    names = [training.channels[at].name for at in watched]
    shifts = np.maximum(judge.highest[NORMAL], -judge.lowest[NORMAL]) * scale
    notes = _notes(training, table, election, watched, muted)
    notes.insert(0, f"a finding opens after {persistence} rows vote for it")
    return judge, rules, Lessons(faults, dict(zip(names, shifts.tolist(), strict=True)), (*notes,))


def _watched(training: Training, table: Table) -> Ints:
    """Return the channels to learn from. Refuse data that leaves none."""
    healthy = table.rows.values[np.concatenate([run.healthy for run in training.runs])]
    usable = count_of(healthy) >= FEWEST_HEALTHY_ROWS
    usable[list(training.inputs)] = False
    if not usable.any():
        raise InputError(f"vote-svm needs at least {FEWEST_HEALTHY_ROWS} healthy rows")
    if len(table.members) > MOST_CLASSES:
        raise InputError(
            f"vote-svm takes at most {MOST_CLASSES - 1} faults and combinations of them,"
            f" not {len(table.members) - 1}"
        )
    return np.flatnonzero(usable)


def _judges(
    election: Election, table: Table, watched: Ints, scores: Floats
) -> tuple[VoteJudge, list[VoteJudge]]:
    """Return the judge, and for each fold one that did not see it."""
    classes = [scores[table.labels == label] for label in range(len(table.members))]
    highs = np.array([(own > ABNORMAL_DEVIATIONS).mean(axis=0) >= _OFTEN for own in classes])
    lows = np.array([(own < -ABNORMAL_DEVIATIONS).mean(axis=0) >= _OFTEN for own in classes])
    highs[NORMAL] = lows[NORMAL] = False
    # No healthy reading of any channel should get this far, were they all Gaussian.
    reach = -stdtrit(len(classes[NORMAL]) - 1, _STRANGE_CHANCE / len(watched))

    def ranges(fold: int | None) -> tuple[Floats, Floats]:
        folds = (table.folds[table.labels == label] for label in range(len(classes)))
        seen = [own[where != fold] for own, where in zip(classes, folds, strict=True)]
        lowest = np.array([own.min(axis=0, initial=0) for own in seen])
        highest = np.array([own.max(axis=0, initial=0) for own in seen])
        lowest, highest = np.minimum(lowest, lowest[NORMAL]), np.maximum(highest, highest[NORMAL])
        leeway = 1 + _MARGIN
        return np.minimum(leeway * lowest, -reach), np.maximum(leeway * highest, reach)

    trust = np.ones(table.members.shape[1])
    judge, *understudies = (
        VoteJudge(watched, committee, table.members, highs, lows, *ranges(fold), trust)
        for fold, committee in [(None, election.committee), *enumerate(election.understudies)]
    )
    return judge, understudies


def _channels_shown(judge: VoteJudge, table: Table, scores: Floats) -> list[tuple[int, ...]]:
    """Return where each fault shows, the strongest first; or its reduct, if it shows nowhere."""
    shown = []
    for own in table.members.T:
        label = int(np.where(own, table.members.sum(axis=1), np.inf).argmin())
        moved = judge.highs[label] | judge.lows[label]
        channels = np.flatnonzero(moved) if moved.any() else judge.committee.reduct(label)
        size = np.abs(scores[np.ix_(table.labels == label, channels)]).mean(axis=0)
        shown.append(tuple(judge.watched[channels[np.argsort(-size, kind="stable")]].tolist()))
    return shown


def _lesson(
    training: Training, fault: int, shown: tuple[int, ...], namings: list[Naming]
) -> FaultLesson:
    channels = (training.channels[at].name for at in shown)
    examples = len(fault_lengths(training, fault))
    return fault_lesson(training.faults[fault], examples, channels, namings)


def _notes(
    training: Training, table: Table, election: Election, watched: Ints, muted: Bools
) -> list[str]:
    unstable = table.members[election.stability < _UNSTABLE].any(axis=0)
    faults = {
        "healthy rows too often vote for these faults, so they are never named": muted,
        "the channels chosen for these faults change much with the rows, and may be luck": (
            unstable & ~muted
        ),
    }
    notes = remarks({why: list(compress(training.faults, own)) for why, own in faults.items()})
    return notes + unused_channels(training, [*watched, *training.inputs])
