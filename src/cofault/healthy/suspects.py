"""Stretches of the healthy data that look faulty."""

from dataclasses import dataclass

import numpy as np

from cofault.healthy.columns import quantiles_of, zero_filled
from cofault.healthy.limits import Calibration
from cofault.healthy.tuning import SPANS, TICK
from cofault.healthy.windows import span_means
from cofault.telemetry.training import stretches
from cofault.types import Floats, Ints

_WILD_RANGES = 2
_MOST_GLITCHES = 3
_FEWEST_FOLDS = 3
"""Of two recordings that differ, nothing says which is the odd one."""


@dataclass(frozen=True)
class Suspect:
    """Rows of a `Record`, the channel that stands out in them, and how many times its limit."""

    rows: slice
    channel: int
    strength: float = np.inf


def find_glitches(values: Floats, channels: Ints) -> list[Suspect]:
    """Find the rare, brief and wild readings that would blind a channel if it learnt from them."""
    low, high = quantiles_of(values[:, channels], 0.01, 0.99)
    room = _WILD_RANGES * np.where(high > low, high - low, np.inf)
    wild = (values[:, channels] < low - room) | (values[:, channels] > high + room)
    glitches = []
    for at in np.flatnonzero(wild.any(axis=0)):
        bursts = stretches(wild[:, at])
        if len(bursts) <= _MOST_GLITCHES and all(b.stop - b.start <= TICK for b in bursts):
            glitches += [Suspect(burst, int(channels[at])) for burst in bursts]
    return glitches


def find_suspects(
    signals: Floats,
    stretch: Ints,
    folds: list[slice],
    calibration: Calibration,
    channel: Ints,
    plain: float,
) -> list[Suspect]:
    """Find what is `plain` times beyond the limits set without it, the strongest first.

    `channel` gives the channel of each signal.
    """
    if len(folds) < _FEWEST_FOLDS:
        return []
    means = span_means(signals, stretch)
    covered = np.zeros(signals.shape, np.float32)
    for at, fold in enumerate(folds):
        # A fault that runs on into the next fold must not vouch for itself from there.
        near = folds[max(at - 1, 0) : at + 2]
        rest = signals.copy()
        for other in near:
            shared = np.isin(stretch[other], stretch[[fold.start, fold.stop - 1]])
            rest[other][shared] = np.nan
        rest[fold] = np.nan
        limits = calibration.limits(rest, stretch)
        ticks = slice(fold.start // TICK, fold.stop // TICK)
        for position, span in enumerate(SPANS):
            centred = zero_filled(means[position][fold if span == 1 else ticks] - limits.centre)
            ratios = np.abs(limits.ratios(centred, position))
            rows = np.repeat(ratios, min(span, TICK), axis=0)
            covered[fold] = np.maximum(covered[fold], rows)

    strongest = covered.max(axis=1)
    bridged = np.convolve(strongest > 1, np.ones(SPANS[2]), "full")[: len(strongest)] > 0
    suspects = []
    for spell in stretches(bridged & (np.diff(stretch, append=stretch[-1]) == 0)):
        passed = spell.start + np.flatnonzero(strongest[spell] > 1)
        if len(passed) and strongest[passed].max() > plain:
            rows_of = slice(int(passed[0]), int(passed[-1]) + 1)
            peaks = covered[rows_of].max(axis=0)
            suspects.append(Suspect(rows_of, int(channel[peaks.argmax()]), float(peaks.max())))
    return sorted(suspects, key=lambda suspect: -suspect.strength)
