"""From labelled rows to a committee: candidate reducts, cross-validation, a seat for each class."""

from dataclasses import dataclass, replace

import numpy as np

from cofault.healthy.columns import count_of, mean_of
from cofault.methods.vote_svm.committee import (
    NORMAL,
    Committee,
    levels_of,
    standard_scores,
    vote_weights,
)
from cofault.methods.vote_svm.machine import Machine
from cofault.roughsets.discernibility import MOST_EXACT, discernibility_reducts
from cofault.types import Floats, Ints, Progress, no_progress

PENALTY = 10.0
FOLDS = 5
# Each candidate costs five fits. A narrow table can have thousands; the shortest are tried.
MOST_CANDIDATES = 20
# A channel that is constant in health is scaled so that its usual departure scores this much.
_CONSTANT_DEPARTURE = 6


@dataclass(frozen=True)
class Election:
    """A committee, and what came to light in choosing it.

    Attributes
    ----------
    understudies
        For each fold, the committee with machines that did not see that fold.
    errors : (classes,)
        The balanced error of each class's machine in cross-validation. The channels were chosen
        on the same rows, so this flatters it.
    stability : (classes,)
        How much of each class's reduct is found again without one fold: the mean Jaccard index
        with the closest reduct then.
    conflicts
        The pairs of rows of different classes that have the same level on every channel.
    """

    committee: Committee
    understudies: tuple[Committee, ...]
    errors: Floats
    stability: Floats
    conflicts: int


def standardisation(normal: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Return the mean and scale of the `normal` rows. All `values` scale a constant channel."""
    mean = mean_of(normal)
    squares = mean_of((normal - mean) ** 2) * count_of(normal) / np.maximum(count_of(normal) - 1, 1)
    scale, least = np.sqrt(squares), np.where(mean == 0, 1e-30, 1e-12 * np.abs(mean))
    constant = np.flatnonzero(scale <= least)
    departures = np.abs(values[:, constant] - mean[constant])
    departures[departures <= least[constant]] = np.nan
    scale[constant] = mean_of(departures) / _CONSTANT_DEPARTURE
    return mean, np.maximum(scale, least)


def deal(labels: Ints, runs: Ints) -> Ints:
    """Give each row a fold. A class is split by run, or into consecutive rows if it has but one."""
    folds = np.zeros(len(labels), int)
    shared = np.unique(runs, return_inverse=True)[1] % FOLDS
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        ranks = np.unique(runs[own], return_inverse=True)[1]
        if not ranks.any():
            folds[own] = np.arange(len(own)) * FOLDS // len(own)
        else:
            # Keeping a whole run in one fold is best, as long as that spreads the class.
            spread = len(np.unique(shared[own])) >= min(FOLDS, ranks.max() + 1)
            folds[own] = shared[own] if spread else ranks % FOLDS
    return folds


def thinned(labels: Ints, most: int) -> Ints:
    """Return the positions of at most so many rows of each class, evenly spread."""
    classes = (np.flatnonzero(labels == label) for label in np.unique(labels))
    kept = [own[np.arange(most) * len(own) // most] if len(own) > most else own for own in classes]
    return np.sort(np.concatenate(kept))


def elect(
    values: Floats,
    labels: Ints,
    folds: Ints,
    mean: Floats,
    scale: Floats,
    penalty: float = PENALTY,
    progress: Progress = no_progress,
) -> Election:
    """Learn from rows of the classes 0, 1, 2 and so on, of which 0 is the normal one."""
    scores, count = standard_scores(values, mean, scale), labels.max() + 1
    candidates, conflicts = _candidates(scores, labels)
    # A fold that is empty, or has all the rows, is stood in for by all of them.
    taught = [folds != fold if (folds != fold).any() else folds == fold for fold in range(FOLDS)]
    trials, f1, errors = [], [], []
    for at, channels in enumerate(candidates):
        progress("trying the reducts", at / len(candidates))
        trials.append([Machine.learn(scores[t], labels[t], channels, penalty) for t in taught])
        confusion = np.zeros((count, count))
        for fold, machine in enumerate(trials[-1]):
            left = folds == fold
            np.add.at(confusion, (labels[left], machine.predict(scores[left])), 1)
        f1.append(2 * confusion.diagonal() / (confusion.sum(axis=0) + confusion.sum(axis=1)))
        errors.append(1 - np.mean(confusion.diagonal() / confusion.sum(axis=1)))

    best = np.argmax(f1, axis=0)  # The first of equals is the shortest.
    elected, seats = np.unique(best, return_inverse=True)
    symptoms = np.zeros((count, len(mean)), np.int8)
    for label in range(NORMAL + 1, count):
        channels = candidates[best[label]]
        median = np.median(levels_of(scores[np.ix_(labels == label, channels)]), axis=0)
        symptoms[label, channels] = np.sign(median)
    machines = tuple(Machine.learn(scores, labels, candidates[at], penalty) for at in elected)
    weights = vote_weights(np.take(errors, best), len(labels))
    committee = Committee(mean, scale, machines, seats, weights, symptoms)

    again = [_candidates(scores[t], labels[t])[0] for t in taught]
    stability = [np.mean([_closest(candidates[at], found) for found in again]) for at in best]
    understudies = tuple(
        replace(committee, machines=tuple(trials[at][fold] for at in elected))
        for fold in range(FOLDS)
    )
    return Election(committee, understudies, np.take(errors, best), np.array(stability), conflicts)


def _candidates(scores: Floats, labels: Ints) -> tuple[list[Ints], int]:
    """Return reducts, the shortest first, and the number of conflicts."""
    # Ties go to the earlier column. So put the most telling first, whatever the user's order.
    means = np.array([scores[labels == label].mean(axis=0) for label in np.unique(labels)])
    order = np.argsort(-means.var(axis=0) / np.maximum(scores.var(axis=0), 1e-300), kind="stable")
    found = discernibility_reducts(levels_of(scores)[:, order], labels)
    reducts: list[Ints] = [
        order[list(reduct)] for reduct in found.reducts[:MOST_CANDIDATES] if reduct
    ]
    # Where no level tells any two classes apart, a machine may still see what the levels do not.
    return reducts or [order[:MOST_EXACT]], found.conflicts


def _closest(reduct: Ints, others: list[Ints]) -> float:
    return max(len(np.intersect1d(reduct, one)) / len(np.union1d(reduct, one)) for one in others)
