"""Speed and memory of the monitor on 52 simulated channels.

    python benchmarks/monitor.py [rows] [pipe] [memory] [--rows N]

Speeds are by CPU time. The pipe is timed as a whole process, start-up included, beside a script
that parses the same lines and puts them through river's HalfSpaceTrees.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from timing import measure

import cofault
from cofault.live import Monitor

CHANNELS = [f"c{n}" for n in range(52)]
FAULTS = {"leak": slice(0, 4), "clog": slice(10, 13), "wear": slice(30, 36)}
MIXING = np.random.default_rng(0).normal(size=(6, len(CHANNELS)))
FAULT_EVERY, FAULT_ROWS = 10_000, 300
FAULTY = "a fault in 3% of the rows"

RIVER = """
import csv, json, sys
from river import anomaly
trees = anomaly.HalfSpaceTrees(limits={f"c{n}": (30, 70) for n in range(52)}, seed=0)
if sys.argv[1] == "csv":
    lines = csv.reader(sys.stdin)
    names = next(lines)
    rows = (dict(zip(names, map(float, cells))) for cells in lines)
else:
    rows = map(json.loads, sys.stdin)
for count, row in enumerate(rows):
    del row["time"]
    trees.score_one(row)
    if count < 500 or sys.argv[2] == "learning":
        trees.learn_one(row)
"""


def plant(rows: int, seed: int, faults: dict[int, str], first: int = 0) -> pl.DataFrame:
    """Six causes move all the channels. Each of the `faults` shifts a few, from its row on."""
    random = np.random.default_rng(seed)
    values = 50 + random.normal(size=(rows, 6)) @ MIXING + random.normal(size=(rows, 52))
    labels = np.full(rows, "", object)
    for row, name in faults.items():
        values[row : row + FAULT_ROWS, FAULTS[name]] += 8
        labels[row : row + FAULT_ROWS] = name
    frame = pl.DataFrame(values.round(4), CHANNELS)
    return (
        frame.select(time=first + pl.int_range(rows))
        .hstack(frame)
        .with_columns(faults=pl.Series(labels, dtype=pl.String))
    )


def stream(rows: int, first: int = 0, faulty: bool = True) -> pl.DataFrame:
    onsets = range(FAULT_EVERY // 2, rows, FAULT_EVERY) if faulty else ()
    faults = {row: list(FAULTS)[n % 3] for n, row in enumerate(onsets)}
    return plant(rows, 100 + first, faults, first).drop("faults")


def fit(path: Path) -> None:
    scenarios = [{}] * 12 + [{700: name} for name in FAULTS] * 3
    runs = (plant(1000, n, faults).with_columns(run=n) for n, faults in enumerate(scenarios))
    cofault.fit(pl.concat(runs)).save(path)


def cpu_seconds(*arguments: object, source: Path | None = None) -> float:
    return measure(*arguments, source=source)[1]


def one_at_a_time(model: Path, rows: int) -> None:
    rows = min(rows, 30_000)
    cases = {
        "healthy": stream(rows, faulty=False),
        FAULTY: stream(rows),
        "a fault in all of them": plant(rows, 1, dict.fromkeys(range(0, rows, FAULT_ROWS), "leak")),
    }
    print("| fed one at a time | rows a second | events |\n|---|---|---|")
    for name, data in cases.items():
        monitor, records = Monitor(cofault.load(model), notify=len), data.to_dicts()
        start = time.process_time()
        events = sum(len(monitor.feed(record)) for record in records)
        print(f"| {name} | {rows / (time.process_time() - start):,.0f} | {events} |", flush=True)


def through_a_pipe(model: Path, rows: int) -> None:
    print(
        "| through a pipe | cofault, rows a second | river | ratio | river, only scoring | ratio |"
    )
    print("|---" * 6 + "|")
    path = model.with_name("stream")
    for form, faulty in product(("csv", "jsonl"), (False, True)):
        data = stream(rows, faulty=faulty)
        (data.write_csv if form == "csv" else data.write_ndjson)(path)
        ours = rows / cpu_seconds("-m", "cofault", "monitor", model, source=path)
        peers = (
            rows / cpu_seconds("-c", RIVER, form, how, source=path) for how in ("learning", "")
        )
        beside = " | ".join(f"{peer:,.0f} | {ours / peer:.1f}" for peer in peers)
        print(f"| {form}, {FAULTY if faulty else 'healthy'} | {ours:,.0f} | {beside} |", flush=True)


def memory(model: Path, rows: int) -> None:
    """Reads /proc, and so needs Linux."""
    command = [sys.executable, "-m", "cofault", "monitor", model, "--state", f"{model}.state"]
    piece, total = 50_000, max(rows, 10_000_000)
    print("| rows | resident, MB | peak, MB | state file, kB |\n|---|---|---|---|")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for first in range(0, total, piece):
            process.stdin.write(stream(piece, first).write_csv(include_header=not first).encode())
            if (first + piece) % (total // 10) < piece:
                status = Path(f"/proc/{process.pid}/status").read_text().split()
                now, peak = (int(status[status.index(k) + 1]) >> 10 for k in ("VmRSS:", "VmHWM:"))
                size = Path(command[-1]).stat().st_size >> 10
                print(f"| {first + piece:,} | {now} | {peak} | {size} |", flush=True)


def main() -> None:
    sections = {"rows": one_at_a_time, "pipe": through_a_pipe, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections), help=", ".join(sections))
    parser.add_argument("--rows", type=int, default=500_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        fit(model := Path(folder, "plant.cofault"))
        for section in arguments.sections:
            sections[section](model, arguments.rows)
            print()


if __name__ == "__main__":
    main()
