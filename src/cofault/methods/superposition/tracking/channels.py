"""Plain checks, channel by channel, of a stretch against the symptoms of the known faults."""

from collections.abc import Sequence

import numpy as np

from cofault.healthy.columns import count_of, mean_of
from cofault.methods.superposition.knowledge import FAINT, PLAIN, Knowledge
from cofault.methods.superposition.libraries.algebra import root_mean_square
from cofault.methods.superposition.libraries.base import Stretch
from cofault.types import Bools, Floats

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
    rows, shifts, _ = _main_channels(knowledge, stretch, knowledge.patterns[pattern][0], others)
    if len(shifts) < 2:
        return True
    shares = np.nanmean(rows, axis=0) / shifts
    return bool(shares.min() >= LEAST_SHARE * shares.max())


def spares_a_channel(
    knowledge: Knowledge, stretch: Stretch, fault: int, others: Sequence[int]
) -> bool:
    """Tell whether a main channel of a fault is plainly at rest, although by the others' shifts
    it should not be, and none of the `others` patterns could hold it back."""
    rows, shifts, crowd = _main_channels(knowledge, stretch, fault, others)
    if len(shifts) < 2:
        return False
    # Noise averages out over the rows. The rest of the healthy spread is wander, which does not.
    noise = mean_of(np.diff(rows, axis=0) ** 2) / 2
    doubt = DISTURBED * np.sqrt(np.maximum(1 - noise, 0) + noise / count_of(rows) + crowd)
    seen = mean_of(rows) * np.sign(shifts)
    due = np.abs(shifts) * ((seen - doubt) / np.abs(shifts)).max()
    at_rest = (root_mean_square(rows) ** 2 < 1 + PLAIN) & (seen < LEAST_SHARE * due)
    return bool((at_rest & (due > np.maximum(seen + doubt, PLAIN))).any())


def _main_channels(
    knowledge: Knowledge, stretch: Stretch, fault: int, others: Sequence[int]
) -> tuple[Floats, Floats, Floats]:
    """Return for a fault's main channels their rows, its shifts, and the others' strengths."""
    own = knowledge.symptoms[fault]
    shifts = own.shifts.mean(axis=0)
    crowd = sum(map(knowledge.pattern_strengths, others), np.zeros_like(shifts))
    least = np.maximum(STEADY_RATIO * own.spreads + DISTURBED * np.sqrt(crowd), PLAIN)
    main = np.abs(shifts) > np.maximum(least, MAIN_SHARE * np.abs(shifts).max())
    main &= ~stretch.missing
    return stretch.rows[:, main], shifts[main], crowd[main]
