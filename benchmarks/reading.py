"""Time and memory of reading clean CSV files, beside `polars.read_csv`.

    python benchmarks/reading.py [--megabytes 500] [--repeats 4]

Each figure is the best of a few fresh processes, start-up included.
"""

import argparse
import tempfile
from datetime import datetime
from pathlib import Path

from timing import COFAULT, POLARS, apart, best

POLARS_WITH_DATES = POLARS[:-1] + ", try_parse_dates=True)"

# Channels, rows in a run (None for one run and no labels), and whether times are ISO stamps.
SHAPES = {
    "52 channels, one run": (52, None, False),
    "52 channels, labelled runs of 240 rows": (52, 240, False),
    "52 channels, ISO stamps": (52, None, True),
    "8 channels, one run": (8, None, False),
    "8 channels, ISO stamps": (8, None, True),
    "2,000 channels, one run": (2000, None, False),
}


def write(path: Path, rows: int, channels: int, run_rows: int | None, stamped: bool) -> None:
    import numpy as np
    import polars as pl

    row = pl.int_range(rows)
    values = np.random.default_rng(0).normal(100, 30, (rows, channels)).round(4)
    stamps = datetime(2026, 3, 14) + pl.duration(seconds=row)
    table = pl.DataFrame(values, [f"c{n}" for n in range(channels)])
    table = table.select((stamps if stamped else row * 0.5).alias("time"), pl.all())
    if run_rows:
        faults = pl.when(row % run_rows > 100).then(pl.lit("leak"))
        table = table.with_columns(run=pl.format("r{}", row // run_rows), faults=faults)
    table.write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%S")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--repeats", type=int, default=4)
    arguments = parser.parse_args()
    cases = {
        name: (int(arguments.megabytes * 1e6 / (8.4 * shape[0] + 10 + 10 * shape[2])), *shape)
        for name, shape in SHAPES.items()
    }
    cases["52 channels, 240 rows"] = (240, 52, 240, False)

    print("| file | MB | Polars, s | cofault, s | ratio | ratio of CPU time | peak, MB |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clean.csv")
        for name, case in cases.items():
            apart(write, path, *case)
            scripts = (POLARS_WITH_DATES if case[-1] else POLARS, COFAULT)
            theirs, ours = best(arguments.repeats, *(("-c", script, path) for script in scripts))
            size = path.stat().st_size / 1e6
            times = f"{theirs[0]:.2f} | {ours[0]:.2f} | {ours[0] / theirs[0]:.2f}"
            costs = f"{ours[1] / theirs[1]:.2f} | {ours[2]:.0f}"
            print(f"| {name} | {size:.1f} | {times} | {costs} |", flush=True)


if __name__ == "__main__":
    main()
