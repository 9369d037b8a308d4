"""The sensor-pairs method on our own simulator of a dryer, and on real temperatures.

    python benchmarks/dryer.py [DATA] [--only SECTION]

DATA holds the folder `sensor_faults`, with `train.parquet` and `test*.parquet`.
"""

import argparse
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import cofault
from cofault.cli.terminal import show, table
from cofault.methods.pace import Recent
from cofault.methods.sensor_pairs.calibration import median_of
from cofault.methods.sensor_pairs.fusing import by_triples, mean_field
from cofault.model.sensors import beliefs
from cofault.simulators import DRYER_FAULTS, simulate_dryer
from cofault.telemetry.intake import Intake

# No setting was chosen on runs from these seeds.
TRAINING_SEED, TEST_SEED = 1000, 1001
RUNS = 10


@cache
def fitted(sensors):
    healthy = simulate_dryer(runs=5, seed=TRAINING_SEED, sensors=sensors)
    return cofault.fit(healthy, method="sensor-pairs", inputs=["setpoint", "heater"])


def simulated(faults, runs=RUNS, **options):
    return simulate_dryer(faults, runs=runs, seed=TEST_SEED, **options)


def sensors_of(model):
    return [model.layout.channels[at].name for at in model.method.groups[0].channels]


def true_cells(model, run):
    labels = "+" + run["faults"].fill_null("")
    return np.column_stack([labels.str.contains(f"+{s}:", literal=True) for s in sensors_of(model)])


def found_cells(model, run, diagnosis):
    names, times = sensors_of(model), run["time"].to_numpy()
    cells = np.zeros((len(times), len(names)), bool)
    for finding in diagnosis.findings:
        during = (times >= finding.start) & (times <= (finding.end or np.inf))
        cells[during, names.index(finding.channels[0].name)] = True
    return cells


def median_vote(model, run):
    """Flag a calibrated reading that lies more than 3√2 deviations from its row's median."""
    (group,), (chunk,) = model.method.groups, cofault.read(run).chunks()
    past = Recent(model.method.pace).feed(Intake(model.layout, chunk.run).convert(chunk))
    levels, _ = group.calibration.levels(past.of(group.channels))
    return np.abs(levels - median_of(levels)) > 3 * np.sqrt(2) * group.tolerance.spread


def lasting(flags, rows=3):
    """Return the sensors flagged in so many rows on end, so that noise alone blames none."""
    return np.lib.stride_tricks.sliding_window_view(flags, rows, axis=0).all(axis=2).any(axis=0)


def f1(truth, found):
    truth, found = np.concatenate(truth), np.concatenate(found)
    return f"{2 * (truth & found).sum() / (truth.sum() + found.sum()):.3f}"


def four(_):
    model, rows = fitted(4), [("faults", "runs", "T1 and T4 blamed, T2 and T3 not", "inconclusive")]
    for faults in ("T1:bias+T4:stuck", "T1:drift+T4:noise", "T1:bias+T4:bias", "T1:zero+T4:zero"):
        diagnoses = model.diagnose(simulated(faults, 25))
        blamed = [{finding.channels[0].name for finding in d.findings} for d in diagnoses]
        unsure = sum(diagnosis.verdict == "inconclusive" for diagnosis in diagnoses)
        rows.append((faults, str(len(blamed)), str(blamed.count({"T1", "T4"})), str(unsure)))
    show("", "The paper's verdict on four sensors", *table(rows))
    last = beliefs(model, simulated("T1:bias+T4:stuck", 1)).tail(4)
    show(*(f"{s} [{low:.4f}, {high:.4f}]" for _, _, s, low, high, _ in last.rows()))


def kinds(_):
    rows = [("fault", "findings")]
    for kind in DRYER_FAULTS:
        diagnoses = fitted(4).diagnose(simulated(f"T1:{kind}", 25))
        said = Counter("+".join(diagnosis.faults) or diagnosis.verdict for diagnosis in diagnoses)
        rows.append((f"T1:{kind}", ", ".join(f"{n} {names}" for names, n in said.most_common())))
    show("", "Kinds, on four sensors", *table(rows))


def hundreds(_):
    model = fitted(200)
    rows = [("of 200", "F1 by sensor", "median vote", "F1 by cell", "median vote")]
    for name, faults, options in (
        ("20 biased", "bias", {"broken": 20}),
        ("20 of all kinds", DRYER_FAULTS, {"broken": 20}),
        ("20 of all but spikes", [f for f in DRYER_FAULTS if f != "spike"], {"broken": 20}),
        ("90 biased alike", "bias", {"broken": 90, "alike": True}),
        ("120 biased alike", "bias", {"broken": 120, "alike": True}),
    ):
        runs = simulated(faults, sensors=200, **options).partition_by("run")
        truth = [true_cells(model, run) for run in runs]
        found = [found_cells(model, run, model.diagnose(run)[0]) for run in runs]
        voted = [median_vote(model, run) for run in runs]
        broken = [cells.any(axis=0) for cells in truth]
        by_sensor = [cells.any(axis=0) for cells in found], [lasting(cells) for cells in voted]
        rows.append((name, *(f1(broken, s) for s in by_sensor), f1(truth, found), f1(truth, voted)))
    show("", "Hundreds of sensors (floor: F1 0.98 with 20 faulty)", *table(rows))


def false_alarms(_):
    rows = [("sensors", "healthy runs", "not called healthy")]
    for sensors, runs in ((4, 200), (200, 100)):
        verdicts = [
            d.verdict for d in fitted(sensors).diagnose(simulated("", runs, sensors=sensors))
        ]
        rows.append((str(sensors), str(runs), str(runs - verdicts.count("healthy"))))
    show("", "False alarms (accepted: 1%)", *table(rows))


def cpu_seconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def cost(_):
    sizes, seconds = (25, 50, 100, 200, 400), []
    for sensors in sizes:
        run = simulated("bias", 1, sensors=sensors, broken=sensors // 10)
        seconds.append(min(cpu_seconds(fitted(sensors).diagnose, run) for _ in range(2)) / len(run))
    rows = [(str(size), f"{1e3 * each:.3f}") for size, each in zip(sizes, seconds, strict=True)]
    show("", "Cost with a tenth broken", *table([("sensors", "CPU ms a row"), *rows]))
    power = np.polyfit(np.log(sizes), np.log(seconds), 1)[0]
    show(f"It grows as the power {power:.2f} of the sensors (ceiling: 2)")
    both = np.broadcast_to(0.9 * (1 - np.eye(16)), (100, 16, 16))
    ratio = cpu_seconds(by_triples, both, both / 18) / cpu_seconds(mean_field, both, both / 18)
    show(f"At 16 sensors the paper's scheme takes {ratio:.0f} times as long as mean field")


def real(data):
    if data is None:
        return
    folder = data / "sensor_faults"
    model = cofault.fit(folder / "train.parquet", method="sensor-pairs", groups={"motes": "*"})
    rows = [("file", "F1 by cell", "median vote")]
    for path in sorted(folder.glob("test*.parquet")):
        run = pl.read_parquet(path)
        truth, found = [true_cells(model, run)], [found_cells(model, run, model.diagnose(run)[0])]
        rows.append((path.name, f1(truth, found), f1(truth, [median_vote(model, run)])))
    show("", "Real temperatures with injected faults", *table(rows))


SECTIONS = (four, kinds, hundreds, false_alarms, cost, real)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", choices=[section.__name__ for section in SECTIONS])
    arguments = parser.parse_args()
    for section in SECTIONS:
        if arguments.only in (None, section.__name__):
            section(arguments.data)


if __name__ == "__main__":
    main()
