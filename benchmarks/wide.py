"""The default method on thousands of channels.

    python benchmarks/wide.py DATA [few] [padded] [alarms] [scaling] [signatures]

DATA holds the folder tep. All other data is made up here, from the seeds given.
"""

import argparse
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from naming import exact, pooled, tables
from scipy.signal import lfilter
from timing import timed

import cofault
from cofault.evaluation import evaluate
from cofault.methods.superposition.learning import channels as choosing
from cofault.roughsets import signature

FAULTS = [f"fault{at}" for at in range(6)]
SEEDS = range(100, 103)
"""The spacecraft on which no setting was chosen."""


def wandering(rng, rows, count, memory):
    """Return independent signals of unit variance."""
    drive = rng.standard_normal((rows + 200, count)) * np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], drive, axis=0)[200:]


@dataclass
class Spacecraft:
    """Channels that follow a few hidden states, with 10 to 50% of their variance as own noise.

    Each fault moves three channels by 4 to 6 times their whole healthy spread.
    """

    seed: int
    channels: int = 2000
    states: int = 20
    states_per_channel: int = 2
    memory: float = 0.9

    def __post_init__(self):
        self.rng = rng = np.random.default_rng(self.seed)
        shape = self.states, self.channels
        mixing = rng.standard_normal(shape)
        mixing *= rng.random(shape).argsort(axis=0) < self.states_per_channel
        self.noise = np.sqrt(rng.uniform(0.1, 0.5, self.channels))
        self.mixing = mixing / np.linalg.norm(mixing, axis=0) * np.sqrt(1 - self.noise**2)
        self.shifts = np.zeros((len(FAULTS), self.channels))
        places = rng.permutation(self.channels)[:18].reshape(6, 3)
        for shifts, moved in zip(self.shifts, places, strict=True):
            shifts[moved] = rng.uniform(4, 6, 3) * rng.choice([-1, 1], 3)
        self.units = rng.lognormal(0, 2, self.channels)
        self.runs = 0

    def run(self, rows, faults=(), onset=0):
        values = wandering(self.rng, rows, self.states, self.memory) @ self.mixing
        values += self.noise * self.rng.standard_normal(values.shape)
        values[onset:] += self.shifts[list(faults)].sum(axis=0)
        label, self.runs = "+".join(FAULTS[at] for at in faults), self.runs + 1
        return pl.DataFrame(values * self.units).with_columns(
            run=pl.lit(f"run{self.runs}"),
            time=np.arange(rows),
            faults=pl.Series([""] * onset + [label] * (rows - onset)),
        )

    def history(self):
        return pl.concat([self.run(600), *(self.run(30, [at]) for at in range(len(FAULTS)))])

    def passes(self, runs):
        """Runs of 120 rows with 0 to 3 faults, which are there from the start or begin later."""
        return pl.concat(
            self.run(120, self.rng.permutation(6)[: at % 4], int(self.rng.choice([0, 40, 80])))
            for at in range(runs)
        )


KINDS = {
    "2 of 20 slow states each": {},
    "all of 10 quick states": {"states": 10, "states_per_channel": 10, "memory": 0.0},
    "1 of 200 slow states": {"states": 200, "states_per_channel": 1, "memory": 0.8},
}


def few(data, seeds=SEEDS):
    """600 healthy rows, and one example of 30 rows for each fault."""
    for name, kind in KINDS.items():
        craft = [Spacecraft(seed, **kind) for seed in seeds]
        scores = [evaluate(cofault.fit(one.history()), one.passes(40)) for one in craft]
        exactly, needless = (
            pooled(getattr(one, score) for one in scores)
            for score in ("exact_match", "needless_unknown")
        )
        yield f"2,000 channels, {name}: exact {exactly.rate:.3f}, needless {needless.rate:.3f}"


def padded(data, counts=(0, 1000)):
    """Tennessee Eastman beside irrelevant channels: half are noise, and half wander."""
    rng = np.random.default_rng(0)

    def widened(table, count):
        extra = [wandering(rng, len(table), count // 2, memory) for memory in (0, 0.95)]
        return table.hstack(pl.DataFrame(np.hstack(extra, dtype="f4"))) if count else table

    for count in counts:
        train, test = (widened(table, count) for table in tables(data, "tep"))
        scores = evaluate(cofault.fit(train), test)
        yield (
            f"tep with {count} irrelevant channels: exact {scores.exact_match.rate:.3f}, "
            f"with 2 or 3 faults {exact(scores, 2, 3).rate:.3f}"
        )


def alarms(data, runs=20):
    for channels in (20, 200, 2000):
        craft = [Spacecraft(seed, channels, **kind) for seed in SEEDS for kind in KINDS.values()]
        verdicts = []
        for one in craft:
            model = cofault.fit(one.run(600))
            verdicts += [model.diagnose(one.run(600))[0].verdict for _ in range(runs)]
        alarmed = len(verdicts) - verdicts.count("healthy")
        yield f"{channels} channels: {alarmed} of {len(verdicts)} healthy runs were not cleared"


def scaling(data):
    def costs(channels, rows):
        craft = Spacecraft(0, channels)
        model, fitting = timed(cofault.fit, pl.concat([craft.history(), craft.run(rows - 600)]))
        return np.array([fitting, timed(model.diagnose, craft.run(4 * rows, [0, 1], rows))[1]])

    costs(20, 700)
    usual = costs(500, 1000)
    yield "500 channels, 1,000 healthy rows: fit {:.1f} s, diagnose {:.2f} s".format(*usual)
    for name, size in (("channels", (5000, 1000)), ("rows", (500, 10_000))):
        yield "ten times the {}: fit {:.1f}×, diagnose {:.1f}×".format(name, *costs(*size) / usual)


def rough_set_signatures(examples, strengths):
    """Stand in for the default's screen: the channels that pass the reducer's shuffle test."""
    healthy = np.vstack([example.rows for example in examples.healthy])[:2048]
    passed = strengths == strengths.max(axis=1, keepdims=True)
    for marks, own in zip(passed, examples.faulty, strict=True):
        table = np.nan_to_num(np.vstack([healthy, *(example.rows for example in own)]))
        marks[list(signature(table, np.arange(len(table)) >= len(healthy), block_rows=8))] = True
    return passed


def signatures(data):
    """Three ways to narrow the channels that the faults' signatures read."""
    screens = {
        "the strongest 64, unscreened": lambda examples, strengths: True,
        "rough-set signatures": rough_set_signatures,
        "stronger than chance (the default)": choosing.witnesses,
    }
    for name, screen in screens.items():
        yield name
        with patch.object(choosing, "witnesses", screen):
            lines, spent = timed(list, chain(few(data), padded(data, [1000])))
        yield from (f"  {line}" for line in (*lines, f"{spent:.0f} s"))


PARTS = {part.__name__: part for part in (few, padded, alarms, scaling, signatures)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    for title in arguments.parts or PARTS:
        for line in PARTS[title](arguments.data):
            print(line, flush=True)
