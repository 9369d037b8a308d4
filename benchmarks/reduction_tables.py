"""Tables 5 and 6 of the FNζDTRS paper: the accuracy and the size of each reducer's reducts.

    python benchmarks/reduction_tables.py UCI_FOLDER

Needs Debian's `weka` and `default-jdk-headless`. A trial is one seeded, stratified 10-fold
cross-validation of the paper's ten classifiers. The reduct comes either from all rows, which lets
the test rows help to choose it, or from each fold's training rows alone.
"""

import argparse
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold
from uci import Table, read_tables

from cofault.roughsets import METHODS, find_reduct

PUBLISHED = (
    *("dtrs-ef", "dtrs-smdns", "spdtrs-ef", "spdtrs-smdns"),
    *("ndtrs", "fdtrs", "fn3wd", "fnzdtrs"),
)
REDUCERS = (*PUBLISHED, "default", "all")

# From Mathematics 2022, 10(19), 3414, in the order of PUBLISHED.
PAPER_ACCURACY = {
    "atoms": (69.65, 71.08, 70.94, 71.27, 70.42, 70.87, 71.71, 72.08),
    "australian": (81.34, 82.39, 82.27, 83.46, 83.31, 72.06, 84.56, 84.97),
    "breast": (72.31, 72.53, 72.67, 72.65, 72.72, 70.38, 73.21, 74.01),
    "cleve": (79.13, 78.34, 78.99, 79.37, 77.69, 66.64, 80.13, 81.34),
    "heart": (78.34, 78.72, 79.99, 79.95, 76.31, 68.37, 80.27, 80.99),
    "iris": (94.85, 94.85, 94.93, 94.87, 94.95, 62.96, 94.82, 95.27),
    "phishing": (84.23, 86.05, 87.08, 87.08, 86.40, 69.93, 87.15, 87.14),
    "saheart": (69.23, 69.01, 69.49, 69.51, 69.35, 67.93, 69.63, 70.35),
    "seismic": (92.64, 92.33, 92.53, 91.94, 91.91, 92.01, 92.56, 93.21),
    "vote": (94.66, 94.67, 94.63, 94.63, 94.65, 83.86, 94.63, 94.65),
}
PAPER_SIZE = {
    "atoms": (5.5, 6.4, 6.8, 7.8, 5.2, 4.5, 1.2, 2.0),
    "australian": (11.2, 12.2, 11.3, 13.0, 12.7, 4.7, 10.8, 8.4),
    "breast": (7.7, 8.5, 9.0, 9.0, 9.0, 3.6, 8.0, 6.9),
    "cleve": (9.8, 12.5, 9.9, 13.0, 10.2, 4.1, 7.1, 3.0),
    "heart": (7.1, 12.1, 7.9, 12.7, 10.0, 4.8, 6.8, 3.0),
    "iris": (3.8, 3.6, 3.6, 4.0, 4.0, 1.7, 2.6, 1.0),
    "phishing": (8.3, 8.8, 9.0, 9.0, 8.8, 1.1, 9.0, 9.0),
    "saheart": (8.7, 8.5, 9.0, 9.0, 9.0, 6.4, 4.8, 2.6),
    "seismic": (6.6, 10.9, 4.0, 13.4, 13.8, 8.3, 2.0, 1.0),
    "vote": (8.5, 8.5, 8.5, 8.5, 8.5, 1.1, 8.5, 8.1),
}


class Weka:
    """One JVM that scores folds. Each distinct fold and set of attributes is scored once."""

    def __init__(self, process: subprocess.Popen, folder: Path) -> None:
        self.process, self.folder = process, folder
        self.scores: dict[tuple, float] = {}

    def rows_right(self, table: Table, attributes, train, test) -> float:
        """How many test rows the classifiers get right, on average."""
        key = (table.name, frozenset(attributes), test.tobytes())
        if key not in self.scores:
            columns = [*sorted(attributes), table.values.shape[1]]
            fields = [" ".join(map(str, numbers)) for numbers in (columns, train, test)]
            print(self._arff(table), *fields, sep="\t", file=self.process.stdin, flush=True)
            self.scores[key] = (
                np.array(self.process.stdout.readline().split(), int).reshape(10).mean()
            )
        return self.scores[key]

    def _arff(self, table: Table) -> Path:
        path = self.folder / f"{table.name}.arff"
        if not path.exists():
            cells = np.column_stack([table.values, table.classes])
            header = [f"@relation {table.name}"]
            for number, column in enumerate(cells.T):
                nominal = number in table.discrete or number == table.values.shape[1]
                codes = ",".join(f"{code:g}" for code in np.unique(column))
                header.append(f"@attribute a{number} {f'{{{codes}}}' if nominal else 'numeric'}")
            np.savetxt(path, cells, "%.12g", ",", header="\n".join([*header, "@data"]), comments="")
        return path


def select(reducer: str, table: Table, rows, seed: int) -> tuple[int, ...]:
    if reducer == "all":
        return tuple(range(table.values.shape[1]))
    return find_reduct(
        table.values[rows],
        table.classes[rows],
        discrete=table.discrete,
        model=METHODS["fnzdtrs" if reducer == "default" else reducer],
        robust=reducer == "default",
        seed=seed,
    ).attributes


def trial(weka: Weka, reducer: str, table: Table, seed: int, inside: bool) -> tuple[float, float]:
    """The accuracy in per cent, and the mean size of the reducts."""
    random = np.random.default_rng(seed)
    folds = StratifiedKFold(10, shuffle=True, random_state=seed).split(table.values, table.classes)
    overall = select(reducer, table, slice(None), seed)
    right, sizes = 0.0, []
    for train, test in folds:
        attributes = select(reducer, table, train, seed) if inside else overall
        right += weka.rows_right(table, attributes, random.permutation(train), test)
        sizes.append(len(attributes))
    return 100 * right / len(table.classes), np.mean(sizes)


def show(title: str, ours: np.ndarray, paper: dict, reducers, tables, digits: int) -> None:
    """Print `ours`, of shape (tables, reducers, trials), with the paper's figures in brackets."""
    names = [table.name for table in tables]
    published = np.array([paper[name] for name in names])
    print(f"\n{title}\n\n| | {' | '.join(reducers)} |\n|{'---|' * (len(reducers) + 1)}")
    for name, results, figures in zip(
        [*names, "mean"],
        [*ours, ours.mean(axis=0)],
        [*published, published.mean(axis=0)],
        strict=True,
    ):
        theirs = dict(zip(PUBLISHED, figures, strict=True))
        cells = [
            f"{trials.mean():.{digits}f} ± {trials.std():.{digits}f}"
            + (f" ({theirs[reducer]:.{digits}f})" if reducer in theirs else "")
            for reducer, trials in zip(reducers, results, strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--reducers", nargs="+", choices=REDUCERS, default=REDUCERS)
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    options = parser.parse_args()
    tables, reducers = read_tables(options.folder), options.reducers

    java = [
        "java",
        "-XX:+UseSerialGC",
        "-cp",
        options.weka,
        Path(__file__).with_name("WekaFolds.java"),
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(java, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
    ):
        weka = Weka(process, Path(folder))
        for inside, where in ((False, "on all rows"), (True, "inside the folds")):
            trials = product(tables, reducers, range(options.trials))
            results = np.array([trial(weka, r, t, seed, inside) for t, r, seed in trials])
            results = results.reshape(len(tables), len(reducers), options.trials, 2)
            show(
                f"Accuracy, selecting {where}", results[..., 0], PAPER_ACCURACY, reducers, tables, 2
            )
            show(f"Size, selecting {where}", results[..., 1], PAPER_SIZE, reducers, tables, 1)


if __name__ == "__main__":
    main()
