import numpy as np
import pytest
from scipy.stats import norm
from sklearn.neural_network import MLPClassifier, MLPRegressor

from cofault.methods.network import Network, softmax
from cofault.methods.tails import rare_level

INPUTS = np.random.default_rng(0).normal(size=(61, 3))


def test_tansig_and_softmax_values():
    unit = Network("tanh", np.ones((1, 1)), np.zeros(1), np.ones((1, 1)), np.zeros(1))
    assert unit(np.array([[0.5]])).item() == pytest.approx(0.4621, abs=5e-5)
    assert softmax(np.array([2, 1, 0.1])) == pytest.approx([0.6590, 0.2424, 0.0986], abs=5e-5)
    assert softmax(np.array([1e4, 0])).tolist() == [1, 0]


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize("outputs", [1, 2])
def test_the_arrays_predict_as_scikit_learn_does(activation, outputs):
    estimator = MLPRegressor(hidden_layer_sizes=(5,), activation=activation, max_iter=20)
    network = Network.train(estimator, INPUTS, INPUTS[:, :outputs] ** 2)
    np.testing.assert_allclose(network(INPUTS), estimator.predict(INPUTS).reshape(61, -1))
    np.testing.assert_array_equal(network(INPUTS[:3]), network(INPUTS)[:3])


@pytest.mark.parametrize("classes", [2, 3])
def test_the_arrays_classify_as_scikit_learn_does(classes):
    estimator = MLPClassifier(hidden_layer_sizes=(5,), activation="tanh", max_iter=20)
    network = Network.train(estimator, INPUTS, INPUTS[:, :classes].argmax(axis=1))
    np.testing.assert_allclose(softmax(network(INPUTS)), estimator.predict_proba(INPUTS))


@pytest.mark.parametrize("chance", [1e-5, 1e-7])
def test_a_rare_level_is_passed_as_seldom_as_asked_and_not_needlessly_high(chance):
    sizes = np.abs(np.random.default_rng(0).normal(size=(5000, 200)))
    levels = rare_level(sizes, chance)
    assert (2 * norm.sf(levels)).mean() < chance
    assert np.median(levels) < 1.3 * norm.isf(chance / 2)
