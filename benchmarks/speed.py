"""Time and peak memory of every command and method, by command line and from Python.

    python benchmarks/speed.py [commands] [methods] [tep] [--data DATA] [--method M]...

Each figure is that of a fresh process, start-up included. The plant is made up, and no setting was
chosen on it. `tep` needs DATA, the folder that holds `tep/`.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from timing import POLARS, apart, best, heading, measure, row

from cofault.methods import METHODS

API = """import sys, cofault
cofault.fit(sys.argv[1], method=sys.argv[3]).diagnose(sys.argv[2])"""


@dataclass(frozen=True)
class Size:
    """Families of four sensors follow a slow state each. A fault shifts two families."""

    rows: int = 300
    channels: int = 24
    runs: int = 6
    faults: int = 2

    def write(self, folder):
        import numpy as np
        import polars as pl
        from scipy.signal import lfilter

        rng = np.random.default_rng(0)
        family = np.arange(self.channels) // 4
        effects = np.zeros((self.faults, family[-1] + 1))
        for effect in effects:
            effect[rng.permutation(len(effect))[:2]] = rng.uniform(8, 16, 2) * rng.choice(
                [-1, 1], 2
            )

        def run(name, faults):
            states = lfilter([0.6], [1, -0.8], rng.normal(size=(self.rows, len(effect))), axis=0)
            faulty = np.arange(self.rows) >= self.rows // 2
            states[faulty] += effects[faults].sum(axis=0)
            values = (20 + states[:, family] + rng.normal(0, 0.1, (self.rows, len(family)))).round(
                4
            )
            label = np.where(faulty, "+".join(f"fault{at}" for at in faults), "")
            return pl.DataFrame(values).with_columns(
                run=pl.lit(name), time=np.arange(self.rows), faults=label
            )

        singles = [[], *([at] for at in range(self.faults))]
        history = (run(f"{at}-{one}", one) for one in singles for at in range(self.runs // 2))
        pl.concat(history).write_csv(folder / "history.csv")
        passes = (run(f"{at}", rng.permutation(self.faults)[: at % 3]) for at in range(self.runs))
        pl.concat(passes).write_csv(folder / "passes.csv")


SMALL = Size()
TENFOLD = {name: replace(SMALL, **{name: 10 * value}) for name, value in vars(SMALL).items()}


def cofault(*arguments):
    return "-m", "cofault", *arguments


def growth(folder, title, commands):
    """Run each command on the small plant, and with ten times as much of each thing."""
    passes = folder / "passes.csv"
    figures = {name: [] for name in commands(folder)}
    for size in (SMALL, *TENFOLD.values()):
        apart(size.write, folder)
        for name, command in commands(folder).items():
            figures[name].append(measure(*command, source=passes if name == "monitor" else None))
    heading(title, "small: s, MB", *(f"10 × {name}" for name in TENFOLD))
    for name, ((seconds, _, peak), *larger) in figures.items():
        ratios = (f"{more / seconds:.1f}×, {most:.0f}" for more, _, most in larger)
        row(name, f"{seconds:.2f}, {peak:.0f}", *ratios)


def commands(folder, _):
    def each(folder):
        history, passes, model = folder / "history.csv", folder / "passes.csv", folder / "m.cofault"
        return {
            "inspect": cofault("inspect", history),
            "fit": cofault("fit", history, "-o", model),
            "diagnose": cofault("diagnose", model, passes),
            "diagnose --report": cofault("diagnose", model, passes, "--report", folder / "a.html"),
            "evaluate": cofault("evaluate", model, passes),
            "monitor": cofault("monitor", model),
            "reduce": cofault("reduce", history, "--label", "faults"),
            "compare, baselines": cofault(
                "compare", history, "--test", passes, "--method", "superposition"
            ),
        }

    growth(folder, "command", each)
    heading("command", "s", "MB", "10 × runs")
    for system in ("power", "dryer", "pendulums"):
        output = "-o", folder / "made.parquet"
        few, many = (measure(*cofault("simulate", system, *output, "--runs", n)) for n in (5, 50))
        row(f"simulate {system}", f"{few[0]:.2f}", f"{few[2]:.0f}", f"{many[0] / few[0]:.1f}×")
    for command in (["--help"], ["demo", "--out", folder / "demo"]):
        seconds, _, peak = measure(*cofault(*command))
        row(command[0], f"{seconds:.2f}", f"{peak:.0f}", "")


def methods(folder, arguments):
    def each(folder):
        history, passes, model = folder / "history.csv", folder / "passes.csv", folder / "m.cofault"
        listed = {}
        for method in arguments.method or METHODS:
            listed[f"{method}: fit"] = cofault("fit", history, "-o", model, "--method", method)
            listed[f"{method}: diagnose"] = cofault("diagnose", model, passes)
            listed[f"{method}: both, in Python"] = "-c", API, history, passes, method
        return listed

    growth(folder, "method", each)


def write_tep(data, folder):
    import polars as pl

    test = pl.read_parquet(data / "tep/test.parquet")
    count = pl.col("faults").fill_null("").last().str.count_matches("IDV").over("run")
    for faults in range(4):
        test.filter(count == faults).head(240).write_csv(folder / f"{faults}.csv")
    healthy = test.filter(count == 0)
    copies = range(-(-700_000 // len(healthy)))
    many = pl.concat(healthy.with_columns(pl.col("run") + f"-{copy}") for copy in copies)
    many.write_csv(folder / "many.csv")


def tep(folder, arguments):
    """`diagnose` beside a process that imports NumPy and Polars and reads the same CSV."""
    if not arguments.data:
        return print("\nSkipped Tennessee Eastman, for want of --data.")
    apart(write_tep, arguments.data, folder)
    model = folder / "tep.cofault"
    measure(*cofault("fit", arguments.data / "tep/train.parquet", "-o", model))
    cases = {f"240 rows, {faults} faults": (f"{faults}.csv", 11) for faults in range(4)}
    cases["705,600 healthy rows in 2,940 runs"] = "many.csv", 3
    heading("diagnose, Tennessee Eastman", "Polars, s", "cofault, s", "ratio", "MB")
    for name, (file, repeats) in cases.items():
        path = folder / file
        theirs, ours = best(repeats, ("-c", POLARS, path), cofault("diagnose", model, path))
        ratio = f"{ours[0] / theirs[0]:.1f}×"
        row(name, f"{theirs[0]:.2f}", f"{ours[0]:.2f}", ratio, f"{ours[2]:.0f}")
    return None


SECTIONS = {section.__name__: section for section in (commands, methods, tep)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--method", action="append")
    given = parser.parse_args()
    for title in given.sections or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            SECTIONS[title](Path(scratch), given)
