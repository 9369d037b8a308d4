"""How fast reduction is: beside the dense formulas and a peer, in its kernel, and on long tables.

    python benchmarks/reduction_speed.py [dense peer kernel million sampling stress]

`peer` needs `pip install fuzzy-rough-learn`, here or in the Python given with --peer-python.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numba
import numpy as np
import polars as pl

from cofault.roughsets import find_reduct, reduction, signature
from cofault.roughsets.granules import Granules
from cofault.roughsets.models import DELTA, fuzzy_neighbourhood
from cofault.roughsets.table import decision_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from roughsets import oracle, stress

PEER = """
import sys, time, numpy as np
from frlearn.feature_preprocessors import FRFS
data = np.load(sys.argv[1])
start = time.perf_counter()
FRFS()(data["values"], data["classes"])
print(time.perf_counter() - start)
"""


def shifted(rows, columns, shifts=(2.0, 1.5, 1.0, 0.5), seed=0):
    random = np.random.default_rng(seed)
    values, classes = random.normal(size=(rows, columns)), random.integers(0, 2, rows)
    for column, shift in enumerate(shifts):
        values[:, column] += shift * classes
    return values, classes


def timed(job, repeats=1, clock=time.perf_counter):
    """The result, and the seconds of the quickest run."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = job()
        seconds.append(clock() - start)
    return result, min(seconds)


def published(values, classes):
    return timed(lambda: find_reduct(values, classes, robust=False), repeats=10)


def dense(options):
    for seed, shifts in enumerate([(2.0, 1.5, 1.0, 0.5), (2.0,) * 6]):
        values, classes = shifted(2500, 18, shifts, seed)
        ours, seconds = published(values, classes)
        (attributes, risk), slow = timed(lambda: oracle.reduct(values, classes))  # noqa: B023
        same = attributes == ours.attributes and math.isclose(risk, ours.risk)
        print(f"2,500 × 18, same reduct {attributes}: {same}; ", end="")
        print(f"{seconds:.3f} s against {slow:.1f} s dense, {slow / seconds:.0f}×")


def peer(options):
    values, classes = shifted(2500, 18)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, values=values, classes=classes)
        slow = float(subprocess.check_output([options.peer_python, "-c", PEER, file.name]))
    seconds = published(values, classes)[1]
    print(f"2,500 × 18: {seconds:.3f} s against {slow:.1f} s for FRFS, {slow / seconds:.0f}×")


@numba.njit(fastmath=True)
def square_roots(values, rounds):
    total = 0.0
    for offset in range(rounds):
        for index in range(len(values)):
            total += math.sqrt(values[index] + offset)
    return total


def kernel(options):
    """Each pair needs a square root, so a loop of nothing else is the limit."""
    limit = timed(lambda: square_roots(np.ones(1000), 10_000), 5, time.thread_time)[1] / 1e7
    print(f"one square root: {limit * 1e9:.2f} ns")
    table = decision_table(*shifted(10_000, 8), robust=False)
    leading = np.sort(table.values[0])
    for size in (2, 4, 8):
        granules, reach = Granules.of(table, range(size)), fuzzy_neighbourhood(size, DELTA)
        pairs = (np.searchsorted(leading, leading + reach.radius) - np.arange(table.rows)).sum()
        each = timed(lambda: granules.memberships(reach), 5, time.thread_time)[1] / pairs  # noqa: B023
        print(
            f"one pair on {size} attributes: {each * 1e9:.2f} ns, {limit / each:.0%} of the limit"
        )
    window = shifted(1000, 52)
    print(f"signature of 1,000 × 52: {timed(lambda: signature(*window), 10)[1] * 1e3:.0f} ms")


def million(options):
    """The whole command. A child starts at its parent's peak memory, so this part runs first."""
    for name, relevant in (("4", 4), ("all", 50)):
        with tempfile.NamedTemporaryFile(suffix=".parquet") as file:
            subprocess.run(
                [sys.executable, __file__, "--write", file.name, str(relevant)], check=True
            )
            command = [
                Path(sys.executable).with_name("cofault"),
                "reduce",
                file.name,
                "--label",
                "class",
            ]
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            answer, usage = process.stdout.readline().strip(), os.wait4(process.pid, 0)[2]
        print(f"1,000,000 × 50, {name} relevant: {time.perf_counter() - start:.1f} s, ", end="")
        print(f"{usage.ru_maxrss / 1e6:.2f} GB; {answer}")


def write_million(path, relevant):
    values, classes = shifted(1_000_000, 50, np.linspace(2, 0.5, int(relevant)))
    pl.DataFrame(values).with_columns(pl.Series("class", classes)).write_parquet(path)


def sampling(options):
    """The reduct as rows grow, and whether samples and heats change it."""
    shifts = (2.0, 1.7, 1.2, *[0.8] * 7)
    for seed in range(3):
        values, classes = shifted(1_000_000, 12, shifts, seed)
        found = {
            f"{rows:,}": find_reduct(values[:rows], classes[:rows]).attributes
            for rows in (500, 5000, 60_000, 1_000_000)
        }
        with patch.multiple(reduction, SAMPLE_ROWS=60_000, HEAT_ROWS=60_000):
            found["60,000 unsampled"] = find_reduct(values[:60_000], classes[:60_000]).attributes
        print("; ".join(f"{rows}: {attributes}" for rows, attributes in found.items()))


def stress_cases(options):
    for case in stress.CASES:
        counts = [stress.recoveries(case, robust=robust) for robust in (False, True)]
        print(f"| {case} | {counts[0]} | {counts[1]} |")


def main():
    parts = {part.__name__: part for part in (million, dense, peer, kernel, sampling)}
    parts["stress"] = stress_cases
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        return write_million(*options.write)
    for name, part in parts.items():
        if name in options.parts:
            part(options)
    return None


if __name__ == "__main__":
    main()
