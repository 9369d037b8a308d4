"""Naming faults with the default method, one set of defaults for all data.

    python benchmarks/naming.py DATA [TRIAL]...

The trials are tep, one-run, hydraulic, power, mild, one-example, unseen and constants.
DATA holds the folders tep and hydraulic. Test channels are renamed, reordered and rescaled together
with the training ones. Without trials named, all but `constants` run.
"""

import argparse
import importlib
import pkgutil
import time
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import cofault
from cofault.evaluation import evaluate
from cofault.methods import superposition
from cofault.metrics import Share
from cofault.simulators import POWER_FAULTS, simulate_power

SCENARIOS = ["", *POWER_FAULTS, "F1+F2", "F1+F3", "F1+F4", "F2+F3", "F2+F4", "F1+F2+F3", "F1+F2+F4"]
LABELS = pl.col("faults").fill_null("")
ROW = pl.int_range(pl.len()).over("run")


def disguised(table, seed=0):
    channels = [name for name in table.columns if name not in ("run", "time", "faults")]
    rng = np.random.default_rng(seed)
    return table.select(
        "run",
        "time",
        *(
            ((pl.col(channels[at]).cast(float) + rng.normal()) * rng.lognormal(0, 2)).alias(f"c{n}")
            for n, at in enumerate(rng.permutation(len(channels)))
        ),
        "faults",
    )


def tables(data, name):
    return [
        disguised(pl.read_parquet(data / name / f"{part}.parquet")) for part in ("train", "test")
    ]


def holding(fault):
    return LABELS.str.split("+").list.contains(fault).any().over("run")


def pooled(shares):
    shares = list(shares)
    return Share(sum(share.count for share in shares), sum(share.total for share in shares))


def exact(scores, *counts):
    return pooled(scores.exact_match_by_count[count] for count in counts)


def tep(data):
    train, test = tables(data, "tep")
    started = time.process_time()
    model = cofault.fit(train)
    yield "tep: seconds of processor time to fit", time.process_time() - started
    scores = evaluate(model, test)
    yield "tep: 2 or 3 faults", exact(scores, 2, 3)
    yield "tep: single faults", exact(scores, 1)
    yield "tep: healthy runs", exact(scores, 0)
    yield "tep: a needless unknown finding", scores.needless_unknown
    yield "tep: calibration error of confidence", scores.calibration.error

    faulty = LABELS != ""
    cut = test.filter(faulty.any().over("run"), ROW.lt(faulty.arg_max().over("run") + 40))
    early = evaluate(model, cut)
    yield "tep, 40 rows after the onset: a wrong name", early.wrong_names
    yield "tep, 40 rows after the onset: exact", early.exact_match


def one_run(data, choices=range(6)):
    """Each fault keeps one of its six training runs, each in turn."""
    train, test = tables(data, "tep")
    runs = train.group_by("run").agg(LABELS.last()).sort("run")
    several = test.filter(LABELS.str.contains("+", literal=True).any().over("run"))
    shares = []
    for choice in choices:
        kept = runs.filter((LABELS == "") | (pl.int_range(pl.len()).over("faults") == choice))
        model = cofault.fit(train.join(kept, on="run", how="semi", maintain_order="left"))
        shares.append(evaluate(model, several).exact_match)
    yield "tep, one training run per fault: 2 or 3 faults", pooled(shares)
    yield "  the worst choice of runs", min(shares, key=lambda share: share.rate)


def unseen(data, some=slice(None)):
    """Each fault is left out of training in turn, and the runs that hold it are diagnosed."""
    train, test = tables(data, "tep")
    faults = sorted(set(train.select(LABELS).to_series()) - {""})[some]
    scores = [
        evaluate(cofault.fit(train.filter(~holding(fault))), test.filter(holding(fault)))
        for fault in faults
    ]
    yield "tep, a fault never seen: a wrong name", pooled(one.wrong_names for one in scores)
    yield "tep, a fault never seen: unknown raised", pooled(one.unknown_raised for one in scores)


def hydraulic(data, folds=range(5)):
    train, test = tables(data, "hydraulic")
    scores = evaluate(cofault.fit(train), test)
    yield "hydraulic: 2 to 4 faults", scores.exact_match
    yield "hydraulic: a wrong name", scores.wrong_names
    shares = []
    for fold in folds:
        out = pl.col("run").rank("dense") % 5 == fold
        shares.append(evaluate(cofault.fit(train.filter(~out)), train.filter(out)).exact_match)
    yield "hydraulic: each fifth of the training cycles, held out", pooled(shares)
    yield "  the worst fifth", min(shares, key=lambda share: share.rate)


def power(data, seeds=range(20, 30, 2), mild=False):
    """Our own simulator: ten training runs of each fault, and ten new ones of each scenario."""
    shares = []
    for seed in seeds:
        simulate = partial(simulate_power, runs=10, mild=mild)
        model = cofault.fit(pl.concat(simulate(faults, seed=seed) for faults in SCENARIOS[:5]))
        test = pl.concat(simulate(faults, seed=seed + 1) for faults in SCENARIOS)
        shares.append(evaluate(model, test).exact_match)
    yield f"simulator{', mild shunt faults' * mild}: 12 scenarios", pooled(shares)
    yield "  the worst training set", min(shares, key=lambda share: share.rate)


def mild(data):
    return power(data, seeds=[20, 22], mild=True)


def one_example(data, seeds=range(60, 70, 2)):
    """Our own simulator with one run of each fault, whose severity the new runs seldom share."""
    scores = []
    for seed in seeds:
        runs = (simulate_power(f, runs=1 if f else 10, seed=seed) for f in SCENARIOS[:5])
        test = pl.concat(simulate_power(f, runs=2, seed=seed + 1) for f in SCENARIOS[1:])
        scores.append(evaluate(cofault.fit(pl.concat(runs)), test))
    yield "simulator, one run per fault: 1 to 3 faults", pooled(one.exact_match for one in scores)
    yield "simulator, one run per fault: a wrong name", pooled(one.wrong_names for one in scores)


def shaken(data, seed):
    """Move every fractional constant of naming at once, each a quarter up or down at random."""
    for found in pkgutil.walk_packages(superposition.__path__, f"{superposition.__name__}."):
        module = importlib.import_module(found.name)
        for name, value in sorted(vars(module).items()):
            if name.isupper() and type(value) is float:
                # By name, so that a constant moves alike wherever it is imported.
                factor = np.random.default_rng([seed, *name.encode()]).choice([0.75, 1.25])
                setattr(module, name, value * float(factor))
    trials = [tep(data), one_run(data, [seed]), unseen(data, slice(seed % 4, None, 4))]
    trials += [hydraulic(data, [seed]), power(data, [20 + 2 * seed])]
    return [result for trial in trials for result in trial if isinstance(result[1], Share)]


def constants(data, draws=4):
    """Each draw runs a part of the longer trials; the draws are then pooled."""
    with get_context("spawn").Pool(maxtasksperchild=1) as pool:
        results = pool.map(partial(shaken, data), range(draws), chunksize=1)
    for same in zip(*results, strict=True):
        if not (title := same[0][0]).startswith(" "):
            rates = " ".join(f"{share.rate:.3f}" for _, share in same)
            yield title, f"{pooled(share for _, share in same).rate:.3f}  (draws: {rates})"


TRIALS = {
    trial.__name__.replace("_", "-"): trial
    for trial in (tep, one_run, hydraulic, power, mild, one_example, unseen)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", default=list(TRIALS))
    arguments = parser.parse_args()
    for name in arguments.trials:
        for title, value in (TRIALS | {"constants": constants})[name](arguments.data):
            if isinstance(value, Share):
                value = f"{value.rate:.3f}  ({value.count} of {value.total})"
            print(
                f"{title:58}{value:.3f}" if isinstance(value, float) else f"{title:58}{value}",
                flush=True,
            )


if __name__ == "__main__":
    main()
