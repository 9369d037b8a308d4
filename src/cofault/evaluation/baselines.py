"""Standard multi-label classifiers, to measure the methods against.

Each takes training `features` (examples, features) with their `faults` (examples, faults), and
returns a score for each `unseen` example and fault. A score above one half names the fault.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from cofault.evaluation.neighbours import nearest
from cofault.types import Bools, Floats

NEIGHBOURS = 12


def binary_relevance(features: Floats, faults: Bools, unseen: Floats) -> Floats:
    """One random forest for each fault."""
    return _chances(MultiOutputClassifier(_forest()).fit(features, faults), unseen)


def classifier_chain(features: Floats, faults: Bools, unseen: Floats) -> Floats:
    """One random forest for each fault, which also sees the answers for earlier faults."""
    return np.asarray(ClassifierChain(_forest()).fit(features, faults).predict_proba(unseen))


def label_ranking(
    features: Floats, faults: Bools, unseen: Floats, relevance: Floats | None = None
) -> Floats:
    """Calibrated label ranking: forests vote on each pair of faults, and on each against none.

    A fault is named if it wins more votes than "none" does. The votes against none are those of
    binary `relevance`, which may be known already.
    """
    beats_none = (
        binary_relevance(features, faults, unseen) if relevance is None else relevance
    ) > 0.5
    votes = beats_none.astype(float)
    for first, second in combinations(range(faults.shape[1]), 2):
        differ = faults[:, first] != faults[:, second]
        wins = np.full(len(unseen), 0.5)
        if differ.any():
            wins = _forest().fit(features[differ], faults[differ, first]).predict(unseen)
        votes[:, first] += wins
        votes[:, second] += 1 - wins
    lead = votes - (~beats_none).sum(axis=1, keepdims=True)
    return np.asarray(0.5 + lead / (2 * faults.shape[1]))


def nearest_neighbours(features: Floats, faults: Bools, unseen: Floats) -> Floats:
    """ML-KNN: Bayes' rule on how many of the nearest examples hold each fault."""
    scaler = StandardScaler().fit(features)
    neighbours = min(NEIGHBOURS, len(features) - 1)
    known = scaler.transform(features)
    around_known = faults[nearest(known, neighbours)].sum(axis=1)
    around_unseen = faults[nearest(known, neighbours, scaler.transform(unseen))].sum(axis=1)

    def weight(examples: Bools, fault: int) -> Floats:
        """Return the prior times the likelihood, each with Laplace's smoothing."""
        counts = np.bincount(around_known[examples, fault], minlength=neighbours + 1) + 1
        return np.asarray((examples.sum() + 1) * counts[around_unseen[:, fault]] / counts.sum())

    present, absent = (
        np.column_stack([weight(examples, fault) for fault, examples in enumerate(side.T)])
        for side in (faults, ~faults)
    )
    return np.asarray(present / (present + absent))


def decision_tree(features: Floats, faults: Bools, unseen: Floats) -> Floats:
    """ML-DT: one tree that splits on the summed entropy of all faults."""
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(features, faults)
    return np.asarray(tree.predict(unseen), dtype=float).reshape(len(unseen), -1)


def logistic(features: Floats, faults: Bools, unseen: Floats) -> Floats:
    """One logistic regression for each fault."""
    scaler = StandardScaler().fit(features)
    each = MultiOutputClassifier(LogisticRegression(class_weight="balanced", max_iter=1000))
    return _chances(each.fit(scaler.transform(features), faults), scaler.transform(unseen))


BASELINES: dict[str, Callable[[Floats, Bools, Floats], Floats]] = {
    "binary relevance": binary_relevance,
    "classifier chain": classifier_chain,
    "calibrated label ranking": label_ranking,
    "ML-KNN": nearest_neighbours,
    "ML-DT": decision_tree,
    "logistic binary relevance": logistic,
}


def all_scores(features: Floats, faults: Bools, unseen: Floats) -> Iterator[tuple[str, Floats]]:
    """Yield each baseline's name and scores, growing no forest twice."""
    relevance = binary_relevance(features, faults, unseen)
    for name, baseline in BASELINES.items():
        if baseline is binary_relevance:
            yield name, relevance
        elif baseline is label_ranking:
            yield name, label_ranking(features, faults, unseen, relevance)
        else:
            yield name, baseline(features, faults, unseen)


def _forest() -> Any:
    return RandomForestClassifier(random_state=0)


def _chances(classifiers: Any, unseen: Floats) -> Floats:
    return np.column_stack([chances[:, 1] for chances in classifiers.predict_proba(unseen)])
