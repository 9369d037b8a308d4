"""The masses of pairs, fused into a word on each sensor.

A pair gives the mass `both` to "both work", `either` to "at least one is faulty", and the rest to
ignorance. Each is (rows, sensors, sensors), and zero on the diagonal and for a missing sensor.
"""

from itertools import permutations

import numpy as np

from cofault.evidence import Mass, dempster
from cofault.methods.network import sigmoid
from cofault.types import Bools, Floats, Ints

_FRAME = ("works", "faulty")
_SWEEPS, _SETTLED = 200, 1e-6


def by_triples(both: Floats, either: Floats) -> tuple[Floats, Floats]:
    """Return the belief and plausibility that each sensor works, by the paper's scheme.

    Two pairs that share a sensor are refined to one frame, combined, and coarsened to each of their
    three sensors. That has a closed form, and Dempster's rule fuses the results. The cost is cubic
    in the sensors, and each pair counts 2(N − 2) times, so the intervals are too sure.
    """
    rows, count, _ = both.shape
    own, sources = np.arange(count), []

    def source(works: Floats, faulty: Floats) -> Mass:
        works, faulty = works.ravel().astype(float), faulty.ravel().astype(float)
        return Mass(_FRAME, {"works": works, "faulty": faulty, ...: 1 - works - faulty})

    for near, far in permutations(range(1, count), 2):
        partner, third = (own + near) % count, (own + far) % count
        works = both[:, own, partner]
        # A partner that a third sensor vouches for is not the one to blame.
        sources.append(source(works, either[:, own, partner] * both[:, partner, third]))
        if near < far:
            sources.append(source(1 - (1 - works) * (1 - both[:, own, third]), 0 * works))
    fused = dempster(*sources)
    return fused.belief("works").reshape(rows, -1), fused.plausibility("works").reshape(rows, -1)


def mean_field(both: Floats, either: Floats) -> Floats:
    """Return each sensor's health score in 0 to 1, at a cost quadratic in the sensors.

    Under Dempster's rule the plausibility of a joint state is exp(Σ w·x·x) over the pairs, where x
    is 1 for a working sensor. Each score settles at the sigmoid of its sensor's w, averaged over
    partners by their scores: averaged, since all of a sensor's pairs share one reading.
    """
    weights = np.log((1 - either) / (1 - both))
    present = (both + either).any(axis=2)
    health = present.astype(weights.dtype)
    moving = np.ones(len(health), bool)
    for _ in range(_SWEEPS):
        # A row that has settled is left as it is, whatever other rows come with it.
        change = moving[:, None] * present * (sigmoid(_over_partners(weights, health)) - health) / 2
        health += change
        if not (moving := np.abs(change).max(axis=1) > _SETTLED).any():
            break
    return health


def by_health(both: Floats, either: Floats, health: Floats) -> tuple[Floats, Floats]:
    """Return the belief and plausibility that each sensor works, if its trusted partners do."""
    return _over_partners(both, health), 1 - _over_partners(either, health)


def _over_partners(values: Floats, health: Floats) -> Floats:
    partners = np.maximum(health.sum(axis=1, keepdims=True) - health, 1e-9)
    return np.asarray((values @ health[..., None])[..., 0] / partners)


def camps(agree: Bools) -> tuple[Ints, Ints]:
    """Return the size of each row's largest group that agrees, and of the largest outside it."""
    count = agree.shape[1]
    agree = agree | np.eye(count, dtype=bool)
    largest = agree[np.arange(len(agree)), agree.sum(axis=2, dtype="i4").argmax(axis=1)]
    outside = (agree & ~largest[:, None]).sum(axis=2, dtype="i4") * ~largest
    return largest.sum(axis=1), outside.max(axis=1)
