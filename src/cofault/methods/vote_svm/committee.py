"""The hybrid vote: a weighted vote from each class's machine, and one from essential conditions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cofault.methods.vote_svm.machine import Machine
from cofault.types import Bools, Floats, Ints

NORMAL = 0
"""The class of healthy rows."""
ABNORMAL_DEVIATIONS = 3
_LARGEST_SCORE = 1e6
# Too little to outweigh any real lead.
_TIE_BREAK = 1e-9


class Vote(NamedTuple):
    """For each row and class: its score, and whether its essential condition holds."""

    tally: Floats
    essential: Bools

    @property
    def winners(self) -> Ints:
        return np.asarray(self.tally.argmax(axis=1))


@dataclass(frozen=True)
class Committee:
    """Classifies single rows.

    Attributes
    ----------
    mean, scale : (channels,)
        Of the normal rows.
    machines, seats, weights
        Class c is represented by `machines[seats[c]]`, whose vote is worth `weights[c]`.
    symptoms : (classes, channels)
        The median level of a class on the channels of its own reduct: -1, 0 or 1.
    """

    mean: Floats
    scale: Floats
    machines: tuple[Machine, ...]
    seats: Ints
    weights: Floats
    symptoms: Ints

    def reduct(self, label: int) -> Ints:
        machine: Machine = self.machines[self.seats[label]]
        return machine.channels

    def vote(self, scores: Floats, *, essential: bool = True) -> Vote:
        """Tally the votes on rows of standard `scores`."""
        said = np.column_stack([machine.predict(scores) for machine in self.machines])
        holds = np.column_stack([self.shown(scores, c).any(axis=1) for c in range(len(self.seats))])
        holds[:, NORMAL] = ~holds.any(axis=1)
        return Vote(tally(said[:, self.seats], self.weights, holds & essential), holds)

    def shown(self, scores: Floats, label: int) -> Bools:
        """Say which of a class's symptoms each row shows."""
        channels = np.flatnonzero(self.symptoms[label])
        return np.asarray(levels_of(scores[:, channels]) == self.symptoms[label, channels])


def standard_scores(values: Floats, mean: Floats, scale: Floats) -> Floats:
    """A missing value counts as a normal one."""
    with np.errstate(over="ignore"):
        scores = np.clip((values - mean) / scale, -_LARGEST_SCORE, _LARGEST_SCORE)
    scores[np.isnan(scores)] = 0
    return np.asarray(scores)


def levels_of(scores: Floats) -> Ints:
    """Code each score as low, normal or high: -1, 0 or 1."""
    high, low = scores > ABNORMAL_DEVIATIONS, scores < -ABNORMAL_DEVIATIONS
    return np.asarray(high.astype(np.int8) - low)


def vote_weights(errors: Floats, rows: int) -> Floats:
    """Return shares that follow ln((1 − e)/e) + ln(K − 1), for K machines' balanced errors e."""
    count = len(errors)
    errors = np.clip(errors, 1 / (2 * rows), 1 - 1 / count)
    weights = np.log((1 - errors) / errors * (count - 1))
    weights[weights < _TIE_BREAK] = 0
    return np.asarray(weights / weights.sum() if weights.any() else np.full(count, 1 / count))


def tally(said: Ints, weights: Floats, essential: Bools) -> Floats:
    """Add up what each of K machines `said` (rows, K), and 1/K for each condition that holds.

    A tie goes to the answer of the heaviest machine.
    """
    scores, rows = essential / len(weights), np.arange(len(said))
    for rank, seat in enumerate(np.argsort(-weights, kind="stable").tolist()):
        scores[rows, said[:, seat]] += weights[seat] + _TIE_BREAK / 2**rank
    return np.asarray(scores)
