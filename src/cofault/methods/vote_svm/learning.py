"""From labelled runs to a judge, its rules, and what it proved able to tell."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from cofault.errors import InputError
from cofault.healthy.columns import count_of
from cofault.lessons import FaultLesson, Lessons
from cofault.methods.rowwise import Cause, Rules, claims_of, frozen_after, persistence_for
from cofault.methods.rowwise.blocks import LARGEST
from cofault.methods.rowwise.tracker import RowTracker
from cofault.methods.vote_svm.committee import ABNORMAL_DEVIATIONS, NORMAL, standard_scores
from cofault.methods.vote_svm.election import Election, deal, elect, standardisation, thinned
from cofault.methods.vote_svm.judge import VoteJudge
from cofault.phrases import listing
from cofault.telemetry.chunks import Clock, Rows
from cofault.telemetry.training import Training, stretches
from cofault.types import Bools, Floats, Ints, Progress, part_of

FEWEST_HEALTHY_ROWS = 10
MOST_CLASSES = 100
# An SVM's time grows with the square of its rows, and a reduct with every odd row.
_ROWS_IN_ALL, _FEWEST_PER_CLASS, _MOST_PER_CLASS = 1500, 30, 300
_HEALTHY_ROWS_TRIED, _EXAMPLES_TRIED, _ROWS_PER_EXAMPLE = 20_000, 10, 256
_OFTEN = 0.1
_STRANGE_CHANCE = 1e-4
_MARGIN = 0.25
_UNSTABLE = 0.5
_SHOWN = 5


@dataclass(frozen=True)
class _Table:
    """All training rows, end to end. `members[labels[i]]` are the faults of row i."""

    rows: Rows
    runs: Ints
    labels: Ints
    members: Bools
    folds: Ints

    @classmethod
    def of(cls, training: Training) -> "_Table":
        parts = [run.rows for run in training.runs]
        values = np.concatenate([part.values for part in parts], dtype=float)
        values[~(np.abs(values) < LARGEST)] = np.nan
        times, fresh = np.arange(len(values), dtype=float), np.vstack([p.fresh for p in parts])
        runs = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        active = np.vstack([run.active for run in training.runs])
        members, labels = np.unique(active, axis=0, return_inverse=True)
        return cls(Rows(times, values, fresh), runs, labels, members, deal(labels, runs))

    def stretches(self, chosen: Bools, *, whole: bool) -> list[slice]:
        """Cut the `chosen` rows where the run or class changes; unless `whole`, the fold too."""
        changes = (np.diff(self.runs) != 0) | (np.diff(self.labels) != 0)
        cuts = np.flatnonzero(changes | (np.diff(self.folds) != 0) & (not whole)) + 1
        edges = zip([0, *cuts.tolist()], [*cuts.tolist(), len(chosen)], strict=True)
        return [slice(start, stop) for start, stop in edges if chosen[start]]


def learn(training: Training, progress: Progress) -> tuple[VoteJudge, Rules, Lessons]:
    if not training.faults:
        raise InputError("vote-svm learns from labelled faults, and this data has none")
    table = _Table.of(training)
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
    persistence, muted = _persistence(understudies, table, training)
    judge, *understudies = (replace(j, members=j.members & ~muted) for j in (judge, *understudies))
    shown = _channels_shown(judge, table, scores)
    spread = np.full(len(training.channels), np.nan)
    spread[watched] = scale
    causes = (*map(Cause, training.faults, shown), Cause())
    rules = Rules(causes, spread, persistence, frozen_after=frozen_after(training))

    trials = _trials(understudies, rules, table, training)
    faults = tuple(_lesson(at, shown[at], trials, training) for at in range(len(shown)))
    given = [
        [name in truth for truth, names in trials if name in names] for name in training.faults
    ]
    judge = replace(judge, trust=np.array([(sum(g) + 1) / (len(g) + 2) for g in given]))
    names = [training.channels[at].name for at in watched]
    shifts = np.maximum(judge.highest[NORMAL], -judge.lowest[NORMAL]) * scale
    notes = _notes(training, table, election, watched, muted)
    notes.insert(0, f"a finding opens after {persistence} rows vote for it")
    return judge, rules, Lessons(faults, dict(zip(names, shifts.tolist(), strict=True)), (*notes,))


def _watched(training: Training, table: _Table) -> Ints:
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
    election: Election, table: _Table, watched: Ints, scores: Floats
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
        return np.minimum(lowest * (1 + _MARGIN), -reach), np.maximum(
            highest * (1 + _MARGIN), reach
        )

    trust = np.ones(table.members.shape[1])
    judge, *understudies = (
        VoteJudge(watched, committee, table.members, highs, lows, *ranges(fold), trust)
        for fold, committee in [(None, election.committee), *enumerate(election.understudies)]
    )
    return judge, understudies


def _persistence(judges: list[VoteJudge], table: _Table, training: Training) -> tuple[int, Bools]:
    """Return the persistence that keeps healthy runs quiet, and the faults too like health for it.

    One fault that health keeps voting for would otherwise delay all the others past their end.
    """
    parts = table.stretches(table.labels == NORMAL, whole=False)
    step = -(-np.count_nonzero(table.labels == NORMAL) // _HEALTHY_ROWS_TRIED)
    claimed = [
        claims_of(judges[table.folds[p.start]], table.rows[p]).claimed for p in parts[::step]
    ]
    faults = range(len(training.faults))
    needs = [persistence_for((part[:, [at]] for part in claimed), training) for at in faults]
    lengths = [
        np.median([p.stop - p.start for run in training.runs for p in stretches(run.active[:, at])])
        for at in faults
    ]
    muted = np.array(needs) > np.maximum(np.array(lengths) / 2, 16)
    return persistence_for((part[:, np.append(~muted, True)] for part in claimed), training), muted


def _channels_shown(judge: VoteJudge, table: _Table, scores: Floats) -> list[tuple[int, ...]]:
    """Return where each fault shows, the strongest first; or its reduct, if it shows nowhere."""
    shown = []
    for own in table.members.T:
        label = int(np.where(own, table.members.sum(axis=1), np.inf).argmin())
        moved = judge.highs[label] | judge.lows[label]
        channels = np.flatnonzero(moved) if moved.any() else judge.committee.reduct(label)
        size = np.abs(scores[np.ix_(table.labels == label, channels)]).mean(axis=0)
        shown.append(tuple(judge.watched[channels[np.argsort(-size, kind="stable")]].tolist()))
    return shown


def _trials(
    judges: list[VoteJudge], rules: Rules, table: _Table, training: Training
) -> list[tuple[set[str], set[str]]]:
    """Return the faults of some examples, and the names given by a judge that did not see them."""
    trials = []
    for label in range(NORMAL + 1, len(table.members)):
        truth = {training.faults[at] for at in np.flatnonzero(table.members[label])}
        examples = table.stretches(table.labels == label, whole=True)
        if table.runs[examples[0].start] == table.runs[examples[-1].start]:
            continue  # Every fold has seen a part of its one run.
        for rows in examples[:: -(-len(examples) // _EXAMPLES_TRIED)]:
            tracker = RowTracker(judges[table.folds[rows.start]], rules, training.channels, Clock())
            tracker.feed(table.rows[rows][: max(_ROWS_PER_EXAMPLE, 4 * rules.persistence)])
            trials.append((truth, {f.fault for f in tracker.finish().findings if f.fault}))
    return trials


def _lesson(
    at: int,
    channels: tuple[int, ...],
    trials: list[tuple[set[str], set[str]]],
    training: Training,
) -> FaultLesson:
    name = training.faults[at]
    own = [(truth, names) for truth, names in trials if name in truth]
    return FaultLesson(
        name,
        examples=sum(len(stretches(run.active[:, at])) for run in training.runs),
        channels=tuple(training.channels[channel].name for channel in channels[:_SHOWN]),
        recognised=float(np.mean([truth == names for truth, names in own])) if own else None,
        confused_with=tuple(sorted({other for truth, names in own for other in names - truth})),
    )


def _notes(
    training: Training, table: _Table, election: Election, watched: Ints, muted: Bools
) -> list[str]:
    unstable = table.members[election.stability < _UNSTABLE].any(axis=0)
    unused = sorted({*range(len(training.channels))} - {*watched.tolist(), *training.inputs})
    remarks = {
        "healthy rows too often vote for these faults, so they are never named": [
            training.faults[at] for at in np.flatnonzero(muted)
        ],
        "the channels chosen for these faults change much with the rows, and may be luck": [
            training.faults[at] for at in np.flatnonzero(unstable & ~muted)
        ],
        "too few healthy values to use these channels": [
            training.channels[at].name for at in unused
        ],
    }
    return [f"{remark}: {listing(names)}" for remark, names in remarks.items() if names]
