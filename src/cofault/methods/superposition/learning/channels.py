"""What each fault does to each channel, and which channels the signatures read."""

from collections.abc import Sequence

import numpy as np

from cofault.healthy.columns import looks_at
from cofault.healthy.tuning import TICK
from cofault.methods.superposition.knowledge import FAINT, Symptoms
from cofault.methods.superposition.learning.examples import Example, Examples, mean_by_phase
from cofault.methods.superposition.learning.statistics import share_out
from cofault.methods.superposition.libraries.algebra import root_mean_square
from cofault.types import Bools, Floats, Ints

MOST_CHANNELS = 64
LEADING_SHARE = 0.25
"""A channel with this share of a fault's greatest strength is never put down to chance."""


def choose_channels(examples: Examples, period: int) -> tuple[Ints, Floats]:
    """Return the channels that the faults disturb most, and the healthy spread of each."""
    if not examples.patterns or not examples.healthy:
        return np.zeros(0, int), np.zeros(0)
    healthy, *faulty = (
        root_mean_square(_rows(own)) for own in (examples.healthy, *examples.faulty)
    )
    # A channel that never moves in health is valuable, but needs some unit.
    scales = np.maximum(healthy, 1e-3 * np.max(faulty, axis=0))
    moving = np.flatnonzero(scales > 0)
    scaled = examples.on_channels(moving, scales[moving])
    strengths = np.array([symptoms_of(own, period).strengths for own in scaled.faulty])
    if len(moving) <= MOST_CHANNELS:
        chosen = share_out(strengths, MOST_CHANNELS)
    else:
        strengths *= witnesses(scaled, strengths)
        chosen = share_out(strengths, MOST_CHANNELS)
        chosen = chosen[strengths[:, chosen].any(axis=0)]
    return moving[chosen], scales[moving[chosen]]


def witnesses(examples: Examples, strengths: Floats) -> Bools:
    """Return (patterns, channels): where a pattern shows more plainly than the luckiest noise.

    The greatest of n squared normal deviates is about 2 log n. A mean over few independent looks
    deviates far, so a slow channel in a short example must have moved a long way to count.
    """
    healthy = _rows(examples.healthy)
    healthy = np.pad(healthy, ((0, -len(healthy) % TICK), (0, 0)), constant_values=np.nan)
    looks = looks_at(healthy)
    rows = np.array([[sum(len(one.rows) for one in own)] for own in examples.faulty])
    variance = 1 / looks + 1 / (1 + rows * looks / len(healthy))
    greatest = strengths.max(axis=1, keepdims=True)
    least = np.minimum(2 * np.log(len(looks)) * variance, LEADING_SHARE * greatest)
    return np.asarray(strengths >= np.minimum(np.maximum(least, FAINT), greatest))


def symptoms_of(own: Sequence[Example], period: int) -> Symptoms:
    shifts = mean_by_phase(own, period)
    errors = np.vstack([example.rows - shifts[example.phases(period)] for example in own])
    measured = (~np.isnan(errors)).sum(axis=0) >= 2 * period
    # Each example of a frozen channel has a level of its own, and no spread about it.
    frozen = np.all([one.still[-1] >= len(one.rows) for one in own], axis=0)
    return Symptoms(shifts, np.where(measured, root_mean_square(errors) * ~frozen, 1.0))


def _rows(examples: Sequence[Example]) -> Floats:
    return np.vstack([example.rows for example in examples])
