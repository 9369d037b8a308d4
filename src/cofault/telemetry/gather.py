"""Training telemetry, read whole and brought to one layout."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from cofault.telemetry.intake import Intake
from cofault.telemetry.layout import Layout
from cofault.telemetry.reader import Telemetry
from cofault.telemetry.training import Training, TrainingRun


def gather(
    telemetry: Telemetry,
    *,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    groups: Mapping[str, str] | None = None,
    false_alarm_rate: float = 0.01,
) -> tuple[Layout, Training]:
    """Return the layout of `telemetry`, and its runs in that layout."""
    chunks = list(telemetry.chunks())
    every = dict.fromkeys(c for chunk in chunks for c in chunk.run.channels)
    channels = tuple(c for c in every if not any(fnmatchcase(c.name, g) for g in ignore))
    step = float(np.median(np.concatenate([np.diff(chunk.times) for chunk in chunks])))
    first = Layout(channels, step, (0.0,) * len(channels))
    samples = [Intake(first, chunk.run).convert(chunk) for chunk in chunks]
    holds = tuple(
        3 * float(np.median(np.concatenate([np.diff(s.times[s.fresh[:, at]]) for s in samples])))
        for at in range(len(channels))
    )
    layout = Layout(channels, step, holds)
    faults = sorted({f for c in chunks if c.labels for names in c.labels.sets for f in names})
    runs = []
    for chunk in chunks:
        active = np.zeros((len(chunk.times), len(faults)), bool)
        if chunk.labels:
            table = np.array([[f in names for f in faults] for names in chunk.labels.sets], bool)
            active = table[chunk.labels.codes]
        rows = Intake(layout, chunk.run).convert(chunk)
        runs.append(TrainingRun(chunk.run.name, rows, active, chunk.run.clock))

    def matching(*globs: str) -> tuple[int, ...]:
        return tuple(
            i for i, c in enumerate(channels) if any(fnmatchcase(c.name, g) for g in globs)
        )

    members = {name: matching(glob) for name, glob in (groups or {}).items()}
    return layout, Training(
        channels, tuple(faults), tuple(runs), matching(*inputs), members, false_alarm_rate
    )
