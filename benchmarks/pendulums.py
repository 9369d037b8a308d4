"""The triggered method on our own simulator of two pendulums.

python benchmarks/pendulums.py [--only SECTION] [--trials 3]
"""

import argparse
from collections import Counter
from functools import cache

import numpy as np
import polars as pl

import cofault
from cofault.cli.terminal import show, table
from cofault.evaluation import evaluate
from cofault.methods.triggered.classifier import NORMAL
from cofault.methods.triggered.examples import record
from cofault.simulators import PENDULUM_FAULTS, simulate_pendulums
from cofault.telemetry.chunks import Clock
from cofault.telemetry.gather import gather

FAULTS = [fault for fault in PENDULUM_FAULTS if not fault.endswith("ramp")]
AGENTS = {"groups": {"leader": "leader_*", "follower": "follower_*"}, "inputs": ["*_voltage"]}
TRAINING_RUNS, TEST_RUNS = 40, 20
# No setting was chosen on runs from these seeds.
FIRST_SEED = 1000


def simulated(scenarios, seed, runs=TEST_RUNS, **options):
    return pl.concat(simulate_pendulums(s, runs=runs, seed=seed, **options) for s in scenarios)


@cache
def history(seed):
    return simulated(["", *FAULTS], seed, TRAINING_RUNS)


@cache
def fitted(seed):
    return cofault.fit(history(seed), method="triggered", **AGENTS)


def outcomes(model, telemetry):
    """Count the runs by what became of them. Right is the true names, and no other finding."""
    counts = Counter()
    runs = telemetry.partition_by("run")
    for run, diagnosis in zip(runs, model.diagnose(telemetry), strict=True):
        truth, names = run["faults"][-1].split("+"), [f.fault for f in diagnosis.findings]
        if Counter(names) == Counter(truth):
            counts["right"] += 1
        elif set(names) - {*truth, None}:
            counts["wrong name"] += 1
        else:
            counts["unknown or partly named" if names else "missed"] += 1
    return counts


def show_outcomes(title, results):
    kinds = ("right", "unknown or partly named", "wrong name", "missed")
    rows = [
        (str(name), str(counts.total()), *(f"{counts[k] / counts.total():.1%}" for k in kinds))
        for name, counts in results.items()
    ]
    show("", title, *table([("", "runs", *kinds), *rows]))


def naming(seeds):
    results = {name: Counter() for name in ("agents and inputs given", "nothing given")}
    delays = []
    for seed in seeds:
        unseen = simulated(FAULTS, seed + 1)
        models = fitted(seed), cofault.fit(history(seed), method="triggered")
        for counts, model in zip(results.values(), models, strict=True):
            counts += outcomes(model, unseen)
        onsets = unseen.filter(pl.col("faults") != "").group_by("run").agg(pl.col("time").min())
        starts = {d.run: d.findings[0].start for d in models[0].diagnose(unseen) if d.findings}
        delays += [starts[run] - onset for run, onset in onsets.rows() if run in starts]
    show_outcomes("Type and place (floor: 98% right)", results)
    show(f"From onset to trigger: median {np.median(delays):.3f} s, worst {max(delays):.3f} s")


def predictors(seeds):
    rows = [
        (agent.name, str(trial.units), str(trial.rate), f"{trial.rmse:.3f}")
        for agent in fitted(seeds[0]).method.agents
        for trial in agent.predictor.trials
    ]
    heading = ("agent", "units", "rate", "held-out RMSE, where a linear predictor has about 1")
    show("", "Predictors tried", *table([heading, *rows]))


def neighbours(seeds):
    """Let each agent's classifier answer alone, on recordings that any agent triggered."""
    right = {}
    for seed in seeds:
        method = fitted(seed).method
        _, unseen = gather(cofault.read(simulated(FAULTS, seed + 1)), **AGENTS)
        examples = record(unseen, method.agents, method.pace, method.window)
        for example in {e.run: e for e in reversed(examples) if e.label != NORMAL}.values():
            place = unseen.faults[example.label].split("_")[0]
            for agent, own, summary in zip(
                method.agents, method.classifiers, example.summaries, strict=True
            ):
                answer = own.classes[own.chances(summary).argmax()]
                right.setdefault((agent.name, place), []).append(answer == example.label)
    rows = [(*key, f"{np.mean(answers):.1%}") for key, answers in sorted(right.items())]
    show("", "One agent's signals alone", *table([("signals of", "fault in", "right"), *rows]))


def severity(seeds):
    graded = [fault for fault in FAULTS if not fault.endswith("zero")]
    results = {scale: Counter() for scale in (0.125, 0.25, 0.5, 1, 2)}
    for seed in seeds:
        for scale, counts in results.items():
            counts += outcomes(fitted(seed), simulated(graded, seed + 1, 10, severity=scale))
    show_outcomes("Deviations and drifts by severity, trained at 1", results)


def untrained(seeds):
    pairs = [f"{a}+{b}" for a in FAULTS[:3] for b in FAULTS[3:]]
    results = {name: Counter() for name in ("a fault in each agent", "ramps", "a kind left out")}
    for seed in seeds:
        results["a fault in each agent"] += outcomes(fitted(seed), simulated(pairs, seed + 1, 5))
        results["ramps"] += outcomes(fitted(seed), simulated(["leader_ramp"], seed + 1))
    for kind in ("zero", "deviation", "drift"):
        known = history(seeds[0]).filter(~pl.col("run").str.contains(kind))
        unseen = simulated([f for f in FAULTS if kind in f], seeds[0] + 1, 10)
        model = cofault.fit(known, method="triggered", **AGENTS)
        results["a kind left out"] += outcomes(model, unseen)
    show_outcomes("What was never trained", results)


def duty(seeds):
    rows = [("runs", "hours", "classifications an hour", "time recording")]
    for name, scenarios, runs in (("healthy", [""], 100), ("one fault", FAULTS, 5)):
        total = Counter()
        for seed in seeds:
            method = fitted(seed).method
            layout, unseen = gather(cofault.read(simulated(scenarios, seed + 1, runs)))
            for run in unseen.runs:
                tracker = method.track(layout.channels, Clock())
                tracker.feed(run.rows)
                tracker.finish()
                total.update(
                    rows=len(run.rows),
                    recorded=tracker.alarms.recorded_rows,
                    classified=tracker.alarms.classified,
                )
        hours = total["rows"] * layout.step / 3600
        rows.append(
            (
                name,
                f"{hours:.2f}",
                f"{total['classified'] / hours:.1f}",
                f"{total['recorded'] / total['rows']:.2%}",
            )
        )
    show("", "How much the classifier runs", *table(rows))


def false_alarms(seeds):
    alarms = [evaluate(fitted(s), simulated([""], s + 1, 100)).false_alarms for s in seeds]
    count, total = sum(a.count for a in alarms), sum(a.total for a in alarms)
    show("", f"Healthy runs with a finding: {count} of {total} (accepted: 1%)")


SECTIONS = (naming, predictors, neighbours, severity, untrained, duty, false_alarms)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=[section.__name__ for section in SECTIONS])
    parser.add_argument("--trials", type=int, default=3, help="fits, each on its own runs")
    arguments = parser.parse_args()
    for section in SECTIONS:
        if arguments.only in (None, section.__name__):
            section(range(FIRST_SEED, FIRST_SEED + 2 * arguments.trials, 2))


if __name__ == "__main__":
    main()
