"""Small telemetry that the tests write themselves, and a plain view of what was read."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

import numpy as np
import polars as pl

from cofault.telemetry import read
from cofault.telemetry.chunks import Run

START = datetime(2026, 3, 14, 12)
START_SECONDS = (START - datetime(1970, 1, 1)).total_seconds()


def clean(rows=60, seed=0, start=START):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "time": [start + timedelta(seconds=10 * row) for row in range(rows)],
            "bus_voltage": random.normal(28, 0.1, rows).round(3),
            "array_power": random.normal(1081, 9, rows).round(1),
            "Temp (°C)": random.normal(0, 5, rows).round(2),
            "mode": ["SUN" if row % 20 < 12 else "ECLIPSE" for row in range(rows)],
        }
    )


def as_csv(frame, **options):
    return frame.write_csv(datetime_format="%Y-%m-%d %H:%M:%S", **options)


@dataclass
class Seen:
    run: Run
    times: list
    columns: dict
    faults: list | None

    @property
    def notes(self):
        return " ".join(self.run.notes)


def runs(source, **options):
    """Return each run whole, with None for a missing cell and states spelt out."""
    found = []
    for run, group in groupby(read(source, **options).chunks(), key=lambda chunk: chunk.run):
        chunks = list(group)
        values = np.concatenate([chunk.values for chunk in chunks])
        columns = {
            c.name: [None if x != x else c.states[int(x)] if c.states else x for x in cells]
            for c, cells in zip(run.channels, values.T.tolist(), strict=True)
            if c.name not in run.ignored
        }
        labels = [chunk.labels for chunk in chunks if chunk.labels]
        faults = ["+".join(sorted(part.sets[code])) for part in labels for code in part.codes]
        times = np.concatenate([chunk.times for chunk in chunks]).tolist()
        found.append(Seen(run, times, columns, faults or None))
    return found


def only(source, **options):
    (run,) = runs(source, **options)
    return run


def assert_reads_as(source, frame, **options):
    seen = only(source, **options)
    assert seen.columns == frame.drop("time").to_dict(as_series=False)
    assert seen.times == (frame["time"].dt.epoch("us") / 1e6).to_list()
    return seen
