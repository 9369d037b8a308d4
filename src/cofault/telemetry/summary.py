"""What was read, in figures."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

import numpy as np

from cofault.findings import Time, time_to_json
from cofault.telemetry.chunks import Chunk, Run
from cofault.telemetry.reader import Telemetry

_GAP_STEPS = 3.5


@dataclass(frozen=True)
class ChannelSummary:
    """`missing` counts the rows without a sample. A channel of states has no `min` or `max`."""

    name: str
    kind: Literal["continuous", "discrete"]
    unit: str | None
    states: tuple[str, ...]
    missing: int
    min: float | None
    max: float | None


@dataclass(frozen=True)
class RunSummary:
    """`step` and `longest_gap` are in seconds. `faults` counts the rows that hold each."""

    source: str
    run: str
    rows: int
    time: str | None
    start: Time
    end: Time
    step: float | None
    gaps: int
    longest_gap: float | None
    channels: tuple[ChannelSummary, ...]
    ignored: dict[str, str]
    faults: dict[str, int]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "start": time_to_json(self.start),
            "end": time_to_json(self.end),
            "channels": [vars(channel) for channel in self.channels],
            "ignored": [{"name": name, "reason": why} for name, why in self.ignored.items()],
        }


def summarise(telemetry: Telemetry) -> Iterator[RunSummary]:
    for run, chunks in groupby(telemetry.chunks(), key=lambda chunk: chunk.run):
        yield _summary(run, chunks)


def _summary(run: Run, chunks: Iterable[Chunk]) -> RunSummary:
    rows, gaps, longest, start, end = 0, 0, 0.0, np.inf, np.nan
    missing = np.zeros(len(run.channels), int)
    low = high = np.full(len(run.channels), np.nan)
    faults: Counter[str] = Counter()
    for chunk in chunks:
        steps = np.diff(chunk.times, prepend=end)
        wide = steps[steps > _GAP_STEPS * (run.step or np.inf)]
        gaps, longest = gaps + len(wide), wide.max(initial=longest)
        rows, start, end = rows + len(steps), min(start, chunk.times[0]), chunk.times[-1]
        if (absent := np.isnan(chunk.values)).any():
            missing += absent.sum(axis=0)
        low = np.fmin(low, np.fmin.reduce(chunk.values))
        high = np.fmax(high, np.fmax.reduce(chunk.values))
        if chunk.labels:
            for names, count in zip(
                chunk.labels.sets, np.bincount(chunk.labels.codes), strict=False
            ):
                faults.update(dict.fromkeys(names if count else (), int(count)))

    channels = tuple(
        ChannelSummary(c.name, "discrete", None, c.states, absent, None, None)
        if c.states
        else ChannelSummary(
            c.name,
            "continuous",
            c.unit,
            (),
            absent,
            *((least, most) if absent < rows else (None, None)),
        )
        for c, absent, least, most in zip(
            run.channels, missing.tolist(), low.tolist(), high.tolist(), strict=True
        )
        if c.name not in run.ignored
    )
    return RunSummary(
        source=run.source,
        run=run.name,
        rows=rows,
        time=run.time_column,
        start=run.clock.time(start),
        end=run.clock.time(end),
        step=run.step,
        gaps=gaps,
        longest_gap=round(float(longest), 6) if gaps else None,
        channels=channels,
        ignored=dict(run.ignored),
        faults=dict(sorted(faults.items())),
        notes=tuple(run.notes),
    )
