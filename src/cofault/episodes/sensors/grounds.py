"""Whether a suspect is to blame. An operator acts on a sensor's name, so doubt leaves it unsaid."""

import numpy as np

from cofault.episodes.sensors.habits import Habits
from cofault.episodes.sensors.rules import STRIDE, WINDOW
from cofault.episodes.sensors.scene import Scene
from cofault.episodes.sensors.suspects import Course, Manner, Suspects
from cofault.episodes.sensors.witnesses import departure
from cofault.healthy.columns import mean_of, zero_filled
from cofault.healthy.tuning import TICK
from cofault.types import Bools, Floats, Ints

_HALTED, _SEVERAL = 0.25, 3
"""The share of all channels, and the number, that can freeze together by coincidence."""
_LIVELY = 2 * STRIDE
"""A channel is lively if so many equal readings make a freeze."""
_GROWTH = 1.5
"""The latest error of a ramp over its mean error. It is 2 for a straight one."""


def in_company(habits: Habits, channels: Ints, spans: Floats, troubles: Floats) -> Bools:
    """Mark the channels beside which another went wrong, which points to a cause in the plant.

    Parameters
    ----------
    spans : (2, channels)
        The first and last row at which trouble elsewhere counts.
    troubles : (sources, watched)
        The rows at which channels went wrong, or infinity.
    """

    def within(rows: Floats) -> Ints:
        rows = np.sort(rows, axis=None)
        before = np.searchsorted(rows, spans[0])
        return np.asarray(np.searchsorted(rows, spans[1], "right") - before)

    networked, own = habits.witnesses.networked, troubles[:, channels]
    others = within(troubles) - ((own >= spans[0]) & (own <= spans[1])).sum(axis=0)
    # Where most channels are in networks and several of those misread, so may the odd ones.
    outside = within(troubles[:, ~networked])
    if networked.mean() >= 1 / 2:
        outside *= others == outside
    return np.asarray(np.where(networked[channels], outside, others) > 0)


def lurches(habits: Habits, scene: Scene) -> Floats:
    """Return (WINDOW, watched): the row of each change that stands out, and infinity elsewhere."""
    squares = zero_filled(scene.changes) ** 2
    least = np.maximum(habits.most_change**2, habits.rules.unrest**2 * squares.mean(axis=0))
    return np.where(squares > least, scene.rows(WINDOW), np.inf)


def standstill(habits: Habits, scene: Scene) -> tuple[Bools, bool]:
    """Mark the lively channels that hold a value other than zero, which no plant makes them do.

    Also says whether so many stand still that the plant or its telemetry has halted.
    """
    values = scene.values(TICK, np.arange(len(habits.close)))
    still = (values == values[-1]).all(axis=0) & (habits.stillness.rows <= _LIVELY)
    unrelated = (still & ~habits.witnesses.networked).sum()
    halted = unrelated > max(_HALTED * len(still), _SEVERAL) or still.mean() > 1 - _HALTED
    return still & (values[-1] != 0), bool(halted and len(still) > 1)


def to_blame(
    habits: Habits, suspects: Suspects, course: Course, scene: Scene, trusted: Bools
) -> tuple[Bools, Bools]:
    """Mark the suspects whose rows no plant could give, or that other channels belie.

    Also marks those that took one plain step, whether or not any channel could vouch.
    """
    at, witnesses, rules = course.channels, habits.witnesses, habits.rules
    manner, calm_witnesses = suspects.manner[at], witnesses.among(trusted, at)
    networked, tight = witnesses.networked[at], habits.tight[at]
    outvoted = 2 * calm_witnesses < witnesses.count[at]
    vouched = np.where(networked, calm_witnesses > 0, habits.close[at] & ~outvoted)
    unseen = np.where(networked, habits.most_jump[at], habits.most_change[at])
    sharp = np.maximum(rules.jump * suspects.calm[at], unseen)
    changes = zero_filled(np.abs(course.changes))

    entry = np.where(course.rows == suspects.start[at], changes, 0).max(axis=0)
    offset = (manner == Manner.OFFSET) & _offset(habits, suspects, course, entry, outvoted)
    noisy, unrest = manner == Manner.NOISY, suspects.unrest[at]
    plain = (offset & (entry > sharp)) | (noisy & (unrest > sharp))
    offset &= networked | suspects.gradual[at]
    noisy &= tight & (unrest > np.maximum(rules.unrest * suspects.calm[at], habits.most_unrest[at]))

    # A load that is switched on for a few rows is no spike, and only witnesses can tell.
    spikes = suspects.spikes(course)
    lone = ~(spikes[1:] & spikes[:-1]).any(axis=0) & ~networked
    least_spike = np.maximum(sharp * (2 - tight), rules.offset * habits.usual_error[at])
    spiky = (manner == Manner.SPIKY) & (changes.max(axis=0) > least_spike)
    # A slow sampler shows a trend as one step after another. An offset has two at most.
    third = np.sort(zero_filled(np.abs(scene.changes[:, at])), axis=0)[-3]
    stepped = plain & (manner == Manner.OFFSET) & (entry > rules.unrest * third)
    return (vouched & (plain | offset | noisy | spiky)) | (spiky & lone), stepped


def _offset(
    habits: Habits, suspects: Suspects, course: Course, entry: Floats, outvoted: Bools
) -> Bools:
    """Mark the suspects that have moved away from their witnesses by more than health allows."""
    at, rules = course.channels, habits.rules
    latest = (course.rows > suspects.last[at] - TICK) & (course.rows <= suspects.last[at])
    expected, error, apart = (
        mean_of(np.where(latest & ~np.isnan(course.errors), one, np.nan))
        for one in (course.expected, course.errors, course.apart)
    )
    moved = expected - suspects.origin[at]
    beyond = np.abs(departure(error + moved, moved[None], rules.leeway))
    abrupt = (2 * entry > np.abs(error)) | (suspects.start[at] == 0)
    # A healthy channel may answer sooner than its witnesses, but it does not go on and on.
    lasted = suspects.last[at] - suspects.start[at] >= 2 * STRIDE
    grows = lasted & (np.abs(error) > _GROWTH * np.abs(suspects.size[at]))
    needed = rules.offset * habits.usual_error[at] * (2 - abrupt)
    needed = np.maximum.reduce(
        [needed, rules.gross * (outvoted | ~abrupt), rules.jump * suspects.calm[at]]
    )
    # A jump towards the witnesses ends a fault that went unnoticed.
    away = apart * np.sign(error) > np.abs(error) / 2
    sudden = (
        (suspects.last[at] - suspects.start[at] >= TICK / 2)
        & away
        & (abrupt | grows)
        & (beyond > needed)
    )
    return np.where(suspects.gradual[at], np.abs(apart) > habits.most_error[at], sudden)


def of_freezes(
    habits: Habits, channels: Ints, starts: Ints, scene: Scene, trusted: Bools
) -> tuple[Bools, Bools]:
    """Mark the frozen channels that should have moved, and those that jumped or fell to zero.

    A move is due if the channel is noisy, or its witnesses, inputs or cycle call for one.
    One that ran into the end of its range is saturated, and that is the plant's doing.
    """
    count, witnesses = scene.now - scene.oldest, habits.witnesses
    rows, residuals = scene.rows(count), scene.residuals(count)
    values, own = scene.values(count, channels), residuals[:, channels]
    value, before = values[-1], np.where(rows < starts, values, np.nan)
    unseen = (value <= habits.stillness.extremes[0, channels]) | (
        value >= habits.stillness.extremes[1, channels]
    )
    entry = np.where(rows == starts, np.diff(own, axis=0, prepend=np.nan), np.nan)
    jumped = np.where(starts > 0, np.abs(mean_of(entry)) > habits.most_change[channels], unseen)
    saturated = unseen & ~((before < value).any(axis=0) & (before > value).any(axis=0))

    implied = witnesses.testimony(residuals, trusted, channels).mean(axis=0)
    implied = np.where(rows >= starts, implied, np.nan)
    moved = np.fmax.reduce(implied) - np.fmin.reduce(implied) > habits.most_jump[channels]
    # Noise repeats a value now and then. In a network, or out of range, it may also die down.
    longest = np.where(witnesses.networked[channels] | unseen, STRIDE, _LIVELY)
    never_holds = habits.stillness.rows[channels] <= longest
    bidden = np.where(rows >= starts, own, np.nan)
    bidden = np.fmax.reduce(bidden) - np.fmin.reduce(bidden) > habits.most_change[channels]
    alone = (witnesses.among(trusted, channels) > 0) | (witnesses.count[channels] < 2)
    due = (moved | (bidden & ~unseen) | never_holds | (witnesses.count[channels] == 0)) & ~saturated
    # A mode never seen may well switch a channel off.
    checked = ~np.isnan(own[-TICK:]).all(axis=0)
    return alone & checked & (jumped | due | (moved & witnesses.networked[channels])), jumped | (
        value == 0
    )
