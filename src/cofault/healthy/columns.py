"""Statistics of columns in which NaN marks what is unknown."""

import numpy as np

from cofault.healthy.tuning import TICK
from cofault.types import Bools, Floats, Ints

_COLUMNS_AT_ONCE = 256


def count_of(values: Floats) -> Ints:
    return np.asarray(len(values) - np.isnan(values).sum(axis=0))


def mean_of(values: Floats) -> Floats:
    """Return each column's mean over its known rows, or 0 if it has none."""
    known = ~np.isnan(values)
    total = values.sum(axis=0, dtype=float, where=known)
    return np.asarray(total / np.maximum(known.sum(axis=0), 1))


def quantiles_of(values: Floats, *shares: float) -> Floats:
    """Return (shares, columns) of known values, or NaN for a column that has none."""
    places = np.round(np.multiply.outer(shares, np.maximum(count_of(values) - 1, 0))).astype(int)
    return np.take_along_axis(np.sort(values, axis=0), places, axis=0)


def streaks(marks: Bools, carried: Ints | int) -> Ints:
    """Count the marked rows on end, up to each of (rows, columns). `carried` came just before."""
    count = np.arange(1, len(marks) + 1)[:, None]
    return count - np.maximum.accumulate(np.where(marks, -carried, count))


def zero_filled(values: Floats) -> Floats:
    return np.where(np.isnan(values), values.dtype.type(0), values)


def shared_variance(first: Floats, second: Floats) -> Floats:
    """Return the squared correlation of each column of `first` with each of `second`."""
    return np.asarray((_unit_columns(first).T @ _unit_columns(second)) ** 2)


def most_alike(
    values: Floats, among: Ints, count: int, guides: Floats | None = None
) -> tuple[Ints, Floats]:
    """Return, for each column, the `count` others `among` them that share most of its variance.

    Also returns those shares. `guides` stand in for the columns that are chosen among.
    """
    units = _unit_columns(values).astype(np.float32)
    others = units[:, among] if guides is None else _unit_columns(guides).astype(np.float32)
    best, shares = np.zeros((values.shape[1], count), int), np.zeros((values.shape[1], count))
    for start in range(0, values.shape[1], _COLUMNS_AT_ONCE):
        block = units[:, start : start + _COLUMNS_AT_ONCE].T @ others
        block *= block
        rows = np.arange(len(block))
        block[start + rows[:, None] == among] = 0
        for rank in range(count):
            top = block.argmax(axis=1)
            best[start + rows, rank], shares[start + rows, rank] = among[top], block[rows, top]
            block[rows, top] = -1
    return best, shares


def _unit_columns(values: Floats) -> Floats:
    centred = zero_filled(values - mean_of(values))
    length = np.linalg.norm(centred, axis=0)
    moves = length > 1e-9 * np.linalg.norm(zero_filled(values), axis=0)
    return np.asarray(centred / np.where(moves, length, np.inf))


def by_tick(values: Floats) -> Floats:
    """View rows as (ticks, TICK, columns).

    The last bits of a matrix product depend on its shape, so streamed rows are multiplied thus.
    """
    return values.reshape(len(values) // TICK, TICK, values.shape[1])


def long_run_variance(centred: Floats) -> Floats:
    """Sum each column's autocovariance, out to the lag where it first turns negative.

    The result is the number of rows times the variance of the column's mean. Divided by the
    column's own variance, it is the rows that it takes to get one independent look.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    ticks = by_tick(zero_filled(centred)).sum(axis=1).T.astype(float, order="C")
    size = next_fast_len(2 * ticks.shape[1], real=True)
    covariance = irfft(np.abs(rfft(ticks, size)) ** 2, size)[:, : ticks.shape[1]]
    positive = np.logical_and.accumulate(covariance > 0, axis=1)
    total = 2 * covariance.sum(axis=1, where=positive) - covariance[:, 0]
    return np.asarray(total / np.maximum(count_of(centred), 1))


def looks_at(values: Floats) -> Floats:
    """Return the number of independent values that each column is worth."""
    centred = values - mean_of(values)
    memory = long_run_variance(centred) / np.maximum(mean_of(centred**2), np.finfo(float).tiny)
    return np.asarray(np.maximum(count_of(values) / np.maximum(memory, 1), 1))


def slow_memory(values: Floats) -> Floats:
    """Return the rows that each column's tick averages remember, so that noise hides no drift."""
    centred = values - mean_of(values)
    ticks = by_tick(zero_filled(centred)).mean(axis=1)
    variance = TICK * (ticks**2).sum(axis=0) / np.maximum(count_of(values), 1)
    return np.asarray(long_run_variance(centred) / np.where(variance > 0, variance, np.inf))


def converter_step(readings: Floats) -> float:
    """Return the step between a channel's values: the gap that most of its range is made of.

    That ignores any jitter about each value. A gap that the channel seldom crosses in one row
    lies between two modes, and is no step.
    """
    ordered = np.sort(readings[~np.isnan(readings)])
    changes = np.abs(np.diff(readings))
    changes = changes[changes > 0]
    if not len(changes):
        return 0.0
    tail = len(ordered) // 20
    gaps = np.sort(np.diff(ordered[tail : len(ordered) - tail]))
    if not gaps.any():
        return float(changes.min())
    usual = gaps[np.searchsorted(np.cumsum(gaps), gaps.sum() / 2)]
    return float(min(usual, np.quantile(changes, 0.9)))
