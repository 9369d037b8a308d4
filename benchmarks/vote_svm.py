"""The hybrid vote on 2,000 simulated channels, beside classifiers that see them all.

    python benchmarks/vote_svm.py [DATA] [--only rows|shares|runs] [--seeds 30]

Each channel is standard normal. Fault A adds 4 to channels 0 to 2, and fault B takes 4 from
channels 2 to 4. Each fit is tested on 200 new rows of each class. `runs` scores the whole method on
the power simulator; on 2,000 channels with 600 healthy rows and 30 of each of six faults; and, if
DATA is given, on its `tep` and `hydraulic` folders.
"""

import argparse
import time
import warnings
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import cofault
from cofault.evaluation import evaluate
from cofault.methods.vote_svm import VoteSvmClassifier
from cofault.simulators import POWER_FAULTS, simulate_power

CHANNELS, TEST_ROWS, ALL_ROWS = 2000, 200, 500
SHARES = (0.01, 0.02, 0.05, 0.1, 0.3, 1.0)
BASELINES = {
    "SVM, all channels": lambda: SVC(C=10, class_weight="balanced"),
    "5 nearest neighbours": KNeighborsClassifier,
    "decision tree": lambda: DecisionTreeClassifier(class_weight="balanced", random_state=0),
    "neural network": lambda: MLPClassifier((50,), random_state=0),
}


def draw(random, normal, each):
    labels = np.repeat([0, 1, 2], [normal, each, each])
    values = random.normal(size=(len(labels), CHANNELS))
    values[labels == 1, :3] += 4
    values[labels == 2, 2:5] -= 4
    return values, labels


def answers(values, labels, unseen):
    """Yield each classifier's name and answers. The values need no scaling."""
    ours = VoteSvmClassifier(normal=0).fit(values, labels)
    yield "vote-svm", ours.predict(unseen)
    yield "without the essential condition", ours.set_params(essential=False).predict(unseen)
    for name, make in BASELINES.items():
        yield name, make().fit(values, labels).predict(unseen)


def trials(sizes, seeds):
    """Print balanced accuracy, the false-alarm rate and the miss rate for each size."""
    cells, worst = defaultdict(list), []
    for normal, each in sizes.values():
        scores = defaultdict(list)
        for seed in range(seeds):
            random = np.random.default_rng([seed, normal, each])
            unseen, truth = draw(random, TEST_ROWS, TEST_ROWS)
            for name, said in answers(*draw(random, normal, each), unseen):
                rates = said == truth, said[truth == 0] != 0, said[truth != 0] == 0
                scores[name].append([np.mean(rate) for rate in rates])
        for name, rows in scores.items():
            cells[name].append(np.mean(rows, axis=0))
        worst.append(min(row[0] for row in scores["vote-svm"]))

    accuracy = {name: [f"{cell[0]:.3f}" for cell in row] for name, row in cells.items()}
    accuracy["vote-svm, worst seed"] = [f"{score:.3f}" for score in worst]
    print_table(["balanced accuracy", *sizes], accuracy)
    errors = {n: [f"{100 * c[1]:.1f} / {100 * c[2]:.1f}" for c in row] for n, row in cells.items()}
    print_table(["false alarms / misses, %", *sizes], errors)


def print_table(heading, rows):
    print("", "| " + " | ".join(heading) + " |", "|---" * len(heading) + "|", sep="\n")
    for name, row in rows.items():
        print(f"| {name} | " + " | ".join(row) + " |", flush=True)


def wide_runs(scenarios, healthy_rows, faulty_rows, seed):
    """Return a run for each set of faults. Fault k adds 4 to channels 3k to 3k + 2."""
    random, tables = np.random.default_rng(seed), []
    for at, faults in enumerate(scenarios):
        values = random.normal(size=(faulty_rows if faults else healthy_rows, CHANNELS))
        for fault in faults:
            values[:, 3 * fault : 3 * fault + 3] += 4
        labels = {"run": pl.lit(f"r{at}"), "faults": pl.lit("+".join(f"F{k}" for k in faults))}
        tables.append(pl.DataFrame(values).with_columns(**labels))
    return pl.concat(tables)


def runs(data):
    singles = ("", *POWER_FAULTS)
    combined = ("F1+F2", "F1+F3", "F1+F4", "F2+F3", "F2+F4", "F1+F2+F3", "F1+F2+F4")
    splits = {
        "power (our simulator)": (
            pl.concat(simulate_power(faults, runs=10, seed=20) for faults in singles),
            pl.concat(simulate_power(faults, runs=10, seed=21) for faults in singles + combined),
        ),
        "2,000 channels": (
            wide_runs([()] * 3 + [(fault,) for fault in range(6)], 200, 30, seed=0),
            wide_runs(
                [c for n in range(4) for c in combinations(range(6), n)] + [()] * 9, 60, 60, 1
            ),
        ),
    }
    for name in ("tep", "hydraulic") if data else ():
        splits[name] = data / name / "train.parquet", data / name / "test.parquet"
    rows = {}
    for name, (train, test) in splits.items():
        start = time.process_time()
        model = cofault.fit(train, method="vote-svm")
        seconds = time.process_time() - start
        shares = evaluate(model, test).exact_match_by_count
        columns = [[s for n, s in shares.items() if min(n, 3) == faults] for faults in range(4)]
        cells = (f"{sum(s.count for s in c)} of {sum(s.total for s in c)}" for c in columns)
        rows[name] = [*cells, f"{seconds:.1f}"]
    print_table(["exact runs", "healthy", "1 fault", "2 faults", "more", "fit, CPU s"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", choices=["rows", "shares", "runs"])
    parser.add_argument("--seeds", type=int, default=30, help="`shares` takes a sixth as many")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    if arguments.only in (None, "rows"):
        print("\n50 normal rows, and so many of each fault")
        trials({str(each): (50, each) for each in (5, 10, 30)}, arguments.seeds)
    if arguments.only in (None, "shares"):
        print(f"\nA share of {2 * ALL_ROWS:,} normal rows and {ALL_ROWS} of each fault")
        sizes = {f"{s:.0%}": (round(2 * s * ALL_ROWS), round(s * ALL_ROWS)) for s in SHARES}
        trials(sizes, -(-arguments.seeds // 6))
    if arguments.only in (None, "runs"):
        runs(arguments.data)


if __name__ == "__main__":
    main()
