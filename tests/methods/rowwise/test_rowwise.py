from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.methods.cutting import healthy_folds
from cofault.methods.rowwise import (
    Cause,
    Claims,
    RowBaseline,
    RowTracker,
    Rules,
    persistence_for,
)
from cofault.methods.stillness import Stillness
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.telemetry.training import Training, TrainingRun

CHANNELS = (Channel("a"), Channel("b"))
SENSORS = (Cause("first", (0,)), Cause("second", (1,)))


@dataclass
class Redlines:
    """Expects 10 of each channel. Votes for the first rival on a high `a`, else the second."""

    def judge(self, rows):
        error = rows.values - 10
        return Claims(
            claimed=np.abs(error) > 4,
            confidence=np.full(error.shape, 0.9),
            expected=np.full(error.shape, 10.0),
            checked=~np.isnan(error).all(axis=1),
            votes=np.column_stack([error[:, 0] > 0, error[:, 0] < 0]).astype(float),
            doubts={"read exactly 12": error[:, 1] == 2},
        )


def rows_of(values):
    return Rows(np.arange(float(len(values))), values, ~np.isnan(values))


def healthy(count=300):
    return np.random.default_rng(0).normal(10, 1, (count, 2)).clip(7, 13)


def outcome(values, cuts=(), causes=SENSORS, persistence=5, patience=32):
    rules = Rules(causes, np.ones(2), persistence, patience)
    tracker = RowTracker(Redlines(), rules, CHANNELS, Clock())
    for start, stop in pairwise([0, *sorted(cuts), len(values)]):
        tracker.feed(rows_of(values)[start:stop])
    return tracker.finish()


def naive_spans(claimed, persistence, patience):
    spans, height, span = [], 0, None
    for row, claim in enumerate(claimed):
        if claim and not span:
            span, height, peak = [row, None, row], 0, 0
        if not span:
            continue
        height += 2 if claim else -1
        if height > peak:
            peak, span[2] = height, row
        if span[1] is None and height >= 2 * persistence:
            span[1] = row
        if span[1] is None and height <= 0:
            span = None
        elif span[1] is not None and peak - height >= max(patience, 2 * persistence):
            spans.append(tuple(span))
            span = None
    return spans + ([(*span[:2], None)] if span and span[1] is not None else [])


@settings(deadline=None, derandomize=True)
@given(st.integers(0, 999), st.lists(st.integers(0, 300), max_size=6), st.integers(1, 5))
def test_findings_are_those_of_a_plain_loop_however_the_rows_are_cut(seed, cuts, persistence):
    claimed = np.random.default_rng(seed).random(300) < 0.3
    values = healthy()
    values[claimed, 0] += 20
    found = outcome(values, cuts, persistence=persistence, patience=6)
    spans = [(f.start, f.detected, f.end) for f in found.findings]
    assert spans == naive_spans(claimed, persistence, 6)
    assert found == outcome(values, persistence=persistence, patience=6)


def test_two_causes_are_dated_and_shown_apart():
    values = healthy()
    values[50:120, 0] += 20
    values[100:, 1] -= 30
    first, second = outcome(values).findings
    assert (first.fault, first.start, first.detected, first.end) == ("first", 50, 54, 119)
    assert (second.fault, second.start, second.end) == ("second", 100, None)
    (shown,) = second.channels
    assert (shown.name, shown.symptom, shown.expected) == ("b", "low", 10)
    assert shown.observed == pytest.approx(values[100:, 1].mean())


def test_scatter_is_shown_as_spreads():
    values = healthy()
    values[100:, 0] = 10 + 20 * (-1) ** np.arange(200)
    (shown,) = outcome(values).findings[0].channels
    assert (shown.symptom, shown.observed, shown.expected) == ("noisy", 20, 1)


def test_rivals_share_one_finding_and_the_votes_name_it():
    values = healthy()
    values[100:180, 0] += 20
    values[180:, 0] -= 20
    (finding,) = outcome(values, causes=(Cause(rivals=("up", "down")), Cause())).findings
    assert (finding.fault, finding.alternatives) == ("down", ("up",))
    assert finding.confidence == pytest.approx(0.9 * 120 / 200)


def test_a_sensor_that_drops_out_has_not_recovered():
    values = healthy()
    values[50:, 0] += 20
    values[100:, 0] = np.nan
    assert [f.end for f in outcome(values).findings] == [None]


def test_silence_is_healthy_only_if_enough_was_checked():
    assert outcome(healthy()).verdict == "healthy"
    gap, lost, doubted = healthy(), healthy(), healthy()
    gap[100:], lost[:, 1], doubted[:20, 1] = np.nan, np.nan, 12
    cases = {"too short": healthy(9), "200 of 300": gap, "run: b": lost, "20 rows read": doubted}
    for cause, values in cases.items():
        found = outcome(values)
        assert found.verdict == "inconclusive"
        assert cause in " ".join(found.notes)


def test_the_baseline_covers_every_row_once():
    baseline = RowBaseline(Redlines(), Rules(SENSORS, np.array([1, np.nan]), 5))
    rows = rows_of(healthy(21))
    seen = [baseline.feed(rows[:3]), baseline.feed(rows[3:]), baseline.finish()]
    assert [(part.first_row, len(part)) for part in seen] == [(0, 0), (0, 16), (16, 5)]
    np.testing.assert_array_equal(seen[2].expected, [[10, np.nan]] * 5)


def training_of(runs, rate=0.01):
    run = TrainingRun("run", rows_of(healthy()), np.zeros((300, 0), bool))
    return Training(CHANNELS, (), (run,) * runs, false_alarm_rate=rate)


@pytest.mark.parametrize("runs", [1, 3, 12])
def test_folds_hold_every_healthy_row_once(runs):
    folds = healthy_folds(training_of(runs))
    times = np.concatenate([rows.times for fold in folds for rows in fold])
    assert len(folds) == 5
    assert (np.bincount(times.astype(int)) == runs).all()


@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_the_persistence_gives_about_the_false_alarm_rate(rate):
    rng = np.random.default_rng(1)

    def claims():
        return np.convolve(rng.normal(size=307), np.ones(8), "valid")[:, None] > 5

    alarms = []
    for _ in range(30):
        persistence = persistence_for([claims() for _ in range(20)], training_of(20, rate))
        alarms += [bool(naive_spans(claims()[:, 0], persistence, 32)) for _ in range(40)]
    assert rate / 4 < np.mean(alarms) < 1.5 * rate


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.integers(0, 200), st.integers(1, 99), st.integers(0, 37))
def test_stillness_counts_the_whole_ticks_that_repeat_the_row_before(start, length, cut):
    values, stillness = healthy() + np.arange(300)[:, None], Stillness(2)
    values[start : start + length, 0] = 0
    stillness.add(values[: 8 * cut])
    stillness.add(values[8 * cut :])
    ticks = sum(start < row and row + 8 <= start + length for row in range(0, 300, 8))
    assert stillness.longest.tolist() == [ticks, 0]
