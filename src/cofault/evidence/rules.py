"""Rules that combine independent sources, and measures of how far they disagree.

Each takes single cases or batches of one size. A single case goes with every case of a batch.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from cofault.errors import InputError
from cofault.evidence.kernels import Focal, aligned, intersect, jaccard_norm
from cofault.evidence.mass import (
    Mass,
    PerCase,
    batch_size,
    in_one_frame,
    per_case,
    unchecked,
    with_ignorance,
)
from cofault.phrases import listing
from cofault.types import Bools, Floats


class TotalConflictError(InputError):
    """The sources leave no hypothesis possible. In a batch, `cases` says where."""

    cases: tuple[int, ...] = ()


class _Sources:
    """Mass functions brought to one frame and one number of cases."""

    def __init__(self, masses: Sequence[Mass]) -> None:
        focals = in_one_frame(masses)
        self.frame, self.cases = masses[0].frame, batch_size(mass.cases for mass in masses)
        self.width = 1 if self.cases is None else self.cases
        self.focals = [
            Focal(sets, np.broadcast_to(values, (len(sets), self.width))) for sets, values in focals
        ]

    def mass(self, focal: Focal) -> Mass:
        return unchecked(self.frame, focal, self.cases)

    def conjoin(self, focals: Sequence[Focal]) -> tuple[Focal, Floats, Bools]:
        """Return Dempster's combination, 1 − conflict, and the cases in total conflict.

        Each step is normalised, so that many sources do not underflow together.
        """
        result, agreement, void = focals[0], np.ones(self.width), np.zeros(self.width, bool)
        for focal in focals[1:]:
            sets, values = intersect(result, focal, len(self.frame))
            total = values.sum(axis=0)
            agreement, void = agreement * np.minimum(total, 1), total == 0
            result = Focal(sets, values / np.where(void, 1, total))
        return result, agreement, void

    def distances(self) -> Floats:
        """Return (sources, sources, cases)."""
        sets, values = aligned(*self.focals)
        distances = np.zeros((len(values), len(values), self.width))
        for i, j in combinations(range(len(values)), 2):
            distances[i, j] = distances[j, i] = jaccard_norm(sets, values[i] - values[j])
        return distances

    def averaged(self, weights: Floats) -> Focal:
        """Combine as many copies of the (sources, cases)-weighted mean as there are sources."""
        sets, values = aligned(*self.focals)
        mean = Focal(sets, (values * weights[:, None]).sum(axis=0))
        return self.conjoin([mean] * len(values))[0]


def conflict(*sources: Mass) -> PerCase:
    """Return the mass that intersecting all the sources leaves on the empty set."""
    given = _Sources(sources)
    return per_case(1 - given.conjoin(given.focals)[1], given.cases)


def distance(first: Mass, second: Mass) -> PerCase:
    """Return Jousselme's distance, from 0 for equal masses to 1."""
    given = _Sources((first, second))
    return per_case(given.distances()[0, 1], given.cases)


def credibility(*sources: Mass) -> Floats:
    """Return Deng's weights: (sources,), or (cases, sources). A source near the others has more."""
    given = _Sources(sources)
    weights = _credibility(given.distances()).T
    return np.asarray(weights[0] if given.cases is None else weights)


def dempster(*sources: Mass) -> Mass:
    """Intersect the sources and scale the conflict away. One source can veto all the others.

    Raises `TotalConflictError` if nothing is left to scale.
    """
    given = _Sources(sources)
    result, _, void = given.conjoin(given.focals)
    if void.any():
        cases = () if given.cases is None else tuple(np.flatnonzero(void).tolist())
        where = f" in case {listing([str(at) for at in cases])}" if cases else ""
        error = TotalConflictError(
            f"the sources are in total conflict{where}; discount them, or use another rule"
        )
        error.cases = cases
        raise error
    return given.mass(result)


def yager(*sources: Mass) -> Mass:
    """Intersect all the sources, and count their conflict as ignorance."""
    given = _Sources(sources)
    (sets, values), agreement, _ = given.conjoin(given.focals)
    return given.mass(with_ignorance(given.frame, Focal(sets, values * agreement), 1 - agreement))


def murphy(*sources: Mass) -> Mass:
    """Replace each source by their mean, and combine those by Dempster's rule."""
    given = _Sources(sources)
    return given.mass(given.averaged(np.full((len(sources), 1), 1 / len(sources))))


def deng(*sources: Mass) -> Mass:
    """As `murphy`, but with the mean weighted by `credibility`, so that an outlier counts less."""
    given = _Sources(sources)
    return given.mass(given.averaged(_credibility(given.distances())))


def conflict_aware(*sources: Mass, most_conflict: float = 0.5, most_distance: float = 0.5) -> Mass:
    """Use `dempster`, but `deng` where two sources pass both limits or the conflict is total."""
    if not (0 <= most_conflict <= 1 and 0 <= most_distance <= 1):
        raise InputError(f"the limits lie between 0 and 1, not {most_conflict}, {most_distance}")
    given = _Sources(sources)
    distances = given.distances()
    plain, _, clash = given.conjoin(given.focals)
    for i, j in combinations(range(len(sources)), 2):
        agreement = given.conjoin([given.focals[i], given.focals[j]])[1]
        clash |= (1 - agreement > most_conflict) & (distances[i, j] > most_distance)
    sets, values = aligned(plain, given.averaged(_credibility(distances)))
    return given.mass(Focal(sets, np.where(clash, values[1], values[0])))


def _credibility(distances: Floats) -> Floats:
    support = np.maximum((1 - distances).sum(axis=0) - 1, 0)
    support[:, ~support.any(axis=0)] = 1
    return np.asarray(support / support.sum(axis=0))


RULES: dict[str, Callable[..., Mass]] = {
    "dempster": dempster,
    "yager": yager,
    "murphy": murphy,
    "deng": deng,
    "conflict-aware": conflict_aware,
}
