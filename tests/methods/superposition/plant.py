"""A small linear plant whose faults are known exactly, for tests of naming."""

import numpy as np
import polars as pl
from scipy.signal import lfilter

CHANNELS = [f"sensor{at}" for at in range(8)]
LEVELS = 10.0 * np.arange(1, 9)
_MIXING = np.random.default_rng(0).normal(size=(2, 8))


def _shift(**by):
    return lambda rng, rows: np.array([by.get(name, 0.0) for name in CHANNELS])


def _shake(**by):
    return lambda rng, rows: rng.normal(size=(rows, 1)) * _shift(**by)(rng, rows)


EFFECTS = {
    "leak": _shift(sensor0=-6, sensor1=3),
    "clog": _shift(sensor1=3, sensor2=7),
    "rattle": _shake(sensor3=4, sensor4=-3),
    # The rest are never trained on, unless a test says so.
    "fire": _shift(sensor6=25, sensor7=15),
    "overfill": _shift(sensor0=6, sensor1=-3),
    "siphon": _shift(sensor0=-6, sensor1=-5, sensor5=6),
    "drip": _shift(sensor0=-6),
    "nothing": _shift(),
    "leak twin": _shift(sensor0=-6, sensor1=3),
}
KNOWN = ["clog", "leak", "rattle"]


def _ringing(effect):
    """Let a sluggish controller answer the effect: it swings on the next channel, and settles."""
    swing = lfilter([1, -1], [1, -1.9, 0.92], effect, axis=0) / 4
    return effect + np.roll(swing, 1, axis=1)


def record(*spells, seed=0, rows=300, severity=1.0, ringing=False):
    """Return one run. A spell is (fault, first row) or (fault, first row, row after the last)."""
    rng = np.random.default_rng([seed, *str(spells).encode()])
    states = lfilter([0.6], [1, -0.8], rng.normal(size=(rows + 30, 2)), axis=0)[30:]
    values = LEVELS + 0.7 * states @ _MIXING + 0.4 * rng.normal(size=(rows, 8))
    labels = [[] for _ in range(rows)]
    for fault, *span in spells:
        span = range(*span, rows) if len(span) == 1 else range(*span)
        effect = np.zeros_like(values)
        effect[span] = severity * EFFECTS[fault](rng, len(span))
        values += _ringing(effect) if ringing else effect
        for row in span:
            labels[row].append(fault)
    return pl.DataFrame(values, schema=CHANNELS, orient="row").with_columns(
        run=pl.lit(f"{spells} {seed}"),
        time=np.arange(rows, dtype=float),
        faults=pl.Series(["+".join(names) for names in labels]),
    )


def history(faults=KNOWN, runs=4, healthy=6, **options):
    faulty = [
        record((f, 60 + 10 * seed), seed=seed, **options) for f in faults for seed in range(runs)
    ]
    return pl.concat([*(record(seed=seed) for seed in range(healthy)), *faulty])
