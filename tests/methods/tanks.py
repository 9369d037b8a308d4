"""A small plant that every method can learn."""

from functools import cache

import numpy as np
import polars as pl

import cofault

SENSORS = [f"{side}_{letter}" for side in ("left", "right") for letter in "abcd"]
FAULTS = {"left_high": ("left_a", 12), "right_low": ("right_b", -12)}
ROWS, ONSET = 203, 100


def run(fault="", seed=99, rows=ROWS, lasting=slice(ONSET, None)):
    """Two tanks follow one drive, and four sensors read each. A fault is a gross offset on one."""
    random = np.random.default_rng(seed)
    drive = random.uniform(-1, 1, rows + 9)
    pushes = 0.3 * drive + 0.3 * random.normal(size=(2, rows + 9))
    levels = [np.convolve(push, 0.5 ** np.arange(10), "valid") for push in pushes]
    values = 20 + np.repeat(levels, 4, axis=0).T + 0.2 * random.normal(size=(rows, 8))
    active = np.zeros(rows, bool)
    if fault:
        active[lasting] = True
        values[active, SENSORS.index(FAULTS[fault][0])] += FAULTS[fault][1]
    return pl.DataFrame(values, SENSORS).with_columns(
        time=np.arange(rows),
        run=pl.lit(f"{fault}{seed}"),
        drive=drive[9:],
        faults=np.where(active, fault, ""),
    )


HISTORY = pl.concat(run(fault, seed) for seed, fault in enumerate([""] * 10 + [*FAULTS] * 5))
PASSES = pl.concat(run(fault) for fault in ("", *FAULTS))
# A fault that ends, and then another that lasts.
EVENTFUL = pl.concat(
    [run("left_high", rows=600, lasting=slice(60, 140)), run("right_low", seed=98)]
).with_columns(run=pl.lit("eventful"), time=pl.int_range(pl.len()))


def fit(method, data):
    groups = {"left": "left_*", "right": "right_*"}
    return cofault.fit(data, method=method, inputs=["drive"], groups=groups)


@cache
def fitted(method):
    return fit(method, HISTORY)
