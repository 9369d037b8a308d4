"""ML-KNN beside scikit-multilearn-ng, which must be installed: fit and predict, in CPU seconds.

python benchmarks/ml_knn.py [--only N]
"""

import argparse

import numpy as np
from sklearn.preprocessing import StandardScaler
from skmultilearn.adapt import MLkNN
from threadpoolctl import threadpool_limits
from timing import timed

from cofault.evaluation.baselines import NEIGHBOURS, nearest_neighbours

# Training examples, features and faults. Half as many examples are predicted.
SHAPES = ((500, 30, 4), (2000, 208, 16), (10_000, 52, 16), (20_000, 100, 4))


def examples(count, features, faults, seed):
    effects = np.random.default_rng(0).normal(0, 0.7, (faults, features))
    random = np.random.default_rng(seed)
    labels = random.random((count, faults)) < 1.5 / faults
    return labels @ effects + random.normal(size=(count, features)), labels


def peer(features, labels, unseen):
    scaler = StandardScaler().fit(features)
    # As in the ML-KNN paper, a training example is not its own neighbour. The peer's switch for
    # that would also drop the nearest neighbour of each unseen example.
    model = MLkNN(k=NEIGHBOURS, ignore_first_neighbours=1)
    model.fit(scaler.transform(features), labels.astype(int))
    model.ignore_first_neighbours = 0
    return model.predict(scaler.transform(unseen)).toarray() > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", type=int, choices=range(len(SHAPES)), help="one of the shapes")
    only = parser.parse_args().only
    print("| examples × features × faults | peer, s | cofault, s | ratio | answers that differ |")
    print("|---" * 5 + "|")
    with threadpool_limits(1):
        nearest_neighbours(*examples(50, 30, 4, seed=1), np.zeros((1, 30)))  # Loads the libraries.
        for count, *shape in SHAPES if only is None else [SHAPES[only]]:
            data = *examples(count, *shape, seed=1), examples(count // 2, *shape, seed=2)[0]
            (theirs, slow), (ours, fast) = timed(peer, *data), timed(nearest_neighbours, *data)
            differ = f"{np.count_nonzero(theirs != (ours > 0.5))} of {ours.size:,}"
            size = " × ".join(f"{n:,}" for n in (count, *shape))
            print(
                f"| {size} | {slow:.2f} | {fast:.3f} | {slow / fast:.1f} | {differ} |", flush=True
            )


if __name__ == "__main__":
    main()
