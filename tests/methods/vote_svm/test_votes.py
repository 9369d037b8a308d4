import numpy as np
import pytest
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from cofault.errors import InputError
from cofault.methods.vote_svm import VoteSvmClassifier
from cofault.methods.vote_svm.committee import tally, vote_weights
from cofault.methods.vote_svm.election import deal
from cofault.methods.vote_svm.machine import Machine


def rows(normal, each, seed, channels=2000):
    labels = np.repeat(["ok", "A", "B"], [normal, each, each])
    values = np.random.default_rng(seed).normal(size=(len(labels), channels))
    values[labels == "A", :3] += 4
    values[labels == "B", 2:5] -= 4
    return values, labels


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_the_arrays_answer_as_libsvm_does(classes):
    random = np.random.default_rng(classes)
    labels = 2 * random.integers(classes, size=120)
    values, unseen = (
        random.normal(size=(120, 5)) + labels[:, None] % 3,
        random.normal(1, 3, (501, 5)),
    )
    channels = np.array([4, 0, 2])
    oracle = SVC(C=10, class_weight="balanced").fit(values[:, channels], labels)
    answers = Machine.learn(values, labels, channels, 10).predict(unseen)
    assert answers.tolist() == oracle.predict(unseen[:, channels]).tolist()
    assert len(set(answers)) == classes


def test_weights_and_votes_of_a_worked_example():
    weights = vote_weights(np.array([0.1, 0.2, 0.3]), rows=100)
    assert weights == pytest.approx([0.4440, 0.3194, 0.2366], abs=5e-5)
    conditions = np.array([[False, True, False], [False, True, True]])
    scores = tally(np.array([[1, 2, 2]] * 2), weights, conditions)
    np.testing.assert_allclose(scores, [[0, 0.7773, 0.5560], [0, 0.7773, 0.8894]], atol=5e-5)


def test_weights_stay_finite_and_a_tie_goes_to_the_heaviest():
    assert vote_weights(np.array([0, 0.9]), rows=10).tolist() == [1, 0]
    assert vote_weights(np.array([0.7, 0.9, 2 / 3]), rows=10) == pytest.approx([1 / 3] * 3)
    scores = tally(np.array([[0, 2, 0]]), np.array([0.25, 0.5, 0.25]), np.zeros((1, 3), bool))
    assert scores.argmax() == 2


def test_no_run_is_split_unless_it_is_all_that_a_class_has():
    labels, runs = np.repeat([0, 1, 0, 1, 2], 10), np.repeat([0, 0, 5, 5, 6], 10)
    folds = deal(labels, runs).reshape(5, 10)
    assert [len(set(part)) for part in folds] == [1, 1, 1, 1, 5]
    assert folds[0, 0] != folds[2, 0]


def test_ten_rows_of_each_fault_among_two_thousand_channels():
    unseen = rows(200, 200, seed=99)
    fits = [VoteSvmClassifier().fit(*rows(50, 10, seed)) for seed in range(10)]
    assert np.mean([fitted.score(*unseen) for fitted in fits]) >= 0.95
    assert (fitted := fits[0]).normal_ == "ok"
    both = np.zeros((1, 2000))
    both[0, :5] = 4, 4, 4, -4, -4
    assert fitted.conditions(both).tolist() == [[True, True, False]]


def test_the_essential_condition_is_one_more_vote():
    values, labels = rows(50, 10, seed=0, channels=20)
    fitted = VoteSvmClassifier("ok").fit(values, labels)
    hybrid, plain = fitted.tally(values), fitted.set_params(essential=False).tally(values)
    np.testing.assert_allclose(hybrid - plain, fitted.conditions(values) / 3, atol=1e-12)


def test_a_lucky_reduct_is_unstable():
    values, labels = rows(20, 10, seed=0)
    real, lucky = (VoteSvmClassifier().fit(part, labels) for part in (values, values[:, 5:]))
    assert lucky.stability_.max() < 0.5 < real.stability_.min()


def test_classes_of_one_row_and_constant_channels():
    values = np.array([[0, 5, 1.0], [0, 5, 2], [0, 5, 1.5], [0, 6, 1.4], [0, 4, 1.6]])
    labels = ["ok", "ok", "ok", "up", "down"]
    assert VoteSvmClassifier().fit(values, labels).predict(values).tolist() == labels
    with pytest.raises(InputError, match="'fine' is not among"):
        VoteSvmClassifier("fine").fit(values, labels)


def test_it_is_a_scikit_learn_classifier():
    check_estimator(VoteSvmClassifier(), on_skip=None)
