from datetime import datetime

import polars as pl
import pytest

import cofault
from cofault import Diagnosis, Finding, InputError
from cofault.evaluation import Truth, read_truths, score
from cofault.evaluation.scoring import Delay
from cofault.metrics import Share


def said(*findings, verdict=None):
    """A diagnosis from (fault, detected) pairs."""
    found = tuple(Finding(fault, at, at, None, 0.8, ()) for fault, at in findings)
    return Diagnosis("file", "run", verdict or ("faulty" if found else "healthy"), found)


def scored(*runs):
    return score([run[0] for run in runs], [Truth(run[1]) for run in runs], ["a", "b", "c"])


def test_exact_match_needs_the_whole_set():
    scores = scored(
        (said(), {}),
        (said(("a", 5)), {"a": 0}),
        (said(("a", 5)), {"a": 0, "b": 0}),
        (said(("a", 5), ("b", 5)), {"a": 0, "b": 0}),
    )
    assert scores.exact_match == Share(3, 4)
    assert scores.exact_match_by_count == {0: Share(1, 1), 1: Share(1, 1), 2: Share(1, 2)}
    assert scores.names.hamming_loss == pytest.approx(1 / 12)
    assert [(miss.truth, miss.named) for miss in scores.misses] == [(("a", "b"), ("a",))]


def test_a_healthy_run_is_right_only_when_called_healthy():
    scores = scored((said((None, 5)), {}), (said(verdict="inconclusive"), {}), (said(), {}))
    assert scores.exact_match == scores.false_alarms == scores.inconclusive == Share(1, 3)
    assert scores.wrong_names.count == 0


def test_confusions_are_the_wrong_names_given_where_a_fault_was_missed():
    scores = scored(
        (said(("b", 5)), {"a": 0}),
        (said(("b", 5)), {"a": 0, "b": 0}),
        (said(("a", 5), ("c", 5)), {"a": 0}),
    )
    assert scores.faults["a"].recall == Share(1, 3)
    assert scores.faults["a"].confused_with == {"b": 1}
    assert scores.faults["b"].wrongly_named == Share(1, 2)
    assert scores.wrong_names == Share(2, 3)


def test_unknown_findings_and_sensor_names_are_not_wrong_names():
    scores = scored(
        (said(("a", 5), (None, 5)), {"a": 0, "new": 0}),
        (said(("T1:bias", 5)), {"new": 0}),
        (said(("b", 5)), {"new": 0}),
        (said(("a", 5), (None, 5)), {"a": 0}),
    )
    assert scores.unknown_raised == Share(2, 3)
    assert scores.needless_unknown == Share(1, 1)
    assert scores.wrong_names == Share(1, 4)
    assert not scores.faults["new"].learnt
    assert scores.calibration.bins[0].right == Share(4, 6)


def test_a_sensor_name_that_the_labels_use_is_right():
    assert scored((said(("T1:bias", 5)), {"T1:bias": 0})).exact_match.rate == 1


def test_an_alarm_before_the_onset_is_no_detection():
    scores = scored(
        (said((None, 50)), {"a": 100}),
        (said(("a", 110), ("b", 330)), {"a": 100, "b": 300}),
        (said(("a", 150)), {"a": 100}),
    )
    assert (scores.early_alarms, scores.detected) == (Share(1, 3), Share(2, 3))
    assert scores.delay == Delay(cases=2, median=30, worst=50)
    assert scores.faults["b"].delay.median == 30


def test_delay_between_time_stamps():
    onset, detected = datetime(2026, 1, 1, 23, 59), datetime(2026, 1, 2, 0, 1)
    assert scored((said(("a", detected)), {"a": onset})).delay.median == 120


def test_the_truth_holds_each_fault_from_its_first_row():
    table = pl.DataFrame(
        {
            "run": ["x"] * 5 + ["y"] * 2,
            "time": [0, 10, 20, 30, 40, 0, 10],
            "volts": [1.2, 0.7, 1.5, 0.1, 0.8, 0.3, 1.9],
            "faults": ["", "b", "a+b", "", "a", "", ""],
        }
    )
    assert read_truths(cofault.read(table)) == [Truth({"b": 10, "a": 20}), Truth({})]
    with pytest.raises(InputError, match="no labels"):
        read_truths(cofault.read(table.drop("faults")))


def test_a_sensor_name_beside_the_right_names_is_only_a_needless_unknown():
    scores = scored((said(("a", 5), ("T1:bias", 5)), {"a": 0}), (said(("T1:bias", 5)), {}))
    assert scores.exact_match_by_count == {0: Share(0, 1), 1: Share(1, 1)}
    assert (scores.wrong_names.count, scores.names.precision) == (0, 1)
    assert scores.needless_unknown == scores.false_alarms == Share(1, 1)


def test_a_sensor_name_that_the_labels_use_is_wrong_in_a_run_without_that_fault():
    scores = scored((said(("T1:bias", 5)), {"T1:bias": 0}), (said(("T1:bias", 5)), {"a": 0}))
    assert scores.wrong_names == Share(1, 2)
    assert scores.faults["T1:bias"].wrongly_named == Share(1, 1)
    assert scores.needless_unknown.count == scores.unknown_raised.total == 0
