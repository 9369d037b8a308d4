"""Made-up sensor networks, each awkward in one way, with faults added to their readings."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.signal import lfilter

ROWS, SLOT = 6000, 750
"""In each slot of a test run, some sensors misread for a while."""

# What a sensor reads, from its true readings, its healthy spread and its noise.
FAULTS = {
    "stuck": lambda x, spread, noise, rng: np.full_like(x, x[0] + rng.choice([0, 3]) * spread),
    "zero": lambda x, spread, noise, rng: 0 * x,
    "bias": lambda x, spread, noise, rng: x + signed(rng, 2, 8) * spread,
    "drift": lambda x, spread, noise, rng: (
        x + signed(rng, 5, 100) * spread * np.linspace(0, 1, len(x))
    ),
    "noise": lambda x, spread, noise, rng: x + rng.uniform(6, 30) * noise * rng.normal(size=len(x)),
    "spike": lambda x, spread, noise, rng: (
        x + spread * signed(rng, 4, 10) * (rng.random(len(x)) < rng.uniform(0.02, 0.3))
    ),
}


def signed(rng, least, most):
    return rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(least), np.log(most)))


def wander(rng, shape, memory):
    """Return series of unit spread that remember so many rows."""
    keep = 1 - 1 / memory
    first = keep * rng.normal(size=(1, shape[1]))
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=shape), 0, first)[0]


@dataclass(frozen=True)
class Network:
    """Sensors of one or more quantities. Sizes are in units of a quantity's spread.

    Attributes
    ----------
    day, weather
        The rows of the daily swing, and the rows that the rest of the quantity remembers.
    own, noise, step
        Each sensor's slow wander, its noise, and the step of its converter.
    gusts
        How many times noisier the sensors are by day.
    trend
        How far the quantity moves over the test run, out of its training range.
    """

    sensors: int = 10
    quantities: int = 1
    training: int = 2000
    day: int = 2600
    weather: int = 3000
    own: float = 0.15
    noise: float = 0.02
    step: float = 0.0
    gusts: float = 1.0
    trend: float = 0.0
    gaps: float = 0.0

    def readings(self, rng):
        rows = np.arange(self.training + ROWS)[:, None]
        shape, which = (len(rows), self.sensors), np.arange(self.sensors) % self.quantities
        sun = np.sin(2 * np.pi * (rows / self.day + rng.random(self.quantities)))
        truth = sun + 0.7 * wander(rng, sun.shape, self.weather)
        truth += self.trend * (rows - self.training).clip(0) / ROWS
        values = truth[:, which] * rng.uniform(0.7, 1.3, self.sensors) + rng.normal(10, 1, shape[1])
        noise = self.noise * self.gusts ** sun[:, which].clip(0)
        values += self.own * wander(rng, shape, 1000) + noise * rng.normal(size=shape)
        return np.round(values / self.step) * self.step if self.step else values

    def tables(self, seed, kinds=tuple(FAULTS), share=0.5):
        """Return healthy rows, then rows in which up to a `share` of the sensors misread."""
        rng = np.random.default_rng(seed)
        values = self.readings(rng)
        noise = np.diff(values, axis=0).std() / np.sqrt(2)
        labels = [[] for _ in values]
        for slot in range(self.training, len(values), SLOT) if kinds else ():
            together = rng.random() < 0.5
            start = slot + rng.integers(50, 250)
            count = rng.integers(1, max(int(share * self.sensors), 1) + 1)
            for sensor in rng.choice(self.sensors, count, replace=False):
                start, kind = start if together else slot + rng.integers(50, 250), rng.choice(kinds)
                rows = np.arange(start, start + rng.integers(150, 450))
                wrong = FAULTS[kind](values[rows, sensor], 1.0, noise, rng)
                for row in rows[wrong != values[rows, sensor]] if kind == "spike" else rows:
                    labels[row].append(f"s{sensor}:{kind}")
                values[rows, sensor] = wrong
        values[rng.random(values.shape) < self.gaps] = np.nan
        values *= rng.lognormal(0, 2, self.sensors)
        table = pl.DataFrame(values, [f"s{at}" for at in range(self.sensors)], orient="row")
        table = table.with_columns(
            time=np.arange(len(values)), faults=pl.Series(["+".join(row) for row in labels])
        )
        return table[: self.training], table[self.training :]


NETWORKS = {
    "plain": Network(),
    "three sensors": Network(sensors=3),
    "sixty sensors": Network(sensors=60, quantities=3),
    "short training": Network(training=400),
    "warming": Network(training=800, trend=6),
    "loose": Network(own=0.8),
    "noisy": Network(noise=0.2),
    "gusty": Network(training=800, gusts=8),
    "coarse": Network(step=0.1),
    "fast": Network(day=200, weather=10),
    "gaps": Network(gaps=0.05),
}
