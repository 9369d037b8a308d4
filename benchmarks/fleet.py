"""Many files in one process, on this machine's cores, and through a Dask cluster on loopback.

    python benchmarks/fleet.py [--files 1000] [--only cores|cluster|small]

The files are simulated passes of the power system. Every time is that of the whole command.
"""

import argparse
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import cofault
from cofault.simulators import POWER_FAULTS, simulate_power

LOOPBACK = Path(__file__).parents[1] / "tests" / "fleet" / "loopback.py"
SCENARIOS = ("", "", "", "", "", "F1", "F2", "F4", "F1+F2", "F2+F4")


def prepare(folder, files):
    history = pl.concat(simulate_power(fault, runs=10) for fault in ("", *POWER_FAULTS))
    cofault.fit(history).save(folder / "power.cofault")
    (folder / "passes").mkdir()
    each = -(-files // len(SCENARIOS))
    tables = [simulate_power(faults, runs=each, seed=at + 1) for at, faults in enumerate(SCENARIOS)]
    runs = [
        run for alike in zip(*(t.partition_by("run") for t in tables), strict=True) for run in alike
    ]
    for at, run in enumerate(runs[:files]):
        run.drop("run").write_csv(folder / "passes" / f"pass{at}.csv")


def diagnose(folder, *arguments, meanwhile=lambda process: None):
    """Return the output and the seconds."""
    command = [sys.executable, "-m", "cofault", "diagnose", "power.cofault", "--json", *arguments]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        meanwhile(process)
        output = process.stdout.read()
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    return output, time.perf_counter() - start


def show(title, result, alone):
    same = "yes" if result[0] == alone[0] else "NO"
    print(f"| {title} | {result[1]:.2f} | {alone[1] / result[1]:.2f} | {same} |", flush=True)
    if result[0] != alone[0]:
        raise SystemExit("the results differ")


def small(folder):
    trials = [
        [diagnose(folder, "passes/pass[0-2].csv", *jobs) for jobs in (["--jobs", "1"], [])]
        for _ in range(5)
    ]
    alone, default = map(min, zip(*trials, strict=True))
    show("3 files, one process", alone, alone)
    show("3 files, default", default, alone)


def cluster(folder, alone):
    (elsewhere := folder / "cluster").mkdir()
    with runpy.run_path(LOOPBACK)["dask_cluster"](elsewhere, workers=2) as (address, processes):
        whole = diagnose(folder, "passes", "--scheduler", address)
        show("Dask, two workers", whole, alone)

        def stop_a_worker(command):
            time.sleep(whole[1] / 2)
            if command.poll() is not None:
                raise SystemExit("it ended before a worker could be stopped; use more files")
            processes[1].kill()

        cut = diagnose(folder, "passes", "--scheduler", address, meanwhile=stop_a_worker)
        show("Dask, one worker killed midway", cut, alone)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--only", choices=["cores", "cluster", "small"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name), 10 if arguments.only == "small" else arguments.files)
        print("| way | seconds | speed-up | same bytes |", "|---|---|---|---|", sep="\n")
        if arguments.only != "small":
            alone = diagnose(folder, "passes", "--jobs", "1")
            show(f"{arguments.files:,} files, one process", alone, alone)
        if arguments.only in (None, "cores"):
            show("default", diagnose(folder, "passes"), alone)
        if arguments.only in (None, "cluster"):
            cluster(folder, alone)
        if arguments.only in (None, "small"):
            small(folder)


if __name__ == "__main__":
    main()
