"""Plain checks, channel by channel, of a stretch against the symptoms of the known faults."""

from collections.abc import Sequence

import numpy as np

from cofault.methods.superposition.knowledge import FAINT, PLAIN, Knowledge
from cofault.methods.superposition.libraries.algebra import root_mean_square
from cofault.methods.superposition.libraries.base import Stretch
from cofault.types import Bools

DISTURBED = 3.0
"""The residual, in healthy spreads, above which a channel is plainly not well."""
STEADY_RATIO, MAIN_SHARE, LEAST_SHARE = 1.5, 0.15, 0.25
"""A main shift is this many times its spread, and this share of the largest. The last is how much
of it must be seen, in proportion."""


def foreign_channels(knowledge: Knowledge, stretch: Stretch) -> Bools:
    """Return the disturbed channels that belong to no known fault whose main channel is stirred.

    Something unknown is at work there, and would drown the evidence for the known faults.
    """
    sizes, strengths = root_mean_square(stretch.rows), knowledge.strengths
    possible = ((sizes**2 > 1 + PLAIN) | stretch.missing)[strengths.argmax(axis=1)]
    return np.asarray((sizes > DISTURBED) & ~(strengths[possible] >= FAINT).any(axis=0))


def shifts_in_proportion(
    knowledge: Knowledge, stretch: Stretch, pattern: int, others: Sequence[int]
) -> bool:
    """Tell whether all the main channels that a pattern, and no other, would shift have shifted."""
    own = knowledge.symptoms[knowledge.patterns[pattern][0]]
    shifts, crowd = own.shifts.mean(axis=0), sum(map(knowledge.pattern_strengths, others))
    least = np.maximum(STEADY_RATIO * own.spreads + DISTURBED * np.sqrt(crowd), PLAIN)
    main = (
        np.abs(shifts) > np.maximum(least, MAIN_SHARE * np.abs(shifts).max())
    ) & ~stretch.missing
    if main.sum() < 2:
        return True
    shares = np.nanmean(stretch.rows[:, main], axis=0) / shifts[main]
    return bool(shares.min() >= LEAST_SHARE * shares.max())
