import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from cofault.metrics import Share, score_confidence, score_names

FAULTS = "abcd"
name_sets = st.frozensets(st.sampled_from(FAULTS))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(name_sets, name_sets), min_size=1, max_size=12))
def test_name_scores_agree_with_scikit_learn(runs):
    truths, names = zip(*runs, strict=True)
    scores = score_names(truths, names, len(FAULTS))
    true, said = (np.array([[f in s for f in FAULTS] for s in sets]) for sets in (truths, names))
    expected = metrics.precision_recall_fscore_support(
        true, said, average="micro", zero_division=np.nan
    )
    ours = np.array([scores.precision, scores.recall, scores.f1], dtype=float)
    np.testing.assert_allclose(ours, expected[:3])
    assert scores.hamming_loss == pytest.approx(metrics.hamming_loss(true, said))


def test_a_share_of_nothing_has_no_rate():
    assert Share.of([]).rate is None
    assert Share.of([True, False, False, False]).rate == 0.25


def test_honest_confidence_has_no_error():
    claims = [(0.8, i < 8) for i in range(10)] + [(0.0, False), (1.0, True)]
    calibration = score_confidence(claims)
    assert calibration.error == pytest.approx(0)
    assert [(b.high, b.right.total) for b in calibration.bins] == [(0.5, 1), (0.9, 10), (1, 1)]
    confidences, outcomes = zip(*claims, strict=True)
    assert calibration.brier == pytest.approx(metrics.brier_score_loss(outcomes, confidences))


def test_boasting_and_modesty_do_not_cancel():
    assert score_confidence([(1.0, False), (0.0, True)]).error == 1
