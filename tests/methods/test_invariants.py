"""What every method must do, whatever its idea, on one small plant that all of them can learn."""

import json
from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.tanks import EVENTFUL, FAULTS, HISTORY, ONSET, PASSES, SENSORS, fit, fitted, run

import cofault
from cofault.errors import InputError
from cofault.live.snapshot import freeze, parts_of, thaw
from cofault.methods import METHODS
from cofault.telemetry.chunks import Clock
from cofault.telemetry.intake import Intake

pytestmark = pytest.mark.parametrize("method", METHODS)


def diagnosed(model, data):
    """Diagnose, and insist on results that are valid JSON and make sense."""
    diagnoses = model.diagnose(data)
    for diagnosis in diagnoses:
        json.dumps(diagnosis.to_dict(), allow_nan=False)
        assert diagnosis.notes or diagnosis.verdict != "inconclusive"
        for finding in diagnosis.findings:
            assert 0 <= finding.confidence <= 1
            assert finding.start <= finding.detected
            assert finding.end is None or finding.start <= finding.end
    return diagnoses


def rows_of(method, data):
    (chunk,) = cofault.read(data).chunks()
    return Intake(fitted(method).layout, chunk.run).convert(chunk)


def tracker_of(method):
    return fitted(method).method.track(fitted(method).layout.channels, Clock())


@cache
def in_one_piece(method):
    tracker, rows = tracker_of(method), rows_of(method, EVENTFUL)
    tracker.feed(rows)
    outcome = tracker.finish()
    assert outcome.findings
    return rows, outcome


def test_healthy_is_healthy(method):
    data = pl.concat(run(seed=seed) for seed in range(100, 105))
    assert {diagnosis.verdict for diagnosis in diagnosed(fitted(method), data)} == {"healthy"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_gross_fault_is_found_once_in_its_time_and_place(method, fault):
    (finding,) = diagnosed(fitted(method), run(fault))[0].findings
    sensor = FAULTS[fault][0]
    assert finding.fault in (fault, f"{sensor}:bias")
    assert finding.start == pytest.approx(ONSET, abs=8)
    assert finding.channels[0].name == sensor


def test_a_saved_model_diagnoses_alike(method, tmp_path):
    model = fitted(method)
    model.save(tmp_path / "plant.cofault")
    loaded = cofault.load(tmp_path / "plant.cofault")
    assert (loaded.diagnose(PASSES), loaded.lessons) == (model.diagnose(PASSES), model.lessons)


@settings(deadline=None, derandomize=True, max_examples=8)
@given(cuts=st.lists(st.integers(0, len(EVENTFUL)), min_size=1, max_size=12))
def test_any_chunking_gives_the_same_outcome(method, cuts):
    (rows, expected), tracker = in_one_piece(method), tracker_of(method)
    for start, stop in pairwise([0, *sorted(cuts), len(rows)]):
        tracker.feed(rows[start:stop])
    assert tracker.finish() == expected


def test_asking_changes_no_finding_and_none_is_handed_over_twice(method):
    (rows, expected), tracker = in_one_piece(method), tracker_of(method)
    settled, announced = [], []
    for start in range(0, len(rows), 5):
        tracker.feed(rows[start : start + 5])
        announced += tracker.so_far()
        settled += tracker.take_settled()
    assert announced
    assert Counter([*settled, *tracker.finish().findings]) == Counter(expected.findings)


def test_a_tracker_can_be_put_away_and_resumed(method):
    (rows, expected), tracker = in_one_piece(method), tracker_of(method)
    tracker.feed(rows[:125])
    shared = list(parts_of(fitted(method)))
    tree, arrays = freeze(tracker, shared)
    resumed = thaw(json.loads(json.dumps(tree)), arrays, shared)
    resumed.feed(rows[125:])
    assert resumed.finish() == expected


@pytest.mark.parametrize("fault", ["", "left_high"])
def test_state_is_bounded(method, fault):
    rows, tracker, sizes = rows_of(method, run(fault, rows=16_384)), tracker_of(method), []
    shared = list(parts_of(fitted(method)))
    for start in range(0, len(rows), 1024):
        tracker.feed(rows[start : start + 1024])
        tracker.take_settled()
        tree, arrays = freeze(tracker, shared)
        sizes.append(len(json.dumps(tree)) + len(arrays))
    # Keeping even one byte for each row would fail this.
    assert max(sizes[8:]) < max(sizes[:8]) + 8000


def test_order_and_units_of_channels_do_not_matter(method):
    def disguised(data):
        scales = dict(zip([*SENSORS, "drive"], np.geomspace(1e-3, 1e4, 9), strict=True))
        scaled = (pl.col(name) * scales[name] for name in reversed(scales))
        return data.select("run", "time", "faults", *scaled)

    def gist(diagnoses):
        findings = [(d.run, f) for d in diagnoses for f in d.findings]
        told = [(name, f.fault, f.end, f.channels[0].name) for name, f in findings]
        return [d.verdict for d in diagnoses], told, [f.start for _, f in findings]

    *expected, starts = gist(diagnosed(fitted(method), PASSES))
    model = fit(method, disguised(HISTORY))
    assert gist(diagnosed(model, disguised(PASSES))) == (*expected, pytest.approx(starts, abs=2))


def test_the_baseline_covers_every_row_once(method):
    model, rows = fitted(method), rows_of(method, run())
    baseline = model.method.baseline(model.layout.channels, Clock())
    cuts = pairwise([0, 1, 1, 70, len(rows)])
    seen = [*(baseline.feed(rows[start:stop]) for start, stop in cuts), baseline.finish()]
    assert [part.first_row for part in seen] == np.cumsum([0, *map(len, seen[:-1])]).tolist()
    np.testing.assert_array_equal(np.hstack([part.times for part in seen]), rows.times)
    np.testing.assert_allclose(np.vstack([part.observed for part in seen]), rows.values, rtol=1e-6)
    errors = np.vstack([part.observed - part.expected for part in seen])
    assert (np.abs(errors) <= baseline.band)[:, : len(SENSORS)].mean() > 0.85


def later(value, sensors):
    """Spoil the second half of a run."""
    late = pl.col("time") >= ONSET
    return [pl.when(late).then(value).otherwise(name).alias(name) for name in sensors]


UNCHECKABLE = {
    "one row": lambda data: data.head(1),
    "most channels missing": lambda data: data.drop(SENSORS[1:]),
    "all NaN": lambda data: data.with_columns(pl.lit(np.nan).alias(name) for name in SENSORS),
    "NaN from midway": lambda data: data.with_columns(later(np.nan, SENSORS)),
    "infinite from midway": lambda data: data.with_columns(later(np.inf, SENSORS)),
    "blank for a fifth": lambda data: data.with_columns(
        pl.when(pl.col("time") < 160).then(pl.col(SENSORS)).name.keep()
    ),
    "huge from midway": lambda data: data.with_columns(later(1e30, SENSORS[:1])),
    "frozen from midway": lambda data: data.with_columns(later(20.0, SENSORS)),
}


@pytest.mark.parametrize("spoil", UNCHECKABLE.values(), ids=UNCHECKABLE)
def test_what_cannot_be_checked_is_never_healthy(method, spoil):
    model = fitted(method)
    try:
        (diagnosis,) = diagnosed(model, spoil(run()))
    except InputError:
        return
    assert diagnosis.verdict != "healthy"


@pytest.mark.parametrize("value", [None, np.nan, np.inf])
def test_a_lost_channel_is_mentioned_and_neither_fakes_nor_hides_a_fault(method, value):
    lost = PASSES.with_columns(right_d=value) if value else PASSES.drop("right_d")
    healthy, faulty, _ = diagnosed(fitted(method), lost)
    assert "right_d" in " ".join(healthy.notes)
    assert (bool(healthy.findings), bool(faulty.findings)) == (False, True)


def test_constant_duplicate_and_gappy_channels_can_be_learnt_from(method):
    def spoilt(data):
        row = pl.int_range(pl.len())
        return data.with_columns(
            left_copy="left_b",
            spare=1.5,
            empty=np.nan,
            right_c=pl.when(row % 97 < 6).then(np.nan).otherwise("right_c"),
            right_d=pl.when(row % 401 == 7).then(np.inf).otherwise("right_d"),
        )

    diagnoses = diagnosed(fit(method, spoilt(HISTORY)), spoilt(PASSES))
    assert [bool(diagnosis.findings) for diagnosis in diagnoses] == [False, True, True]


HOPELESS = {
    "one row": HISTORY.head(1),
    "all constant": HISTORY.with_columns(pl.lit(20.0).alias(name) for name in SENSORS),
    "never healthy": HISTORY.filter(pl.col("faults") != ""),
}


@pytest.mark.parametrize("data", HOPELESS.values(), ids=HOPELESS)
def test_hopeless_training_data_is_refused_or_passes_no_fault(method, data):
    try:
        model = fit(method, data)
    except InputError:
        return
    assert diagnosed(model, run("left_high"))[0].verdict != "healthy"
