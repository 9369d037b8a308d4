"""The paper's Tables 9 to 11 on our own simulator, and the matching methods on public data.

    python benchmarks/matching.py [DATA] [--trials 5]

DATA holds the folders `tep` and `hydraulic`, each with `train.parquet` and `test.parquet`.
"""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import cofault
from cofault.cli.compare import describe_comparison
from cofault.cli.terminal import show, table
from cofault.evaluation import compare, evaluate
from cofault.methods.matching import SignatureMatching
from cofault.methods.matching.strategy import Match, jaccard
from cofault.simulators import simulate_power

METHODS = ("matching-plain", "matching")
SINGLES = ("", "F1", "F2", "F3", "F4")
COMBINED = ("F1+F2", "F1+F3", "F1+F4", "F2+F3", "F2+F4", "F1+F2+F3", "F1+F2+F4")
RUNS = 10
# No setting was chosen on runs from these seeds.
FIRST_SEED = 1000


class JaccardFirst(SignatureMatching):
    """For contrast: the best Jaccard similarity wins, and summed median shifts only break ties."""

    def match(self, window, channels):
        shift = np.median(self.normal.standardised(window), axis=0)

        def rank(faults):
            joined = {channel for fault in faults for channel in fault.channels}
            summed = sum(np.median(fault.shifts, axis=(0, 1)) for fault in faults)
            return -jaccard(joined, channels), np.sum((shift - summed) ** 2)

        sizes = range(len(self.faults) + 1)
        best = min((s for size in sizes for s in combinations(self.faults, size)), key=rank)
        return [Match(fault, 1.0) for fault in best]


def simulated(scenarios, seed, runs=RUNS, **options):
    return pl.concat(simulate_power(s, runs=runs, seed=seed, **options) for s in scenarios)


def in_paper_terms(channels, model):
    numbers = {channel.name: at for at, channel in enumerate(model.layout.channels, 1)}
    return ", ".join(f"a{at}" for at in sorted(numbers[name] for name in channels))


def tables_9_and_10():
    history = simulated(SINGLES, FIRST_SEED)
    unseen = simulated(COMBINED, FIRST_SEED + 1, runs=1)
    for method in METHODS:
        model = cofault.fit(history, method=method)
        rows = [
            (fault.name, in_paper_terms(fault.channels, model), shunt_mean(history, fault.name))
            for fault in model.lessons.faults
        ]
        show("", f"Table 9, {method}", *table([("fault", "channels", "mean a3"), *rows]))

        rows = [("scenario", "channels", *model.faults, "mean a3", "result")]
        for scenario, diagnosis in zip(COMBINED, model.diagnose(unseen), strict=True):
            note = next(note for note in diagnosis.notes if "Jaccard" in note)
            channels, similarities = re.search(r"\{(.*)\}(.*)", note).groups()
            rows.append(
                (
                    scenario,
                    in_paper_terms(re.findall(r"\w+", channels), model),
                    *re.findall(r"\d\.\d\d", similarities),
                    shunt_mean(unseen, scenario),
                    "+".join(diagnosis.faults),
                )
            )
        show("", f"Table 10, {method}", *table(rows))


def shunt_mean(telemetry, scenario):
    return f"{telemetry.filter(faults=scenario)['shunt_current'].mean():.2f}"


def paper_scores(evaluation):
    """Return subset accuracy, Hamming loss, and precision, recall and F1 averaged over runs."""
    per_run = [(1, 1, 1)] * evaluation.exact_match.count
    for miss in evaluation.misses:
        right, given, present = len({*miss.truth} & {*miss.named}), len(miss.named), len(miss.truth)
        per_run.append((right / max(given, 1), right / present, 2 * right / (given + present)))
    return [evaluation.exact_match.rate, evaluation.names.hamming_loss, *np.mean(per_run, axis=0)]


def over_trials(title, heading, results):
    rows = [
        (
            name,
            *(f"{100 * np.mean(c):.1f} ± {100 * np.std(c):.1f}" for c in zip(*trials, strict=True)),
        )
        for name, trials in results.items()
    ]
    show("", title, *table([("", *heading), *rows]))


def table_11(seeds):
    results = defaultdict(list)
    for seed in seeds:
        history, unseen = simulated(SINGLES, seed), simulated(COMBINED, seed + 1)
        for name, scores in compare(history, unseen, methods=METHODS).items():
            results[name].append(paper_scores(scores))
    heading = ("subset accuracy", "Hamming loss", "precision", "recall", "F1")
    over_trials("Table 11: the seven combinations, in %", heading, results)


def twelve_scenarios(seeds):
    variants = {"default": {}, "mild": {"mild": True}, "eclipse": {"eclipse": True}}
    results = defaultdict(list)
    for seed in seeds:
        rates = defaultdict(list)
        for options in variants.values():
            history = simulated(SINGLES, seed, **options)
            unseen = simulated(SINGLES + COMBINED, seed + 1, **options)
            models = {method: cofault.fit(history, method=method) for method in METHODS}
            ours = models["matching"]
            models["Jaccard first"] = replace(ours, method=JaccardFirst(**vars(ours.method)))
            for name, model in models.items():
                rates[name].append(evaluate(model, unseen).exact_match.rate)
        for name, row in rates.items():
            results[name].append(row)
    over_trials("Exact match over the 12 scenarios, in %", variants, results)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--trials", type=int, default=5, help="0 skips the simulator")
    arguments = parser.parse_args()
    if seeds := range(FIRST_SEED, FIRST_SEED + 2 * arguments.trials, 2):
        tables_9_and_10()
        twelve_scenarios(seeds)
        table_11(seeds)
    for name in ("tep", "hydraulic") if arguments.data else ():
        folder = arguments.data / name
        scores = compare(folder / "train.parquet", folder / "test.parquet", methods=METHODS)
        show("", name, *describe_comparison(scores))


if __name__ == "__main__":
    main()
