"""Three ways to come under suspicion: a sudden change, a freeze, and a level out of line."""

from typing import NamedTuple

import numpy as np

from cofault.episodes.sensors.habits import Habits
from cofault.episodes.sensors.rules import STRIDE, WINDOW
from cofault.episodes.sensors.scene import Scene
from cofault.episodes.sensors.witnesses import departure
from cofault.healthy.columns import quantiles_of, zero_filled
from cofault.types import Bools, Floats, Ints

_FEW = 4


class Onsets(NamedTuple):
    """Some channels, the row at which each went wrong, and by how many times its limit."""

    channels: Ints
    rows: Ints
    strengths: Floats

    def where(self, kept: Bools) -> "Onsets":
        return Onsets(self.channels[kept], self.rows[kept], self.strengths[kept])


def sudden(
    habits: Habits, scene: Scene, free: Bools, waiting: Bools, trusted: Bools, past: Ints
) -> Onsets | None:
    """Find the `free` channels that jumped or grew restless, beyond what calm witnesses did.

    Healthy noise waxes and wanes far beyond what training shows, so a change must dwarf both the
    healthy changes and the recent ones. Rows up to each channel's `past` were misread. One
    that is `waiting` under suspicion is found anew only if it has grown worse.
    """
    rules, changes, rows = habits.rules, scene.changes, scene.rows(WINDOW)
    if past.max() >= rows[0]:
        changes = np.where(rows > past, changes, np.nan)
    own = _Sizes(changes, habits.usual_change)
    stirred = (own.jump > rules.jump * own.lately) | (own.unrest > rules.unrest * own.earlier)
    # A departure is never greater than the change, which spares most channels the rest.
    large = (own.jump > habits.most_jump) | (own.unrest > habits.most_unrest)
    # Without tight witnesses, nothing short of a plain jump could ever be blamed on a channel.
    plain = own.jump > np.maximum(rules.jump * own.earlier, habits.most_change)
    channels = np.flatnonzero(free & large & (habits.tight | plain))
    if not len(channels):
        return None

    implied = habits.witnesses.testimony(changes, trusted & ~stirred, channels)
    departures = departure(changes[:, channels], implied, rules.leeway)
    sizes = _Sizes(departures, habits.usual_departure[channels])
    most_jump = np.maximum(rules.jump * sizes.lately, habits.most_jump[channels])
    earlier = np.where(waiting[channels], np.maximum(sizes.lately, sizes.earlier), sizes.earlier)
    most_unrest = np.maximum(rules.unrest * earlier, habits.most_unrest[channels])
    strengths = np.maximum(sizes.jump / most_jump, sizes.unrest / most_unrest)
    if not (found := strengths > 1).any():
        return None
    squares = zero_filled(departures[-2 * STRIDE :]) ** 2
    bar = np.maximum(rules.unrest * sizes.earlier, sizes.unrest / rules.unrest) ** 2
    peak = STRIDE + (squares[STRIDE:] >= np.minimum(most_jump**2, sizes.jump**2)).argmax(axis=0)
    starts = scene.now - 2 * STRIDE + _rise(np.minimum(squares / bar, STRIDE / 2) - 1 / 2, peak)
    # Whatever is wrong at the second row of a run was wrong at the first.
    starts = np.where(starts > 1, starts, 0)
    return Onsets(channels, starts, strengths).where(found)


def freezes(habits: Habits, scene: Scene, channels: Ints) -> Onsets:
    """Date the freezes of some channels."""
    values = scene.values(scene.now - scene.oldest, channels)
    held = np.logical_and.accumulate(values[::-1] == values[-1]).sum(axis=0)
    return Onsets(
        channels, scene.now - held, np.maximum(2 * held / habits.stillness.rows[channels], 2)
    )


def astray(habits: Habits, scene: Scene, channels: Ints, trusted: Bools) -> Onsets | None:
    """Find among some channels those whose level is far from what most of their witnesses imply.

    Beyond its healthy range a relation is not known, so there the channel has its leeway. And
    sensors wander apart by more than training shows, so it must stand out from their scatter now.
    """
    level = quantiles_of(scene.residuals(STRIDE), 0.5)
    implied = habits.witnesses.testimony(level, trusted, channels)[:, 0]
    within = np.clip(implied, *habits.span[:, channels])
    errors = level[0, channels] - np.clip(level[0, channels], *within)
    errors = departure(errors, implied - within, habits.rules.leeway)
    found = np.abs(errors) > habits.most_error[channels]
    if not len(channels := channels[found]):
        return None
    lower, upper = habits.witnesses.testimony(level, trusted, channels, parts=4)[:, 0]
    # A few witnesses can agree by chance.
    doubt = 1 + _FEW / (habits.witnesses.among(trusted, channels) - 1)
    limits = np.maximum(habits.most_error[channels], habits.rules.dissent * doubt * (upper - lower))
    errors = errors[found]
    if not (found := np.abs(errors) > limits).any():
        return None

    channels, errors, limits = channels[found], errors[found], limits[found]
    residuals = scene.residuals(scene.now - scene.oldest)
    implied = habits.witnesses.testimony(residuals, trusted, channels).mean(axis=0)
    course = (residuals[:, channels] - implied) * np.sign(errors)
    before, now = (quantiles_of(part, 0.5)[0] for part in (course[:STRIDE], course[-STRIDE:]))
    fast = now - before > np.maximum(limits, now / 2)
    strengths = np.abs(errors) / limits / np.where(fast, 1, habits.wander[channels])
    bar = np.minimum(np.abs(errors) / 2, habits.rules.offset * habits.usual_error[channels])
    bar += np.where(fast, np.maximum(before, 0), 0)
    starts = scene.oldest + _rise(zero_filled(course - bar), np.full(len(bar), len(course) - 1))
    return Onsets(channels, starts, strengths).where(strengths > 1)


class _Sizes:
    """The greatest and the usual change in the last stride, and the usual change before it.

    Unrest may have begun in the stride before the last, so `earlier` leaves that one out.
    """

    def __init__(self, changes: Floats, usual: Floats) -> None:
        squares = (changes * changes).reshape(-1, STRIDE, changes.shape[1])
        means = squares.mean(axis=1)
        if np.isnan(means).any():
            known = squares == squares
            squares = np.where(known, squares, 0)
            counts = known.sum(axis=1)
            overall = squares[:-1].sum(axis=(0, 1)) / np.maximum(counts[:-1].sum(axis=0), 1)
            means = squares.sum(axis=1) / np.maximum(counts, 1)
            means[:-1] = np.where(2 * counts[:-1] < STRIDE, overall, means[:-1])
        self.jump, self.unrest = np.sqrt(squares[-1].max(axis=0)), np.sqrt(means[-1])
        self.earlier = np.maximum(np.sqrt(np.minimum(means[0], means[1])), usual)
        self.lately = np.maximum(np.sqrt((means[1] + means[2]) / 2), usual)


def _rise(gains: Floats, ends: Ints) -> Ints:
    """Return for each column the row from which the gains, up to its end, have the greatest sum."""
    before = np.cumsum(gains, axis=0) - gains
    return np.asarray(
        np.where(np.arange(len(gains))[:, None] <= ends, before, np.inf).argmin(axis=0)
    )
