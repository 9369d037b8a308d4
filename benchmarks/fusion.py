"""Each statistic alone and each fusion rule, on Tennessee Eastman; and the PCA monitor's speed.

    python benchmarks/fusion.py DATA [detection naming unseen findings speed]

DATA holds `tep_classic/` and `tep/`. `speed` needs `pip install process-improve`.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np

import cofault
from cofault.evidence import RULES
from cofault.methods.fusion import Fusion
from cofault.methods.fusion.examples import examples_of, learn_classes
from cofault.methods.fusion.statistics import NAMES
from cofault.monitors import PCAMonitor
from cofault.telemetry.gather import gather
from cofault.types import no_progress

PLANTS = ("tep_classic", "tep")


@cache
def runs_of(path):
    return gather(cofault.read(path))[1]


@cache
def fitted(folder, rule):
    return Fusion.learn(runs_of(folder / "train.parquet"), no_progress, rule)


def statistics_of(detector, run):
    residuals = detector.standardiser.apply(run.rows.values)[0]
    return residuals, detector.statistics.of(residuals)


def faults_of(run, runs):
    return [runs.faults[at] for at in np.flatnonzero(run.active.any(axis=0))]


def detection(data):
    """Rows, judged one by one. Detection is the mean over the faulty runs."""
    for plant in PLANTS:
        detectors = {rule: fitted(data / plant, rule)[0].detector for rule in RULES}
        runs, first = runs_of(data / plant / "test.parquet").runs, detectors["dempster"]
        statistics = np.vstack([statistics_of(first, run)[1] for run in runs])
        healthy = np.concatenate([run.healthy for run in runs])
        faulty_rows = [max((~run.healthy).sum(), 1) for run in runs]
        weights = ~healthy / np.repeat(faulty_rows, [len(run.rows) for run in runs])

        ratios = statistics / first.statistics.limits
        scores = dict(zip(NAMES, ratios.T, strict=True)) | {"any of the four": ratios.max(axis=1)}
        scores |= {rule: d.scores(statistics) / d.threshold for rule, d in detectors.items()}
        print(f"{plant:20}detected  false alarms  detected at 1% of the test's healthy rows")
        for name, score in scores.items():
            equal = np.quantile(score[healthy], 0.99)
            own, fair = (np.average(score > limit, weights=weights) for limit in (1, equal))
            print(f"  {name:18}{own:8.1%}{np.mean(score[healthy] > 1):14.1%}{fair:10.1%}")


def naming(data):
    """The abnormal rows of the single faults of `tep`, and the vote of each run's rows."""
    method = fitted(data / "tep", "dempster")[0]
    detector, classes, names = method.detector, method.classes, method.rules.causes[0].rivals
    test, results = runs_of(data / "tep" / "test.parquet"), {}
    for run in test.runs:
        if len(faults := faults_of(run, test)) != 1:
            continue
        residuals, statistics = statistics_of(detector, run)
        rows = detector.features(residuals, statistics)[0]
        sources = classes.by_statistics(rows.logs)
        votes = {name: source.prbp() for name, source in zip(NAMES, sources, strict=True)}
        votes |= {name: rule(*sources).prbp() for name, rule in RULES.items()}
        votes["contributions alone"] = classes.by_channels(rows.profiles)[0].prbp()
        votes |= {f"{name}, contributions too": classes.votes(rows, r) for name, r in RULES.items()}
        counted, truth = ~run.healthy & detector.abnormal(statistics), names.index(faults[0])
        for name, shares in votes.items():
            shares = shares[counted]
            right = np.mean(shares.argmax(axis=1) == truth), shares.sum(axis=0).argmax() == truth
            results.setdefault(name, []).append(right)
    print(f"{'tep, named rightly':38}  rows   runs")
    for name, right in results.items():
        print("  {:36}{:6.1%}{:7.1%}".format(name, *np.mean(right, axis=0)))


def unseen(data):
    """Each fault of `tep` in turn is withheld from the classes."""
    method = fitted(data / "tep", "dempster")[0]
    training = runs_of(data / "tep" / "train.parquet")
    examples, unnamed = examples_of(training, method.detector, method.rules.persistence), []
    for fault in training.faults:
        names, classes = learn_classes([e for e in examples if e.fault != fault])
        votes = (classes.votes(e.rows, RULES["dempster"]) for e in examples if e.fault == fault)
        unnamed += [shares.sum(axis=0).argmax() == len(names) for shares in votes]
    print(f"tep, runs of a fault never learnt: {sum(unnamed)}/{len(unnamed)} left unnamed")


def findings(data):
    """Whole runs through the tracker, as `diagnose` would with each rule."""
    for plant in PLANTS:
        test = runs_of(data / plant / "test.parquet")
        for rule in RULES:
            method, lessons = fitted(data / plant, rule)
            counts = {}
            for run in test.runs:
                tracker, faults = method.track(test.channels, run.clock), faults_of(run, test)
                tracker.feed(run.rows)
                found, last = tracker.finish().findings, run.rows.times[run.healthy][-1]
                names = {finding.fault for finding in found} - {None}
                marks = {"false alarm while healthy": any(f.detected <= last for f in found)}
                if faults:
                    marks["found"] = any(f.end is None or f.end > last for f in found)
                if faults and lessons.faults:
                    kind = "single named" if len(faults) == 1 else "several named"
                    marks |= {kind: names == set(faults), "wrong name": bool(names - set(faults))}
                for name, mark in marks.items():
                    counts.setdefault(name, []).append(mark)
            told = [f"{name} {sum(marks)}/{len(marks)}" for name, marks in sorted(counts.items())]
            if lessons.faults:
                told.append(
                    f"cross-validated {np.mean([f.recognised for f in lessons.faults]):.1%}"
                )
            print(f"{plant}, {rule}, persistence {method.rules.persistence}: {', '.join(told)}")


def speed(data):
    """Fit on 100,000 × 52, and get both statistics of those rows, in processor time."""
    import pandas as pd
    from process_improve.multivariate.methods import PCA

    random = np.random.default_rng(0)
    values = random.normal(size=(100_000, 52)) @ random.normal(size=(52, 52))
    # The peer does not standardise, and is not charged for it.
    values = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    frame = pd.DataFrame(values)

    def ours():
        return PCAMonitor(17).fit(frame).statistics(frame)

    def theirs():
        found = PCA(17).fit(frame).diagnose(frame)
        return np.column_stack([found.hotellings_t2.iloc[:, -1], found.spe**2])

    seconds, results = {ours: [], theirs: []}, {}
    for job in [ours, theirs] * 4:
        start = time.process_time()
        results[job] = job()
        seconds[job].append(time.process_time() - start)
    np.testing.assert_allclose(results[ours], results[theirs], rtol=1e-4)
    fast, slow = min(seconds[ours]), min(seconds[theirs])
    print(f"PCAMonitor: {fast:.3f} s against {slow:.2f} s for process-improve, {slow / fast:.1f}×")


if __name__ == "__main__":
    sections = {job.__name__: job for job in (detection, naming, unseen, findings, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", help=" or ".join(sections))
    options = parser.parse_args()
    for section in options.sections or sections:
        sections[section](options.data)
