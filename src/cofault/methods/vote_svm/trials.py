"""Tries each fold's judge on the rows that it did not see."""

import numpy as np

from cofault.methods.cutting import fault_lengths
from cofault.methods.rowwise import RowTracker, Rules, claims_of, persistence_for
from cofault.methods.telling import Naming
from cofault.methods.vote_svm.committee import NORMAL
from cofault.methods.vote_svm.judge import VoteJudge
from cofault.methods.vote_svm.table import Table
from cofault.telemetry.chunks import Clock
from cofault.telemetry.training import Training
from cofault.types import Bools

_HEALTHY_ROWS_TRIED, _EXAMPLES_TRIED, _ROWS_PER_EXAMPLE = 20_000, 10, 256


def persistence_of(judges: list[VoteJudge], table: Table, training: Training) -> tuple[int, Bools]:
    """Return the persistence that keeps healthy runs quiet, and the faults too like health for it.

    One fault that health keeps voting for would otherwise delay all the others past their end.
    """
    parts = table.stretches(NORMAL, by_fold=True)
    step = -(-np.count_nonzero(table.labels == NORMAL) // _HEALTHY_ROWS_TRIED)
    claimed = [
        claims_of(judges[table.folds[p.start]], table.rows[p]).claimed for p in parts[::step]
    ]
    faults = range(len(training.faults))
    needs = [persistence_for((part[:, [at]] for part in claimed), training) for at in faults]
    lengths = [np.median(fault_lengths(training, at)) for at in faults]
    muted = np.array(needs) > np.maximum(np.array(lengths) / 2, 16)
    return persistence_for((part[:, np.append(~muted, True)] for part in claimed), training), muted


def namings_of(
    judges: list[VoteJudge], rules: Rules, table: Table, training: Training
) -> list[Naming]:
    """Return the faults of some examples, and the names given by a judge that did not see them."""
    namings = []
    for label in range(NORMAL + 1, len(table.members)):
        truth = {training.faults[at] for at in np.flatnonzero(table.members[label])}
        examples = table.stretches(label, by_fold=False)
        if table.runs[examples[0].start] == table.runs[examples[-1].start]:
            continue  # Every fold has seen a part of its one run.
        for rows in examples[:: -(-len(examples) // _EXAMPLES_TRIED)]:
            tracker = RowTracker(judges[table.folds[rows.start]], rules, training.channels, Clock())
            tracker.feed(table.rows[rows][: max(_ROWS_PER_EXAMPLE, 4 * rules.persistence)])
            namings.append(Naming(truth, {f.fault for f in tracker.finish().findings if f.fault}))
    return namings
