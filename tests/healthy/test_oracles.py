"""Each vectorised kernel beside its definition in plain loops."""

import numpy as np
import pytest

from cofault.healthy.columns import converter_step, long_run_variance, looks_at, slow_memory
from cofault.healthy.cycle import _best_phase
from cofault.healthy.filters import Filter
from cofault.healthy.record import rows_since
from cofault.healthy.regression import MOST_TERMS, sparse_regression
from cofault.healthy.switches import find_divides
from cofault.healthy.tuning import LAGS, SPANS, TICK
from cofault.healthy.windows import span_means

seeds = pytest.mark.parametrize("seed", range(8))


def forward_selection(x, y, least_gain):
    def fit(terms):
        design = np.column_stack([np.ones(len(x)), x[:, terms]])
        weights = np.linalg.lstsq(design, y)[0]
        return ((y - design @ weights) ** 2).sum(), weights

    least_gain, terms = max(least_gain, 2 * np.log(2 * x.shape[1]) / len(x)), []
    while len(terms) < min(MOST_TERMS, x.shape[1]):
        best = min(set(range(x.shape[1])) - set(terms), key=lambda term: fit([*terms, term])[0])
        if fit([*terms, best])[0] >= (1 - least_gain) * fit(terms)[0]:
            break
        terms.append(best)
    weights = np.zeros(x.shape[1])
    intercept, *weights[terms] = fit(terms)[1]
    return weights, intercept


@seeds
def test_sparse_regression(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((200, 9)) @ (np.eye(9) + 0.4 * rng.standard_normal((9, 9)))
    y = 3 + x @ (rng.standard_normal((9, 4)) * (rng.random((9, 4)) < 0.4))
    y += rng.standard_normal(y.shape)
    y[rng.random(200) < 0.3, 1] = np.nan
    weights, intercepts = sparse_regression(x, y, 0.03)
    for target, column in enumerate(y.T):
        known = ~np.isnan(column)
        expected, intercept = forward_selection(x[known], column[known], 0.03)
        assert [*weights[:, target], intercepts[target]] == pytest.approx([*expected, intercept])


@seeds
def test_filter(seed):
    rng = np.random.default_rng(seed)
    weights = rng.standard_normal((3 * (LAGS + 1), 3)) * (rng.random((3 * (LAGS + 1), 3)) < 0.4)
    offset, rows = rng.standard_normal(3), rng.standard_normal((LAGS + 4 * TICK, 3))
    missing = rng.random(rows.shape) < 0.05
    clipped = rows.clip(-1.5, 1.5)
    result = Filter(weights, offset).apply(clipped, rows - clipped, missing)
    for row, channel in np.ndindex(result.shape):
        past = [row + LAGS - lag for lag in range(LAGS + 1)]
        both = [x[past].ravel() @ weights[:, channel] - offset[channel] for x in (rows, clipped)]
        expected = min(both, key=abs) if both[0] * both[1] > 0 else 0
        spoilt = weights[missing[past].ravel(), channel].any()
        assert result[row, channel] == pytest.approx(np.nan if spoilt else expected, nan_ok=True)


@seeds
def test_a_filter_of_changes(seed):
    rng = np.random.default_rng(seed)
    levels, changes = (Filter(rng.normal(size=(3 * n, 3)), np.ones(3)) for n in (LAGS + 1, LAGS))
    rows = rng.standard_normal((2 * TICK, 3))
    errors = levels.with_changes(changes, np.array([True, False, True])).errors(rows)
    for row in range(LAGS, len(rows)):
        past = np.concatenate([rows[row - lag] - rows[row - lag - 1] for lag in range(LAGS)])
        assert errors[row, ::2] == pytest.approx((past @ changes.weights)[::2])
    assert errors[LAGS:, 1] == pytest.approx(levels.errors(rows)[LAGS:, 1])


@seeds
def test_span_means(seed):
    rng = np.random.default_rng(seed)
    signal, stretch = rng.standard_normal(400), np.arange(400) // (TICK * rng.integers(5, 30))
    signal[rng.random(400) < 0.4] = np.nan
    for span, means in zip(SPANS[1:], span_means(signal[:, None], stretch)[1:], strict=True):
        for tick, mean in enumerate(means[:, 0]):
            stop = (tick + 1) * TICK
            window = [x for x in signal[max(stop - span, 0) : stop] if not np.isnan(x)]
            valid = stop >= span and stretch[stop - span] == stretch[stop - 1]
            expected = np.mean(window) if valid and 2 * len(window) > span else np.nan
            assert mean == pytest.approx(expected, nan_ok=True)


@seeds
def test_long_run_variance(seed):
    signal = np.convolve(np.random.default_rng(seed).standard_normal(429), np.ones(30), "valid")
    ticks = (signal - signal.mean()).reshape(-1, TICK).sum(axis=1)
    total, lag = ticks @ ticks, 1
    while (product := ticks[lag:] @ ticks[:-lag]) > 0:
        total, lag = total + 2 * product, lag + 1
    assert long_run_variance((signal - signal.mean())[:, None]) == pytest.approx([total / 400])


def test_noise_is_worth_its_rows_and_a_ramp_next_to_nothing():
    noise = np.random.default_rng(0).standard_normal(4000)
    white, held, ramp = looks_at(np.column_stack([noise, noise[:200].repeat(20), np.arange(4000)]))
    assert 3000 < white <= 4000 and 130 < held < 260 and ramp < 3


def test_noise_does_not_hide_a_drift():
    noise = np.random.default_rng(0).standard_normal(800)
    white, drifting = slow_memory(np.column_stack([noise, noise + np.linspace(0, 1, 800)]))
    assert white < 2 * TICK and drifting > 8 * TICK


@seeds
def test_best_phase(seed):
    rng = np.random.default_rng(seed)
    beat, changes = rng.standard_normal((20, 3)), rng.standard_normal((6 + 2 * seed, 3))
    misses = [
        ((np.roll(beat, -at, axis=0)[: len(changes)] - changes) ** 2).sum() for at in range(20)
    ]
    assert _best_phase(changes, beat) == np.argmin(misses)


@seeds
def test_rows_since(seed):
    marks, expected, count = np.random.default_rng(seed).random(50) < 0.1, [], seed
    for mark in marks:
        expected.append(0 if mark else count)
        count = expected[-1] + 1
    assert rows_since(marks, seed).tolist() == expected


def test_only_what_goes_back_and_forth_between_two_levels_switches():
    rows, noise = np.arange(400), np.random.default_rng(0).standard_normal(400)
    values = np.column_stack(
        [20 * (rows % 100 < 15), 20 * (rows < 200), 0 * rows, 9 * np.sin(rows)]
    )
    divides = find_divides(values + noise[:, None], rows, overlap=0.1)
    assert divides == pytest.approx([10, np.nan, np.nan, np.nan], abs=0.5, nan_ok=True)


def test_the_converter_step_is_neither_jitter_nor_a_change_of_mode():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal(400)
    assert converter_step(noise.round() + 0.003 * rng.random(400)) == pytest.approx(1, abs=0.01)
    assert converter_step(0.1 * noise + 25 * (np.arange(400) % 100 < 50)) < 0.3
    assert converter_step(np.full(400, 3.0)) == 0
