"""Small plants, and a short way from arrays to findings."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter

from cofault.episodes import Lookout
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.telemetry.training import Training, TrainingRun

MIXING = np.array([[1.0, 0.8, -0.6, 0.0, 0.0], [0.0, 0.0, 0.3, 1.0, 0.9]])


def rows_of(values, times=None):
    times = np.arange(len(values), dtype=float) if times is None else times
    return Rows(times, values, ~np.isnan(values))


def channels_of(count):
    return tuple(Channel(f"c{at}") for at in range(count))


def training_of(runs, channels=None, **options):
    healthy = (
        TrainingRun(f"run{at}", rows_of(values), np.zeros((len(values), 0), bool))
        for at, values in enumerate(runs)
    )
    return Training(channels or channels_of(runs[0].shape[1]), (), tuple(healthy), **options)


def learn(runs, **options):
    return Lookout.learn(training_of(runs, **options))


@dataclass
class Watched:
    seen: list
    findings: list
    conclusive: bool
    notes: tuple

    @property
    def events(self):
        return [event for seen in self.seen for event in seen.events]

    def joined(self, field):
        return np.concatenate([getattr(seen, field) for seen in self.seen])

    @property
    def leads(self):
        return [finding.channels[0].name for finding in self.findings]


def watched(lookout, values, cuts=(), times=None, channels=None):
    watch = lookout.watch(channels or channels_of(values.shape[1]), Clock())
    rows, edges = rows_of(values, times), [0, *sorted(cuts), len(values)]
    seen = [watch.feed(rows[a:b]) for a, b in pairwise(edges)]
    seen.append(watch.finish())
    return Watched(seen, list(watch.findings.values()), watch.conclusive, watch.notes)


def steady(seed, rows=400):
    """Two pairs of sensors on two hidden states. Channel 2 sees some of each. Noise is 0.1."""
    rng = np.random.default_rng(seed)
    states = lfilter([0.6], [1, -0.8], rng.standard_normal((rows + 50, 2)), axis=0)[50:]
    return 20 + states @ MIXING + 0.1 * rng.standard_normal((rows, 5))


def wandering(seed, rows=400):
    """The steady plant, and as channel 5 a temperature that walks from a random start."""
    rng = np.random.default_rng([seed, 1])
    walk = 5 * rng.standard_normal() + 0.05 * rng.standard_normal(rows).cumsum()
    return np.column_stack([steady(seed, rows), walk])


def creeping(seed, rows=400):
    """The steady plant, each sensor's zero walking by about its noise, and as channel 5 a noisy
    temperature that walks from a random start."""
    rng = np.random.default_rng([seed, 2])
    walks = 0.005 * rng.standard_normal((rows, 6)).cumsum(axis=0)
    temperature = 3 * rng.standard_normal() + 0.1 * rng.standard_normal(rows)
    return np.column_stack([steady(seed, rows), temperature]) + walks


def orbit(seed, rows=900):
    """Three panels, dark for a third of each orbit of 300 rows, and a steady bus."""
    rng = np.random.default_rng(seed)
    lit = np.arange(rows) % 300 < 200
    noise = rng.standard_normal((rows, 4))
    panels = np.where(lit[:, None], 100 + 2 * noise[:, :3], 20 + 0.2 * noise[:, :3])
    return np.column_stack([panels, 28 + 0.1 * noise[:, 3]])


def switched(seed, settings=((0, 0), (1, 0), (1, 1), (0, 0)), each=80):
    """Two commands, the relay that follows the first, a load that lags both, and a battery."""
    rng = np.random.default_rng(seed)
    commands = np.repeat(np.array(settings, float), each, axis=0)
    load = lfilter([0.7], [1, -0.3], commands @ [5.0, 3.0])
    noise = 0.02 * rng.standard_normal((len(commands), 2))
    return np.column_stack([commands, commands[:, 0], load + noise[:, 0], 24 + noise[:, 1]])


def cyclic(seed, rows=600, first_phase=0):
    """Three channels that repeat every 30 rows."""
    shape = np.random.default_rng(99).standard_normal((30, 3)).cumsum(axis=0)
    noise = 0.05 * np.random.default_rng(seed).standard_normal((rows, 3))
    return shape[(first_phase + np.arange(rows)) % 30] + noise
