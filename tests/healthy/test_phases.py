"""Cycles in real recordings: with gaps, in short files, live, and with a broken sensor."""

from functools import cache

import numpy as np
import pytest
from episodes.rigs import channels_of, rows_of, watched
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.episodes import Lookout
from cofault.telemetry.chunks import Clock
from cofault.telemetry.training import Training, TrainingRun

STEP = 600
DAY, ORBIT = 144, 100.4
cycles = pytest.mark.parametrize("period", [DAY, ORBIT])


def recording(period, seed, rows=800, lost=slice(0)):
    """Two channels follow the cycle, and a third does not. Returns the values and the stamps."""
    rng = np.random.default_rng(seed)
    numbers = 3_000_000 + rng.integers(10_000) + np.arange(rows)
    angle = 2 * np.pi * numbers / period
    values = np.column_stack([10 * np.sin(angle), 6 * np.cos(2 * angle), np.full(rows, 50.0)])
    values += 0.2 * rng.standard_normal(values.shape)
    return np.delete(values, lost, axis=0), np.delete(STEP * numbers.astype(float), lost)


@cache
def lookout_of(period):
    recordings = (recording(period, seed, lost=slice(400, 450)) for seed in range(4))
    runs = (TrainingRun("", rows_of(*r), np.zeros((len(r[1]), 0), bool)) for r in recordings)
    return Lookout.learn(Training(channels_of(3), (), tuple(runs)))[0]


def watching(period, values, times, **options):
    return watched(lookout_of(period), values, times=times, **options)


def test_outages_in_training_do_not_bend_the_period_and_only_a_day_keeps_to_the_clock():
    daily, orbital = (lookout_of(period).health.cycle for period in (DAY, ORBIT))
    assert (daily.period, orbital.period) == (DAY, 100)
    assert daily.at_midnight is not None and orbital.at_midnight is None


@cycles
@pytest.mark.parametrize("gap", [2, 4, 30, 72])
def test_a_gap_is_no_fault(period, gap):
    result = watching(period, *recording(period, 10 + gap, lost=slice(333, 333 + gap)))
    assert (result.findings, result.conclusive) == ([], True)


@cycles
def test_a_small_part_of_a_cycle_is_never_faulty(period):
    results = [watching(period, *recording(period, seed, rows=24)) for seed in range(20, 40)]
    assert not any(result.findings for result in results)
    assert period == DAY or not any(result.conclusive for result in results)


@cycles
def test_an_alarm_does_not_wait_for_the_cycle_to_end(period):
    values, times = recording(period, 50)
    values[300:, 2] = 40
    watch = lookout_of(period).watch(channels_of(3), Clock())
    assert [event.since for event in watch.feed(rows_of(values, times)[:304]).events] == [300]


@cycles
def test_the_phase_holds_while_the_channels_that_carry_it_are_blank(period):
    values, times = recording(period, 51)
    values[300:480, :2] = np.nan
    assert not watching(period, values, times).findings


def test_a_daily_cycle_cannot_be_checked_without_stamps():
    values, times = recording(DAY, 52)
    result = watching(DAY, values, times - times[0])
    assert (result.findings, result.conclusive) == ([], False)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 760), max_size=8))
def test_phases_do_not_depend_on_the_chunks(cuts):
    values, times = recording(ORBIT, 53, lost=[*range(230, 260), 290, 500, 501])
    whole, cut = (watching(ORBIT, values, times, cuts=at).joined("phase") for at in ([], cuts))
    assert whole.tolist() == cut.tolist() and len(whole) == len(times)
