"""A small sensor network, and a short way from arrays to what the default method finds."""

from functools import cache
from itertools import pairwise

import numpy as np
from episodes.rigs import channels_of, rows_of, training_of
from scipy.signal import lfilter

from cofault.methods.superposition import Superposition
from cofault.telemetry.chunks import Clock
from cofault.types import no_progress

SIBLINGS, NOISE = 6, 0.03


def room(seed, rows=800):
    """Six thermometers in one room, whose air has a spread of 1, and two unrelated gauges."""
    rng = np.random.default_rng(seed)
    slow = lfilter([0.2], [1, -0.98], rng.standard_normal((rows + 200, 3)), axis=0)
    states = lfilter([0.3], [1, -0.7], slow, axis=0)[200:]
    values = np.hstack([states[:, :1] * np.linspace(0.8, 1.2, SIBLINGS), states[:, 1:]])
    return 20 + values + NOISE * rng.standard_normal(values.shape)


@cache
def method_of(plant=room, inputs=()):
    training = training_of([plant(seed) for seed in range(4)], inputs=inputs)
    return Superposition.learn(training, no_progress)[0]


def found(values, cuts=(), method=None, ask=False):
    tracker = (method or method_of()).track(channels_of(values.shape[1]), Clock())
    rows, findings = rows_of(values), []
    for start, stop in pairwise([0, *sorted(cuts), len(values)]):
        tracker.feed(rows[start:stop])
        if ask:
            findings += tracker.take_settled()
            tracker.so_far()
    findings += tracker.finish().findings
    return sorted(findings, key=lambda f: (f.start, f.fault or "", f.channels[0].name))


def spans(findings):
    return [(finding.fault, finding.start, finding.end) for finding in findings]
