"""Learns which faults need a sentry, and where its bars lie."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from cofault.healthy.columns import looks_at, mean_of
from cofault.healthy.tuning import TICK
from cofault.methods.superposition.knowledge import Symptoms
from cofault.methods.superposition.learning.examples import Example
from cofault.methods.superposition.sentry import ROUND_ROWS, Sentry
from cofault.telemetry.training import Training
from cofault.types import Floats

PLAIN_SHIFT = 2.5
MOST_CHANNELS = 3
SURELY_SEEN = 1.5
"""The watch is trusted with a shift of this many times the least that it can see."""
LOWEST_BAR = 0.5


def learn_sentry(
    training: Training, healthy: Sequence[Example], symptoms: Sequence[Symptoms], least_seen: Floats
) -> Sentry | None:
    """`least_seen` is the smallest lasting shift that the watch sees, in healthy spreads."""
    shifts = np.array([one.shifts.mean(axis=0) for one in symptoms])
    shifts *= np.abs(shifts) > PLAIN_SHIFT * np.maximum([one.spreads / 2 for one in symptoms], 1)
    shifts *= (-np.abs(shifts)).argsort(axis=1).argsort(axis=1) < MOST_CHANNELS
    shifts = shifts[shifts.any(axis=1) & (np.abs(shifts) < SURELY_SEEN * least_seen).all(axis=1)]
    rows = np.nan_to_num(np.vstack([one.rows for one in healthy]))
    rows = rows[: len(rows) // ROUND_ROWS * ROUND_ROWS]
    if not len(shifts) or len(rows) < ROUND_ROWS * TICK:
        return None

    shares = rows @ shifts.T / (shifts**2).sum(axis=1)
    rounds = shares.reshape(-1, ROUND_ROWS, len(shifts)).mean(axis=1)
    looks = np.clip(looks_at(shares), 2, len(rounds))
    looks_in_a_run = np.maximum(looks * training.run_rows / len(rows), 1)
    chance = training.false_alarm_rate / (len(shifts) * looks_in_a_run)
    bars = -stdtrit(looks - 1, chance) * np.sqrt(mean_of(rounds**2) * (1 + 1 / looks))
    bars = np.maximum(np.maximum(bars, SURELY_SEEN * rounds.max(axis=0)), LOWEST_BAR)
    return Sentry(shifts[bars < 1], bars[bars < 1]) if (bars < 1).any() else None
