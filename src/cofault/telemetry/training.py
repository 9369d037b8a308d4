"""Labelled runs, held whole, in the form that a method learns from."""

from dataclasses import dataclass, field

import numpy as np

from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Bools


def stretches(mask: Bools) -> list[slice]:
    """Return each unbroken stretch of true rows."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


@dataclass(frozen=True)
class TrainingRun:
    """One run. `active[i, k]` is true if row i holds fault k."""

    name: str
    rows: Rows
    active: Bools
    clock: Clock = field(default_factory=Clock)

    @property
    def healthy(self) -> Bools:
        return np.asarray(~self.active.any(axis=1))


@dataclass(frozen=True)
class Training:
    """Everything that a method may learn from.

    Attributes
    ----------
    faults
        The sorted fault names.
    inputs
        Positions of the channels that explain others and are not themselves diagnosed.
    groups
        By name, positions of channels that form one agent or measure the same thing.
    false_alarm_rate
        The accepted chance of a finding in a healthy run as long as the training runs.
    notes
        What was mended or left out in reading.
    unsampled_run_rows
        The mean rows of a run as it was recorded, if `runs` are only stretches of long data.
    """

    channels: tuple[Channel, ...]
    faults: tuple[str, ...]
    runs: tuple[TrainingRun, ...]
    inputs: tuple[int, ...] = ()
    groups: dict[str, tuple[int, ...]] = field(default_factory=dict)
    false_alarm_rate: float = 0.01
    notes: tuple[str, ...] = ()
    unsampled_run_rows: float | None = None

    @property
    def run_rows(self) -> float:
        """The length of run that `false_alarm_rate` speaks of."""
        return self.unsampled_run_rows or float(np.mean([len(run.rows) for run in self.runs]))
