"""The shapes in which telemetry travels: runs, cut into chunks of rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np

from cofault.findings import Time
from cofault.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Channel:
    """One measured quantity. A channel of text `states` holds each state's position in them."""

    name: str
    unit: str | None = None
    states: tuple[str, ...] = ()


@dataclass(frozen=True)
class Clock:
    """Turns seconds back into times of the kind that the user wrote."""

    kind: Literal["rows", "seconds", "local", "utc"] = "seconds"

    def time(self, seconds: float) -> Time:
        if self.kind in ("rows", "seconds"):
            return float(seconds)
        epoch = datetime(1970, 1, 1, tzinfo=UTC if self.kind == "utc" else None)
        return epoch + timedelta(seconds=float(seconds))


@dataclass(frozen=True, eq=False)
class Run:
    """One unbroken recording. All its chunks share this one object.

    Attributes
    ----------
    channels
        The columns of its chunks' values.
    notes
        What was mended or left out in its file. Complete once the last chunk has been read.
    step
        The usual seconds between rows, or None if that is not known.
    ignored
        By name, why a column is no channel. One that only *looks* like a counter, clock or
        identifier is still among `channels`, for the sake of a model that knows better.
    """

    source: str
    name: str
    channels: tuple[Channel, ...]
    clock: Clock = Clock()
    notes: Collection[str] = ()
    step: float | None = None
    time_column: str | None = None
    ignored: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Labels:
    """The faults active at each row: row i holds `sets[codes[i]]`. The empty set is health."""

    sets: tuple[frozenset[str], ...]
    codes: Ints


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of one run, as they were read.

    Attributes
    ----------
    times : (rows,)
        Seconds, never falling.
    values : (rows, channels)
        NaN where a channel was not sampled.
    labels
        None if the run has no labels.
    """

    run: Run
    times: Floats
    values: Floats
    labels: Labels | None = None

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> "Chunk":
        labels = self.labels and Labels(self.labels.sets, self.labels.codes[rows])
        return Chunk(self.run, self.times[rows], self.values[rows], labels)


def concatenate(chunks: Sequence[Chunk]) -> Chunk:
    """Return a copy of consecutive chunks of one run, as one."""
    labels = None
    if parts := [chunk.labels for chunk in chunks if chunk.labels]:
        known: dict[frozenset[str], int] = {}
        codes = [np.take([known.setdefault(s, len(known)) for s in p.sets], p.codes) for p in parts]
        labels = Labels(tuple(known), np.concatenate(codes))
    times = np.concatenate([chunk.times for chunk in chunks])
    return Chunk(chunks[0].run, times, np.concatenate([chunk.values for chunk in chunks]), labels)


@dataclass(frozen=True)
class Rows:
    """Consecutive rows in a model's terms: its channels, in its order, units and rate.

    Attributes
    ----------
    times : (rows,)
    values : (rows, channels)
        A slow channel's last sample is held for a bounded time; NaN where there is none.
        A text state that the model never saw is -1.
    fresh : (rows, channels)
        True where the value was sampled at this row, not held or missing.
    """

    times: Floats
    values: Floats
    fresh: Bools

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(self.times[rows], self.values[rows], self.fresh[rows])
