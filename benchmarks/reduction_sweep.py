"""How δ and ζ change the published method's reducts, averaged over the paper's ten tables.

    python benchmarks/reduction_sweep.py UCI_FOLDER docs/images/reduction-sweep.png

Accuracy is the mean of three scikit-learn classifiers in one 5-fold cross-validation.
"""

import argparse
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from uci import Table, read_tables

from cofault.roughsets import find_reduct, rough_set_model

DELTAS = np.arange(1, 21) / 20
ZETAS = np.append(np.arange(1, 20) / 20, 0.99)
CLASSIFIERS = (
    LogisticRegression(C=10, max_iter=1000),
    KNeighborsClassifier(7),
    DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
)


@cache
def accuracy(table: Table, attributes: tuple[int, ...]) -> float:
    coded = [place for place, a in enumerate(attributes) if a in table.discrete]
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), coded), remainder="passthrough"
    )
    features = encoder.fit_transform(table.values[:, attributes])
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return 100 * np.mean(
        [cross_val_score(c, features, table.classes, cv=folds) for c in CLASSIFIERS]
    )


def outcome(table: Table, delta: float, zeta: float) -> tuple[float, int]:
    model = rough_set_model(delta=delta, zeta=zeta)
    reduct = find_reduct(
        table.values, table.classes, discrete=table.discrete, model=model, robust=False
    )
    return accuracy(table, tuple(sorted(reduct.attributes))), len(reduct.attributes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    tables = read_tables(options.folder)
    means = np.mean([[[outcome(t, d, z) for d in DELTAS] for z in ZETAS] for t in tables], axis=0)

    figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    titles = ("Mean accuracy (%)", "Mean number of attributes")
    for panel, title, grid in zip(panels, titles, means.transpose(2, 0, 1), strict=True):
        figure.colorbar(panel.pcolormesh(DELTAS, ZETAS, grid))
        panel.plot(0.9, 0.4, "o", color="white", markeredgecolor="black")
        panel.set(title=title, xlabel="δ", ylabel="ζ")
        print(f"{title}: {grid.min():.1f} to {grid.max():.1f}; {grid[7, 17]:.1f} at the default")
    figure.suptitle("The dot marks the default", fontsize="medium")
    figure.savefig(options.picture, dpi=90)


if __name__ == "__main__":
    main()
