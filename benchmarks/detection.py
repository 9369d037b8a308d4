"""Detection from healthy data alone: the floors, other systems, each constant varied, and speed.

    python benchmarks/detection.py DATA [floors] [others] [plants] [alarms] [constants] [speed]

DATA holds the folders tep, tep_classic, hydraulic, skab, birds, adapt, adapt_lite and
sensor_faults. A row counts as flagged from a finding's `detected` to its `end`.
"""

import argparse
import time
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from plants import FAULTS, PLANTS

import cofault
from cofault.episodes import Lookout
from cofault.healthy import Tuning
from cofault.simulators import simulate_power
from cofault.telemetry.gather import gather

BARELY_VISIBLE = {"IDV3", "IDV9", "IDV15"}
SKAB_TRAINING_ROWS = 400
SEEDS = range(1000, 1030)
"""The made-up plants on which no setting was chosen."""


@dataclass(frozen=True)
class Outcome:
    """What a watch made of one run, row by row."""

    name: str
    faults: set[str]
    faulty: np.ndarray
    flagged: np.ndarray
    detections: list[int]
    leads: list[str]
    conclusive: bool

    @property
    def onset(self):
        return int(self.faulty.argmax()) if self.faulty.any() else len(self.faulty)

    @property
    def false_alarm(self):
        return any(row < self.onset for row in self.detections)

    @property
    def delay(self):
        return min((row - self.onset for row in self.detections if row >= self.onset), default=None)


def runs_of(data, **options):
    return gather(cofault.read(data), **options)[1]


def keep(training, runs):
    return replace(training, runs=tuple(runs))


def part(run, rows, healthy=False):
    return replace(run, rows=run.rows[rows], active=run.active[rows] & (not healthy))


def trial(training, test, tuning=None):
    """Learn from the healthy rows of `training`, and watch each run of `test`."""
    assert [c.name for c in training.channels] == [c.name for c in test.channels]
    lookout, _ = Lookout.learn(training, tuning=tuning)
    outcomes = []
    for run in test.runs:
        watch = lookout.watch(test.channels, run.clock)
        events = watch.feed(run.rows).events + watch.finish().events
        opened = {e.episode: e.row for e in events if e.kind == "opened"}
        ends = {e.episode: e.since + 1 for e in events if e.kind == "closed"}
        flagged = np.zeros(len(run.rows), bool)
        for episode, row in opened.items():
            flagged[row : ends.get(episode)] = True
        faults = {test.faults[k] for k in np.flatnonzero(run.active.any(axis=0))}
        leads = [finding.channels[0].name for finding in watch.findings.values()]
        rows = ~run.healthy, flagged, list(opened.values())
        outcomes.append(Outcome(run.name, faults, *rows, leads, watch.conclusive))
    return outcomes


def left_out_in_turn(every, tuning=None, parts=None):
    parts, outcomes = parts or len(every.runs), []
    for at in range(parts):
        rest = (run for number, run in enumerate(every.runs) if number % parts != at)
        outcomes += trial(keep(every, rest), keep(every, every.runs[at::parts]), tuning)
    return outcomes


def row_scores(outcomes):
    """Return the share of faulty rows caught, the share of healthy rows flagged, and F1."""
    faulty = np.concatenate([outcome.faulty for outcome in outcomes])
    flagged = np.concatenate([outcome.flagged for outcome in outcomes])
    f1 = 2 * (faulty & flagged).sum() / (faulty.sum() + flagged.sum())
    return flagged[faulty].mean(), flagged[~faulty].mean(), f1


def sensors_led(outcomes, truth_path):
    leads = {outcome.name: outcome.leads for outcome in outcomes}
    broken = pl.read_csv(truth_path).drop_nulls("channel").select("run", "channel").rows()
    return sum(channel in leads[run] for run, channel in broken), len(broken)


@cache
def load(data, name, inputs=()):
    return runs_of(data / name, inputs=inputs)


@cache
def load_skab(path):
    table = pl.read_csv(path, separator=";", try_parse_dates=True)
    faults = pl.when(pl.col("anomaly") > 0).then(pl.lit("anomaly")).otherwise(pl.lit(""))
    return runs_of(table.with_columns(faults=faults).drop("anomaly", "changepoint"))


def skab(data, tuning=None, rows=SKAB_TRAINING_ROWS):
    outcomes = []
    for path in sorted((data / "skab").glob("*.csv")):
        whole = load_skab(path)
        (run,) = whole.runs
        first, rest = part(run, slice(rows), healthy=True), part(run, slice(rows, None))
        outcomes += trial(keep(whole, [first]), keep(whole, [rest]), tuning)
    return row_scores(outcomes)


def floors(data, tuning=None):
    """Return each figure with its lowest and highest acceptable value."""
    classic = trial(*(load(data, f"tep_classic/{n}.parquet") for n in ("train", "test")), tuning)
    caught, false, _ = row_scores(classic)
    visible = row_scores([o for o in classic if not o.faults & BARELY_VISIBLE])[0]
    _, skab_false, skab_f1 = skab(data, tuning)
    healthy = load(data, "birds/NEPALISAT.xlsx")
    passes = left_out_in_turn(healthy, tuning)
    failed = trial(healthy, load(data, "birds/RAAVANA.xlsx"), tuning)
    led = sum(any(lead[:3] in ("Vpy", "Ipy") for lead in o.leads) for o in failed)
    adapt = left_out_in_turn(load(data, "adapt/test.parquet", ("*_CL",)), tuning)
    return {
        "tep_classic: rows caught": (caught, 0.85, 1),
        "tep_classic: without IDV3, 9 and 15": (visible, 0, 1),
        "tep_classic: false rows": (false, 0, 0.015),
        "tep_classic: findings": (np.median([len(o.leads) for o in classic if o.faults]), 1, 2),
        "skab: F1": (skab_f1, 0.78, 1),
        "skab: false rows": (skab_false, 0, 0.15),
        "birds: healthy passes": (sum(o.conclusive and not o.leads for o in passes), 3, 3),
        "birds: passes led by +Y": (led, 2, 2),
        "birds: most findings": (max(len(o.leads) for o in failed), 1, 3),
        "adapt: sensors leading, of 12": (sensors_led(adapt, data / "adapt/truth.csv")[0], 9, 12),
        "adapt: false alarms, of 11": (sum(o.false_alarm for o in adapt), 0, 2),
    }


def show_floors(data):
    for name, (value, low, high) in floors(data).items():
        print(f"{name:40}{value:8.3g}   wanted {low:g} to {high:g}", end="")
        print("" if low <= value <= high else "   MISSED")


def show_constants(data):
    """Take each constant 25% down and up, and show the range of every figure."""
    results = {}
    for name, value in asdict(Tuning()).items():
        for factor in (0.75, 1.25):
            varied = type(value)(value * factor)
            figures = results[f"{name}={varied:g}"] = floors(data, Tuning(**{name: varied}))
            broken = [f"{k} {v:.3g}" for k, (v, lo, hi) in figures.items() if not lo <= v <= hi]
            print(f"{name} × {factor}: {'; '.join(broken) or 'every floor holds'}", flush=True)
    for name in figures:
        values = [result[name][0] for result in results.values()]
        print(f"{name:40}{min(values):8.3g} to {max(values):.3g}")


def summary(name, outcomes):
    faulty = [outcome for outcome in outcomes if outcome.faults]
    delays = [outcome.delay for outcome in faulty if outcome.delay is not None]
    print(
        f"{name:34}false alarms {sum(o.false_alarm for o in outcomes)}/{len(outcomes)}",
        f"detected {len(delays)}/{len(faulty)}",
        f"one finding {sum(len(o.leads) == 1 for o in faulty)}",
        f"median delay {np.median(delays) if delays else np.nan:g}",
        "rows caught {:.0%}, false {:.1%}".format(*row_scores(outcomes)),
        sep="; ",
        flush=True,
    )


def power(seed, healthy_runs, **options):
    counts = {"": healthy_runs, "F1": 10, "F2": 10, "F3": 10, "F4": 10}
    tables = [simulate_power(f, runs=runs, seed=seed, **options) for f, runs in counts.items()]
    return runs_of(pl.concat(tables))


def show_others(data):
    summary("tep", trial(load(data, "tep/train.parquet"), load(data, "tep/test.parquet")))
    summary("hydraulic", left_out_in_turn(load(data, "hydraulic/train.parquet"), parts=5))
    for eclipse in (False, True):
        pairs = [
            (power(seed, 10, eclipse=eclipse), power(seed + 100, 100, eclipse=eclipse))
            for seed in range(500, 505)
        ]
        summary(f"simulator, eclipse {eclipse}", [o for pair in pairs for o in trial(*pair)])
    lite = left_out_in_turn(load(data, "adapt_lite/test.parquet"))
    summary("adapt_lite", lite)
    print("  sensors leading: {} of {}".format(*sensors_led(lite, data / "adapt_lite/truth.csv")))
    for kind in ("bias", "drift", "malfunction", "polydrift"):
        files = (load(data, f"sensor_faults/{n}.parquet") for n in ("train", f"test_{kind}"))
        scores = row_scores(trial(*files))
        print("sensor_faults {:20}rows caught {:.0%}, false {:.1%}".format(kind, *scores))
    print("skab from 300 rows: false rows {1:.1%}, F1 {2:.2f}".format(*skab(data, rows=300)))


def show_plants(data):
    """Show the faulty rows caught and the healthy rows flagged, for each plant and fault."""
    print(f"{'':12}" + "".join(f"{fault:>14}" for fault in FAULTS))
    for name, plant in PLANTS.items():
        cells = []
        for fault in FAULTS:
            outcomes = []
            for seed in SEEDS[:20]:
                tables = plant.tables(seed, fault)
                outcomes += trial(*(runs_of(table, inputs=plant.inputs) for table in tables))
            cells.append("{:8.0%}{:6.1%}".format(*row_scores(outcomes)))
        print(f"{name:12}" + "".join(cells), flush=True)


def show_alarms(data):
    """Count the healthy runs with a finding, against the rate that was asked for."""
    for name, plant in PLANTS.items():
        pairs = [
            [runs_of(table, inputs=plant.inputs) for table in plant.tables(seed, None, runs=10)]
            for seed in SEEDS
        ]
        for rate in (0.01, 0.1):
            outcomes = [o for a, b in pairs for o in trial(replace(a, false_alarm_rate=rate), b)]
            share = np.mean([outcome.false_alarm for outcome in outcomes])
            print(f"{name:12}asked {rate:<6}got {share:.3f} of {len(outcomes)} runs", flush=True)


def show_speed(data):
    training, test = load(data, "tep/train.parquet"), load(data, "tep/test.parquet")
    started = time.process_time()
    lookout, _ = Lookout.learn(training)
    print(f"learning tep: {time.process_time() - started:.1f} s of CPU")
    healthy = [run for run in test.runs if run.healthy.all()]
    faulty = [run for run in test.runs if not run.healthy.all()]
    for name, runs, size in (
        ("healthy runs", 100 * healthy, None),
        ("faulty runs", faulty, None),
        ("healthy, row by row", healthy, 1),
        ("faulty, row by row", faulty[:30], 1),
    ):
        started = time.process_time()
        for run in runs:
            watch, step = lookout.watch(test.channels, run.clock), size or len(run.rows)
            for row in range(0, len(run.rows), step):
                watch.feed(run.rows[row : row + step])
            watch.finish()
        seconds, rows = time.process_time() - started, sum(len(run.rows) for run in runs)
        print(f"{name:22}{rows:8} rows in {seconds:.2f} s: {rows / seconds:,.0f} a second")


PARTS = {
    "floors": show_floors,
    "others": show_others,
    "plants": show_plants,
    "alarms": show_alarms,
    "constants": show_constants,
    "speed": show_speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    for title in arguments.parts or PARTS:
        print(f"\n{title}")
        PARTS[title](arguments.data)
