"""Stretches of the healthy data that look faulty."""

from dataclasses import dataclass

import numpy as np

from cofault.healthy.columns import count_of, quantiles_of, zero_filled
from cofault.healthy.limits import Calibration
from cofault.healthy.tuning import SPANS, TICK
from cofault.healthy.windows import span_means
from cofault.telemetry.training import stretches
from cofault.types import Floats, Ints

_WILD_RANGES = 10
_MOST_GLITCHES = 3
_FEWEST_FOLDS = 3
"""Of two recordings that differ, nothing says which is the odd one."""


@dataclass(frozen=True)
class Suspect:
    """Rows of a `Record`, the channel that stands out in them, and how many times its limit.

    Most are learnt from all the same, as a rare mode may well be healthy. Two kinds are
    `left_out`: a glitch, and a brief one at the very end of a stretch, which is how a fault looks
    when its label comes late.
    """

    rows: slice
    channel: int
    strength: float
    left_out: bool


def find_glitches(values: Floats, channels: Ints) -> list[Suspect]:
    """Find the rare, brief and wild readings that would blind a channel if it learnt from them.

    One that is wild only beside the rows around it, as in a drifting channel, must be unique.
    """
    from scipy.ndimage import median_filter

    glitches = []
    for channel in channels.tolist():
        readings = values[:, channel]
        known, local = ~np.isnan(readings), readings.copy()
        local[known] -= median_filter(readings[known], 2 * TICK + 1)
        bursts = _wild_bursts(readings, _MOST_GLITCHES) or _wild_bursts(local, 1)
        glitches += [Suspect(burst, channel, np.inf, True) for burst in bursts]
    return glitches


def _wild_bursts(readings: Floats, most: int) -> list[slice]:
    low, high = quantiles_of(readings[:, None], 0.01, 0.99)[:, 0]
    room = _WILD_RANGES * (high - low) or np.inf
    bursts = stretches((readings < low - room) | (readings > high + room))
    return bursts if len(bursts) <= most and all(b.stop - b.start <= TICK for b in bursts) else []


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
    strengths, leaders = _strengths(signals, stretch, folds, calibration)
    known, suspects = count_of(signals.T) > 0, []
    passed = np.convolve(strengths.max(axis=0) > 1, np.ones(SPANS[2]))[: len(signals)] > 0
    for spell in stretches(passed & (np.diff(stretch, append=stretch[-1]) == 0)):
        peaks = strengths[:, spell].max(axis=1)
        if peaks.max() <= plain:
            continue
        # The shortest span that shows it dates it best.
        position = int((peaks > plain).argmax())
        rows = spell.start + np.flatnonzero(strengths[position, spell] > 1)
        leader = leaders[position, rows[strengths[position, rows].argmax()]]
        remaining = known[rows[0] :] & (stretch[rows[0] :] == stretch[rows[0]])
        place, late = slice(int(rows[0]), int(rows[-1]) + 1), bool(remaining.sum() <= TICK)
        suspects.append(Suspect(place, int(channel[leader]), float(peaks.max()), late))
    return sorted(suspects, key=lambda suspect: -suspect.strength)


def _strengths(
    signals: Floats, stretch: Ints, folds: list[slice], calibration: Calibration
) -> tuple[Floats, Ints]:
    """Return, by span and row, the greatest multiple of a limit that was set without the row's
    fold, and the signal that has it."""
    means = span_means(signals, stretch)
    strengths = np.zeros((len(SPANS), len(signals)))
    leaders = np.zeros(strengths.shape, int)
    for at, fold in enumerate(folds):
        # A fault that runs on into the next fold must not vouch for itself from there.
        rest = signals.copy()
        for near in folds[max(at - 1, 0) : at + 2]:
            rest[near][np.isin(stretch[near], stretch[fold])] = np.nan
        limits = calibration.limits(rest, stretch)
        ticks = slice(fold.start // TICK, fold.stop // TICK)
        for position, span in enumerate(SPANS):
            centred = zero_filled(means[position][fold if span == 1 else ticks] - limits.centre)
            ratios = np.abs(limits.ratios(centred, position))
            strengths[position, fold] = ratios.max(axis=1).repeat(min(span, TICK))
            leaders[position, fold] = ratios.argmax(axis=1).repeat(min(span, TICK))
    return strengths, leaders
