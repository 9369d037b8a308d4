import numpy as np
import pytest

from cofault.evaluation.baselines import BASELINES, NEIGHBOURS, nearest_neighbours
from cofault.evaluation.neighbours import nearest


def examples(faults, each, seed, shift=8):
    """Health and each single fault, which shifts a feature of its own."""
    labels = np.repeat(np.eye(faults + 1, faults, dtype=bool), each, axis=0)
    return shift * labels + np.random.default_rng(seed).normal(size=labels.shape), labels


@pytest.mark.parametrize("faults", [1, 3])
@pytest.mark.parametrize("name", BASELINES)
def test_every_baseline_names_plain_single_faults(name, faults):
    unseen, truth = examples(faults, 5, seed=1)
    scores = BASELINES[name](*examples(faults, 20, seed=0), unseen)
    np.testing.assert_array_equal(scores > 0.5, truth)


def test_label_ranking_takes_faults_that_were_never_seen_apart():
    features, labels = examples(1, 20, seed=0)
    twins = np.hstack([labels, labels])
    scores = BASELINES["calibrated label ranking"](features, twins, features)
    np.testing.assert_array_equal(scores > 0.5, twins)


def test_ml_knn_agrees_with_plain_loops():
    (features, labels), (unseen, _) = examples(2, 15, seed=0, shift=1), examples(2, 3, 1, shift=1)

    def holding(point, fault, skip=None):
        distances = np.linalg.norm((features - point) / features.std(axis=0), axis=1)
        nearest = [i for i in np.argsort(distances) if i != skip][:NEIGHBOURS]
        return labels[nearest, fault].sum()

    expected = np.zeros((len(unseen), 2))
    for row, fault in np.ndindex(expected.shape):
        weights = []
        for side in (True, False):
            members = np.flatnonzero(labels[:, fault] == side)
            count = holding(unseen[row], fault)
            alike = sum(holding(features[i], fault, skip=i) == count for i in members)
            prior = (1 + len(members)) / (2 + len(labels))
            weights.append(prior * (1 + alike) / (NEIGHBOURS + 1 + len(members)))
        expected[row, fault] = weights[0] / sum(weights)
    np.testing.assert_allclose(nearest_neighbours(features, labels, unseen), expected)


@pytest.mark.parametrize("size", [2, 13, 17, 700])
def test_the_nearest_examples_are_those_of_a_full_sort(size):
    random = np.random.default_rng(size)
    known, points = random.normal(size=(size, 5)), random.normal(size=(300, 5))
    count = min(NEIGHBOURS, size - 1)
    for asked, first in ((points, 0), (None, 1)):
        gaps = (known if asked is None else asked)[:, None] - known
        expected = np.linalg.norm(gaps, axis=2).argsort()[:, first : first + count]
        np.testing.assert_array_equal(np.sort(nearest(known, count, asked)), np.sort(expected))
