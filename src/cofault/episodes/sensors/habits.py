"""What healthy sensors do: how they change, how long they hold a value, who vouches for whom."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.episodes.sensors.rules import STRIDE, Rules
from cofault.episodes.sensors.stillness import Stillness
from cofault.episodes.sensors.witnesses import Witnesses, departure, switching
from cofault.healthy import Health, Stream
from cofault.healthy.columns import by_tick, count_of, looks_at, mean_of, quantiles_of, zero_filled
from cofault.healthy.record import Record
from cofault.healthy.tuning import TICK
from cofault.telemetry.chunks import Channel
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats

_MOST_CELLS = 2**18
_RAREST = 0.9995
"""The quantile that stands for the greatest value, so that a rare glitch sets no limit."""
_FINEST, _MOST_WANDER = 1e-4, 3


@dataclass(frozen=True)
class Habits:
    """Each array has an entry for each watched channel, in scaled residuals.

    A *departure* is the part of a change from row to row that the witnesses do not account for.
    An *error* is a residual less what they imply.

    Attributes
    ----------
    close, tight
        Whether other channels imply it so well that they can belie a plain jump or plain noise,
        and whether its witnesses can belie anything.
    even
        Whether it varies smoothly, with neither few states nor two levels to switch between.
    usual_change, usual_departure, usual_error
        Root mean squares.
    most_change, most_jump, most_unrest, most_error
        The limits on one change, on one departure, on the root mean square of a stride's
        departures, and on a stride's error.
    wander
        The factor by which an error that came slowly must pass its limit.
    span : (2, watched)
        The least and greatest residual.
    """

    rules: Rules
    witnesses: Witnesses
    stillness: Stillness
    close: Bools
    tight: Bools
    even: Bools
    usual_change: Floats
    usual_departure: Floats
    usual_error: Floats
    most_change: Floats
    most_jump: Floats
    most_unrest: Floats
    most_error: Floats
    wander: Floats
    span: Floats

    @classmethod
    def learn(cls, health: Health, training: Training, rules: Rules) -> Self:
        record, channels = Record.gather(training), training.channels
        values, residuals = record.values[:, health.watched], _residuals(health, record, channels)
        witnesses = Witnesses.learn(
            health, values, residuals, rules, commanded=bool(training.inputs)
        )
        changes = np.diff(residuals, axis=0, prepend=np.float32(np.nan))
        changes[record.age == 0] = np.nan
        departures = departure(changes, _testimony(witnesses, changes), rules.leeway)
        errors = residuals - zero_filled(_testimony(witnesses, residuals).mean(axis=0))

        # One step of the converter is no jump, however seldom it is taken.
        step = np.maximum(health.steps, _FINEST)
        unrest = np.sqrt(_stride_means(departures**2))
        usual_change = _quantile(np.sqrt(_stride_means(changes**2)), 0.5)
        most_error = _quantile(np.abs(_stride_means(errors)), _RAREST) + step
        wander = 1 + rules.caution / looks_at(errors)
        most_error *= rules.margin * wander
        usual_error = np.maximum(np.sqrt(mean_of(errors**2)), step)
        most_error = np.maximum(most_error, rules.offset * usual_error)
        tight = witnesses.networked | ((witnesses.count > 1) & (usual_error < rules.tightness))
        # Kin that share only a slow trend would not show a step in the plant until much later.
        courses = residuals, errors, residuals - health.views.implied(residuals)
        steps = (np.abs(np.diff(by_tick(course).mean(axis=1), axis=0)) for course in courses)
        moves, *unshared = (_quantile(sizes, 0.5) for sizes in steps)
        close = np.minimum(*unshared) < rules.closeness * moves
        texts = np.array([bool(channels[at].states) for at in health.watched])
        stillness = Stillness.learn(values, witnesses, texts, rules)
        return cls(
            rules,
            witnesses,
            stillness,
            close & ~switching(health),
            tight,
            even=stillness.timed & ~switching(health),
            usual_change=np.maximum(usual_change, step / 2),
            usual_departure=np.maximum(_quantile(unrest, 0.5), step / 2),
            usual_error=usual_error,
            most_change=rules.margin * (_quantile(np.abs(changes), _RAREST) + step),
            most_jump=rules.margin * (_quantile(np.abs(departures), _RAREST) + step),
            most_unrest=rules.margin * np.maximum(_quantile(unrest, _RAREST), step),
            # A panel that is dark while the others are lit may be in shadow, or dead.
            most_error=np.where(tight & ~switching(health), most_error, np.inf),
            wander=np.minimum(wander, _MOST_WANDER),
            span=zero_filled(quantiles_of(residuals, 0, 1)),
        )


def _residuals(health: Health, record: Record, channels: tuple[Channel, ...]) -> Floats:
    residuals = np.full((len(record.times), len(health.watched)), np.nan, np.float32)
    for stretch in record.stretches:
        stream, row = Stream(health, channels), stretch.start
        for release in (
            stream.feed(record.times[stretch], record.values[stretch]),
            stream.finish(),
        ):
            for reading in release:
                known = np.where(reading.checked[:, None], reading.residuals, np.nan)
                residuals[row : row + len(known)] = known
                row += len(known)
    return residuals


def _testimony(witnesses: Witnesses, series: Floats) -> Floats:
    every = np.arange(series.shape[1])
    parts = np.array_split(series, min(series.size // _MOST_CELLS + 1, len(series)))
    return np.hstack([witnesses.testimony(part, every >= 0, every) for part in parts])


def _stride_means(series: Floats) -> Floats:
    """Average every stride that begins on a tick. NaN where over half of it is unknown."""
    ticks = series.reshape(-1, TICK, series.shape[1]).swapaxes(0, 1)
    sums, counts = zero_filled(ticks).sum(axis=0), count_of(ticks)
    sums, counts = sums[1:] + sums[:-1], counts[1:] + counts[:-1]
    return np.asarray(sums / np.where(2 * counts >= STRIDE, counts, np.nan))


def _quantile(series: Floats, share: float) -> Floats:
    return np.asarray(np.nan_to_num(quantiles_of(series, share)[0], nan=np.inf, posinf=np.inf))
