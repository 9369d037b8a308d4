"""Scores for sets of names and for confidences. They know nothing of telemetry."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

CONFIDENCE_EDGES = (0.0, 0.5, 0.7, 0.9, 0.99, 1.0)


@dataclass(frozen=True)
class Share:
    """`count` cases out of `total`. The `rate` is None if there was no case to count."""

    count: int
    total: int
    rate: float | None = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", self.count / self.total if self.total else None)

    @classmethod
    def of(cls, cases: Sequence[bool]) -> "Share":
        return cls(sum(cases), len(cases))


@dataclass(frozen=True)
class NameScores:
    """How well names were given, pooled over all runs (micro averages). None means no case.

    Attributes
    ----------
    hamming_loss
        The share of all yes-or-no answers, one for each run and fault, that are wrong.
    precision
        The share of the names given that are right.
    recall
        The share of the faults present that were named.
    f1
        The harmonic mean of the two.
    """

    hamming_loss: float | None
    precision: float | None
    recall: float | None
    f1: float | None


def score_names(truths: Sequence[Set[str]], names: Sequence[Set[str]], faults: int) -> NameScores:
    """Score the names given to each run against its true faults, of `faults` possible ones.

    >>> score_names([{"a", "b"}, set()], [{"a"}, set()], faults=2).recall
    0.5
    """
    right = sum(len(truth & given) for truth, given in zip(truths, names, strict=True))
    present, given = sum(map(len, truths)), sum(map(len, names))
    return NameScores(
        hamming_loss=Share(present + given - 2 * right, faults * len(truths)).rate,
        precision=Share(right, given).rate,
        recall=Share(right, present).rate,
        f1=Share(2 * right, present + given).rate,
    )


@dataclass(frozen=True)
class ConfidenceBin:
    """Findings of a confidence above `low` and up to `high`: what they claimed, and the truth."""

    low: float
    high: float
    confidence: float
    right: Share


@dataclass(frozen=True)
class Calibration:
    """Whether confidence means what it says. Both scores are 0 at best, and None without cases.

    Attributes
    ----------
    error
        The gap between a bin's confidence and its share of right findings, averaged over findings.
    brier
        The mean squared gap between a confidence and its outcome, 1 or 0.
    """

    error: float | None
    brier: float | None
    bins: tuple[ConfidenceBin, ...]


def score_confidence(claims: Sequence[tuple[float, bool]]) -> Calibration:
    """Score pairs of a confidence and whether it proved right."""
    if not claims:
        return Calibration(None, None, ())
    bins, gap = [], 0.0
    for low, high in pairwise(CONFIDENCE_EDGES):
        inside = [claim for claim in claims if claim[0] <= high and (claim[0] > low or low == 0)]
        if inside:
            confidences, outcomes = zip(*inside, strict=True)
            bins.append(ConfidenceBin(low, high, fmean(confidences), Share.of(outcomes)))
            gap += abs(sum(confidences) - sum(outcomes))
    brier = fmean((confidence - right) ** 2 for confidence, right in claims)
    return Calibration(gap / len(claims), brier, tuple(bins))
