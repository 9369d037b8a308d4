"""Fits the model of health, and calibrates it on rows that it has not seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.errors import InputError
from cofault.healthy.causes import Inputs
from cofault.healthy.columns import (
    converter_step,
    count_of,
    looks_at,
    mean_of,
    quantiles_of,
    shared_variance,
    zero_filled,
)
from cofault.healthy.cycle import Cycle
from cofault.healthy.expectation import Expectation
from cofault.healthy.filters import with_blank_past
from cofault.healthy.health import Health
from cofault.healthy.limits import Calibration
from cofault.healthy.phases import UNKNOWN, find_cycle
from cofault.healthy.record import Record, rows_since
from cofault.healthy.suspects import Suspect, find_glitches, find_suspects
from cofault.healthy.switches import Shade, find_divides
from cofault.healthy.tuning import LOOKBACK, SPANS, TICK, Tuning
from cofault.healthy.views import View, Views
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats, Ints, Progress

_FINEST = 0.01
"""Of a channel's spread, the least that counts as its residual's; and of that, the least limit."""
_MANY = 10
_SIZES = [View.ROUGHNESS, View.SURPRISE]


def learn_health(
    training: Training, record: Record, tuning: Tuning, progress: Progress
) -> tuple[Health, list[Suspect]]:
    """Return the model of health, and what looks faulty in the `record` that it came from."""
    usable = np.flatnonzero(count_of(record.values) >= 2 * TICK)
    watched = np.setdiff1d(usable, training.inputs)
    if not len(watched):
        raise InputError("no channel but the inputs has enough healthy values to learn from")
    values = record.values.copy()
    glitches = find_glitches(values, watched)
    for glitch in glitches:
        values[glitch.rows, glitch.channel] = np.nan

    fit = _Fit.prepare(training, record, values, watched, tuning)
    views, folds, stretch = fit.views, record.folds(tuning.folds), record.stretch_of_rows()
    own_signals = fit.look(views, fit.residuals, slice(0, len(values)))
    held_out = np.empty_like(own_signals)
    for done, fold in enumerate(folds):
        progress("learning what is healthy", done / len(folds))
        held_out[fold] = fit.held_out(fold)

    calibration = fit.calibration(
        training.false_alarm_rate, training.run_rows, mean_of(own_signals)
    )
    channel = watched[views.layout()[1]]
    suspects = find_suspects(held_out, stretch, folds, calibration, channel, tuning.plain)
    for suspect in suspects:
        if suspect.left_out:
            held_out[suspect.rows] = own_signals[suspect.rows] = np.nan
    # The final fit may choose other regressors than any fold did, so it must pass its own data.
    limits = calibration.limits(held_out, stretch).widened(calibration.limits(own_signals, stretch))

    settled = fit.values[:, watched]
    trimmed = np.clip(settled, *quantiles_of(settled, 0.01, 0.99))
    parts = (trimmed[:, subsystem.members] for subsystem in views.subsystems)
    divides = find_divides(fit.values, record.age, tuning.overlap)
    health = Health(
        watched,
        fit.scale,
        fit.steps,
        count_of(values[:, watched]) / count_of(record.times[:, None]),
        tuple(shared_variance(part, part).astype(np.float32) for part in parts),
        record.step,
        fit.cycle,
        fit.expectation,
        views,
        limits,
        Shade.learn(fit.values, fit.values - fit.effects(), divides, watched, tuning),
    )
    return health, glitches + suspects


@dataclass(frozen=True)
class _Fit:
    """The fit to all settled healthy rows, and what is needed to repeat it without some."""

    tuning: Tuning
    values: Floats
    age: Ints
    phases: Ints
    watched: Ints
    cycle: Cycle | None
    expectation: Expectation
    scale: Floats
    steps: Floats
    residuals: Floats
    divides: Floats
    views: Views

    @classmethod
    def prepare(
        cls, training: Training, record: Record, values: Floats, watched: Ints, tuning: Tuning
    ) -> Self:
        age = record.age
        cycle, phases = find_cycle(record, values, tuning.cycle_share)
        if cycle:
            values, phases = np.where(phases[:, None] == UNKNOWN, np.nan, values), phases.clip(0)

        texts = np.array([bool(channel.states) for channel in training.channels])
        inputs = Inputs.learn(values, age, training.inputs, texts)
        settling = rows_since(inputs.commanded(values, values[0]), inputs.settle) < inputs.settle
        values = np.where(settling[:, None], np.nan, values)
        expectation = Expectation.learn(values, phases, inputs, cycle, tuning)
        _, departures, familiar = expectation.compare(values, phases)
        if not familiar.any():
            raise InputError("no healthy row has a value for every input")

        scale = _scale(values[:, watched], departures[:, watched])
        residuals = departures[:, watched] / scale
        commanded = np.count_nonzero(expectation.causes.weights[:, watched], axis=0) > 0
        steps = _steps(values[:, watched] / scale, residuals, commanded) * ~texts[watched]
        divides = find_divides(residuals, age, tuning.overlap)
        divides[mean_of(residuals**2) < _FINEST**2] = np.nan
        views = Views.learn(residuals, age, divides, steps, tuning)
        given = tuning, values, age, phases, watched, cycle
        return cls(*given, expectation, scale, steps, residuals, divides, views)

    def look(self, views: Views, residuals: Floats, rows: slice) -> Floats:
        context = with_blank_past(residuals, LOOKBACK)[rows.start : rows.stop + LOOKBACK]
        return views.look(context.astype(np.float32), self.age[rows], np.ones(len(context), bool))

    def effects(self) -> Floats:
        """Return what the inputs alone make each channel read."""
        return self.expectation.causes.expect(self.expectation.inputs, self.values)[0]

    def held_out(self, fold: slice) -> Floats:
        """Fit without `fold`, and return its signals."""
        rest = np.ones((len(self.values), 1), bool)
        rest[fold] = False
        values, inputs = np.where(rest, self.values, np.nan), self.expectation.inputs
        expectation = Expectation.learn(values, self.phases, inputs, self.cycle, self.tuning)
        _, departures, familiar = expectation.compare(self.values, self.phases)
        # What only this fold shows, a mode or a channel, cannot be held out.
        told = familiar[:, None] & (count_of(values[:, self.watched]) > 0)
        residuals = np.where(told, departures[:, self.watched] / self.scale, self.residuals)
        training = np.where(rest, residuals, np.nan)
        views = Views.learn(training, self.age, self.divides, self.steps, self.tuning, self.views)
        return self.look(views, residuals, fold)

    def calibration(self, false_alarm_rate: float, run_rows: float, usual: Floats) -> Calibration:
        """`usual` is the healthy mean of each signal."""
        view, channel = self.views.layout()
        is_level = np.isin(view, [View.LEVEL, View.RELATION, View.SHIFT])
        # A relation is known only at as many independent points as its channel has visited.
        points = looks_at(self.residuals) - self.views.relation_terms()
        return Calibration(
            false_alarm_rate,
            run_rows,
            self.tuning.distrust,
            two_sided=~np.isin(view, [View.SURPRISE, View.DWELL]),
            is_share=view == View.DWELL,
            is_size=np.isin(view, _SIZES),
            rounding=self.steps[channel] * is_level,
            margin=self._margins(view, channel, usual),
            most_looks=np.where(view == View.RELATION, np.maximum(points[channel], 2), np.inf),
        )

    def _margins(self, view: Ints, channel: Ints, usual: Floats) -> Floats:
        """Return, by span and signal, what is too small to be a symptom however rare it was."""
        tuning, views = self.tuning, self.views
        effect = np.ptp(zero_filled(quantiles_of(self.effects()[:, self.watched], 0, 1)), axis=0)
        step = tuning.resolution * self.steps
        small = np.maximum(np.maximum(step, tuning.tolerance * effect / self.scale), _FINEST)
        outside = np.maximum(small, tuning.overshoot * (views.high - views.low))
        margin = np.select(
            [view == View.ROUGHNESS, view == View.EXCESS],
            [np.sqrt(np.maximum(step, _FINEST))[channel], outside[channel]],
            small[channel],
        )
        # One row may be a step further out than any before, but not two. A channel that flickers
        # between two steps changes in about half of the rows.
        averaged = np.where(np.isin(view, _SIZES), 0.5, 1)
        margins = np.array([margin * (1.5 if span == 1 else averaged) for span in SPANS])
        # A channel that crosses many steps in each row has its rounding in its healthy errors
        # already, however small those are. Only an exact relation still needs room.
        moves = quantiles_of(np.abs(np.diff(self.residuals, axis=0)), 0.5)[0]
        rounded = (moves > _MANY * small)[channel] & (usual > _FINEST / _MANY)
        margins[:, rounded & (view == View.SURPRISE)] = 0
        # Over longer spans a shift is only the rate of the drift, which may well change.
        margins[np.ix_(np.greater(SPANS, LOOKBACK), view == View.SHIFT)] = np.inf
        return margins


def _scale(values: Floats, departures: Floats) -> Floats:
    """Return the spread of the departures, or something small for a channel that has none."""
    size = np.sqrt(mean_of(values**2))
    spread = np.sqrt(mean_of((values - mean_of(values)) ** 2))
    least = _FINEST * np.where(spread > 1e-12 * size, spread, np.where(size > 0, size, _FINEST**2))
    return np.asarray(np.maximum(np.sqrt(mean_of(departures**2)), least))


def _steps(values: Floats, residuals: Floats, commanded: Bools) -> Floats:
    """Return the converter steps. A relay that follows its command has no rounding to allow for."""
    steps = np.array([converter_step(readings) for readings in values.T])
    extent = np.ptp(zero_filled(quantiles_of(residuals, 0, 1)), axis=0)
    usual = np.ptp(zero_filled(quantiles_of(residuals, 0.05, 0.95)), axis=0)
    two_valued = np.ptp(zero_filled(quantiles_of(values, 0, 1)), axis=0) < 1.5 * steps
    return np.asarray(np.minimum(steps, np.where(commanded & two_valued, usual, extent)))
