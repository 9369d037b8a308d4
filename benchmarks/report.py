"""The size of the report's page, and the time to make and open it.

    python benchmarks/report.py [long] [healthy] [spiky] [runs] [--rows N] [--open]

Each case is about a million rows of a made-up plant with 20 channels. `--open` also times the
first plot in Chromium.
"""

import argparse
import shutil
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from timing import timed

import cofault
from cofault.report import of_diagnosis

CHANNELS = 20
MIXING = np.random.default_rng(0).normal(size=(3, CHANNELS))
SPIKES, RUNS = 900, 500


def plant(rows, seed):
    rng = np.random.default_rng(seed)
    return rng.uniform(-1, 1, (rows, 3)) @ MIXING + rng.uniform(-0.1, 0.1, (rows, CHANNELS))


def table(values, **columns):
    frame = pl.DataFrame(values, [f"sensor{at}" for at in range(CHANNELS)])
    return frame.with_columns(time=np.arange(len(values)), **columns)


def long(values):
    """One run with three faults."""
    for channel, share in enumerate((0.2, 0.5, 0.8)):
        values[int(share * len(values)) :][: len(values) // 100, channel] += 8
    return table(values)


def spiky(values):
    """One run with a finding for each of many spikes."""
    values[np.linspace(500, len(values) - 500, SPIKES).astype(int), 0] += 20
    return table(values)


def runs(values):
    """Many runs, each with a fault."""
    run, row = np.divmod(np.arange(len(values)), len(values) // RUNS)
    values[(row >= 100) & (row < 150), 0] += 8
    return table(values, run=run)


CASES = {"long": long, "healthy": table, "spiky": spiky, "runs": runs}


def seconds_to_open(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        tab.goto(path.as_uri())
        tab.locator("figure").first.scroll_into_view_if_needed()
        tab.wait_for_selector("figure .js-plotly-plot")
        return time.perf_counter() - started


def measure(model, data, page):
    diagnoses, diagnosing = timed(lambda: model.diagnose(data))
    _, reporting = timed(lambda: of_diagnosis(model, data, diagnoses).save(page))
    tracemalloc.start()
    of_diagnosis(model, data, diagnoses)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (
        f"{sum(len(one.findings) for one in diagnoses):4} findings; "
        f"page {page.stat().st_size / 1e6:.1f} MB; diagnosis {diagnosing:.1f} s; "
        f"report {reporting:.1f} s ({reporting / diagnosing:.2f}x), {peak / 1e6:.0f} MB at peak"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--open", action="store_true")
    options = parser.parse_args()
    model = cofault.fit(table(plant(20_000, seed=1)))
    with TemporaryDirectory() as folder:
        data, page = Path(folder, "telemetry.parquet"), Path(folder, "report.html")
        for name in options.cases or CASES:
            CASES[name](plant(options.rows, seed=2)).write_parquet(data)
            line = measure(model, data, page)
            opening = f"; opens in {seconds_to_open(page):.1f} s" if options.open else ""
            print(f"{name:8}{line}{opening}", flush=True)


if __name__ == "__main__":
    main()
