"""Broken sensors under the default method, with no fault examples.

    python benchmarks/sensors.py DATA [intel] [networks] [plants] [labelled] [constants] [speed]

DATA holds the folders sensor_faults, tep, tep_classic, skab, birds and adapt. A (row, channel) cell
counts from the start to the end of a `<channel>:<kind>` finding, whatever the kind.
"""

import argparse
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl
from detection import SKAB_TRAINING_ROWS, keep, load, load_skab, part, runs_of
from networks_of_sensors import FAULTS, NETWORKS, Network

from cofault.episodes.sensors import Habits, Rules
from cofault.methods.superposition import Superposition
from cofault.types import no_progress

KIND_FILES = ("bias", "drift", "malfunction", "polydrift", "random")
SEEDS = range(1000, 1005)
"""The made-up networks on which no setting was chosen."""


def learn(training, rules=None):
    """Learn from the healthy rows alone."""
    runs = [part(run, run.healthy, healthy=True) for run in training.runs if run.healthy.any()]
    training = replace(keep(training, runs), faults=())
    method, _ = Superposition.learn(training, no_progress)
    if rules:
        return replace(method, habits=Habits.learn(method.lookout.health, training, rules))
    return method


def findings_on(method, test, run):
    tracker = method.track(test.channels, run.clock)
    tracker.feed(run.rows)
    return tracker.finish().findings


def rows_of(finding, run, since="start"):
    times, end = np.array([run.clock.time(t) for t in run.rows.times]), finding.end
    return (times >= getattr(finding, since)) & (True if end is None else times <= end)


def cells(method, test):
    """Count the cells that are named and faulty, named, faulty, and named with the right kind."""
    (run,), names = test.runs, [channel.name for channel in test.channels]
    truth, said = np.full((2, len(run.rows), len(names)), "", "U12")
    for fault, active in zip(test.faults, run.active.T, strict=True):
        channel, kind = fault.split(":")
        truth[active, names.index(channel)] = kind
    for finding in findings_on(method, test, run):
        if finding.fault:
            channel, kind = finding.fault.split(":")
            end = np.inf if finding.end is None else finding.end
            first, stop = np.searchsorted(run.rows.times, [finding.start, end + 1e-6])
            said[first:stop, names.index(channel)] = kind
    both = (said != "") & (truth != "")
    return np.array([one.sum() for one in (both, said != "", truth != "", both & (said == truth))])


def f1(counts):
    return 2 * counts[0] / max(counts[1] + counts[2], 1)


def intel(data, rules=None):
    for folder, files in (("", ("", *KIND_FILES)), ("light/", ("",))):
        whole = load(data, f"sensor_faults/{folder}train.parquet")
        (run,) = whole.runs
        fifth = keep(whole, [part(run, slice(len(run.rows) // 5))])
        methods = [learn(training, rules) for training in (whole, fifth)]
        for kind in files:
            test = load(data, f"sensor_faults/{folder}test{kind and '_'}{kind}.parquet")
            for method, title in zip(methods, ("", ", a fifth of the training"), strict=True):
                yield f"{folder}{kind or 'mixed'}{title}: F1", f1(cells(method, test))


def made_up(network, seeds, rules=None, **options):
    pairs = (map(runs_of, network.tables(seed, **options)) for seed in seeds)
    return sum(cells(learn(training, rules), test) for training, test in pairs)


def networks(data, rules=None, seeds=SEEDS):
    for name, network in NETWORKS.items():
        counts = made_up(network, seeds, rules)
        yield f"{name}: F1", f1(counts)
        yield f"{name}: precision", counts[0] / max(counts[1], 1)
        yield f"{name}: the right kind", counts[3] / max(counts[0], 1)
    for kind in FAULTS:
        counts = made_up(Network(), seeds, rules, kinds=[kind], share=0.8)
        yield f"up to 8 of 10 with {kind}: F1", f1(counts)


def plants(data, rules=None):
    """The floors of detection, now through the whole method."""
    test = load(data, "tep_classic/test.parquet")
    method = learn(load(data, "tep_classic/train.parquet"), rules)
    found = [findings_on(method, test, run) for run in test.runs if not run.healthy.all()]
    yield "tep_classic: findings per faulty run", np.median([len(one) for one in found])
    yield "tep_classic: runs with a sensor name", sum(any(f.fault for f in one) for one in found)

    test = load(data, "tep/test.parquet")
    method = learn(load(data, "tep/train.parquet"), rules)
    named = sum(any(f.fault for f in findings_on(method, test, run)) for run in test.runs)
    yield f"tep: runs with a sensor name, of {len(test.runs)}", named

    test = load(data, "birds/RAAVANA.xlsx")
    method = learn(load(data, "birds/NEPALISAT.xlsx"), rules)
    found = [findings_on(method, test, run) for run in test.runs]
    led = (any(f.channels[0].name[:3] in ("Vpy", "Ipy") for f in one) for one in found)
    yield "birds: passes led by +Y, of 2", sum(led)
    yield "birds: most findings", max(map(len, found))
    yield "birds: sensor names", sum(bool(f.fault) for one in found for f in one)

    every, found = load(data, "adapt/test.parquet", ("*_CL",)), []
    for run in every.runs:
        method = learn(keep(every, (other for other in every.runs if other is not run)), rules)
        found += [((run.name, f.channels[0].name), f) for f in findings_on(method, every, run)]
    broken = set(
        pl.read_csv(data / "adapt/truth.csv").drop_nulls("channel")["run", "channel"].rows()
    )
    named = {place for place, finding in found if finding.fault}
    yield "adapt: sensors leading, of 12", len(broken & {place for place, _ in found})
    yield "adapt: sensors named, of 12", len(broken & named)
    yield "adapt: sound sensors named", len(named - broken)

    counts, named = np.zeros(3), 0
    for path in sorted((data / "skab").glob("*.csv")):
        whole = load_skab(path)
        (run,) = whole.runs
        first, rest = part(run, slice(SKAB_TRAINING_ROWS), True), part(run, slice(400, None))
        found = findings_on(learn(keep(whole, [first]), rules), whole, rest)
        flagged = np.zeros(len(rest.rows), bool)
        for finding in found:
            flagged |= rows_of(finding, rest, "detected")
        counts += (flagged & ~rest.healthy).sum(), flagged.sum(), (~rest.healthy).sum()
        named += any(finding.fault for finding in found)
    yield "skab: F1", f1(counts)
    yield "skab: runs with a sensor name", named


def labelled(data):
    """Known faults, alone and beside a sensor that breaks at any row of the first half."""
    training, test = load(data, "tep/train.parquet"), load(data, "tep/test.parquet")
    method, rng = Superposition.learn(training, no_progress)[0], np.random.default_rng(0)
    for how in ("sound", "stuck", "biased"):
        exact, named, blamed = np.zeros(3)
        for run in test.runs:
            values, at = run.rows.values.copy(), rng.integers(len(test.channels))
            row = rng.integers(8, len(values) // 2)
            if how != "sound":
                offset = 20 * method.lookout.health.scale[at]
                values[row:, at] = values[row, at] if how == "stuck" else values[row:, at] + offset
            found = findings_on(method, test, replace(run, rows=replace(run.rows, values=values)))
            names = {finding.fault for finding in found if finding.fault}
            sensors = {name.split(":")[0] for name in names - set(training.faults)}
            truth = {test.faults[k] for k in np.flatnonzero(run.active.any(axis=0))}
            broken = set() if how == "sound" else {test.channels[at].name}
            exact += names & set(training.faults) == truth
            named, blamed = named + bool(sensors & broken), blamed + bool(sensors - broken)
        yield f"tep, one sensor {how}: the plant's faults exact", exact / len(test.runs)
        if how != "sound":
            yield f"tep, one sensor {how}: it is named", named / len(test.runs)
        yield f"tep, one sensor {how}: a sound one is named", blamed / len(test.runs)


def constants(data, draws=4):
    """Move every constant at once, each a quarter up or down, and show each figure's range."""
    results = []
    for draw in range(draws):
        # Each odd draw undoes the one before, so that every constant goes both ways.
        ups = np.random.default_rng(draw // 2).random(len(asdict(Rules()))) < 0.5
        moves = zip(asdict(Rules()).items(), ups ^ (draw % 2 == 1), strict=True)
        rules = Rules(**{name: value * (1.25 if up else 0.75) for (name, value), up in moves})
        trials = intel(data, rules), networks(data, rules, SEEDS[:2]), plants(data, rules)
        results.append({title: value for trial in trials for title, value in trial})
    for title in results[0]:
        values = [result[title] for result in results]
        yield title, f"{min(values):.3g} to {max(values):.3g}"


def speed(data):
    """The processor time with the screen, over that of the watch alone."""

    def ratio(method, test, runs):
        def watched(run):
            watch = method.lookout.watch(test.channels, run.clock)
            return watch.feed(run.rows), watch.finish()

        seconds = np.zeros(2)
        for run in runs:
            for at, job in enumerate((lambda run: findings_on(method, test, run), watched)):
                started = time.process_time()
                job(run)
                seconds[at] += time.process_time() - started
        rows = sum(len(run.rows) for run in runs)
        return f"{seconds[0] / seconds[1]:.2f} times; {rows / seconds[0]:,.0f} rows a second"

    method, test = learn(load(data, "tep/train.parquet")), load(data, "tep/test.parquet")
    yield "tep: healthy runs", ratio(method, test, 20 * [r for r in test.runs if r.healthy.all()])
    yield "tep: faulty runs", ratio(method, test, [r for r in test.runs if not r.healthy.all()])
    for sensors in (200, 2000):
        network = Network(sensors, quantities=sensors // 20)
        training, test = map(runs_of, network.tables(0, share=0.2))
        yield f"{sensors} sensors, up to a fifth broken", ratio(learn(training), test, test.runs)


PARTS = {one.__name__: one for one in (intel, networks, plants, labelled, constants, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        for title, value in PARTS[name](arguments.data):
            print(f"{title:52}{value if isinstance(value, str) else f'{value:.3g}'}", flush=True)
