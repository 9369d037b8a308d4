"""What health looks like, learnt once and used to watch any number of runs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.episodes.baseline import Baseline, WatchedBaseline
from cofault.episodes.sensors import Guard
from cofault.episodes.watch import Watch
from cofault.healthy import Health, Tuning, learn_health
from cofault.healthy.record import Record
from cofault.healthy.suspects import Suspect
from cofault.lessons import Lessons
from cofault.phrases import listing
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import Training
from cofault.types import Progress, no_progress

_MOST_SUSPECTS = 5
_WANDERING = 20
"""A channel is said to wander if an offset must be this many times its spread to be seen."""


@dataclass(frozen=True)
class Lookout:
    """Finds when something is wrong, from healthy data alone."""

    health: Health
    tuning: Tuning

    @property
    def period(self) -> int | None:
        """The rows of the repeating cycle, if there is one."""
        return self.health.cycle.period if self.health.cycle else None

    @classmethod
    def learn(
        cls, training: Training, progress: Progress = no_progress, tuning: Tuning | None = None
    ) -> tuple[Self, Lessons]:
        """Learn from the healthy rows of `training`, including those before a fault."""
        tuning, record = tuning or Tuning(), Record.gather(training)
        health, suspects = learn_health(training, record, tuning, progress)
        names = [training.channels[at].name for at in health.watched]
        lasting, sudden = health.lasting_shifts(), health.sudden_shifts()
        shifts = dict(zip(names, np.minimum(lasting, sudden).tolist(), strict=True))

        notes = [_describe(suspect, record, training) for suspect in suspects[:_MOST_SUSPECTS]]
        if len(suspects) > _MOST_SUSPECTS:
            notes.append(f"{len(suspects) - _MOST_SUSPECTS} more healthy stretches look faulty")
        wanders = (lasting > _WANDERING * health.scale) & (lasting > sudden)
        if wandering := [names[at] for at in np.flatnonzero(wanders)]:
            notes.append(
                "these channels wander when healthy, so only sudden or very large changes in them "
                f"can be seen; more healthy data would help: {listing(wandering)}"
            )
        seen = {name: shift for name, shift in shifts.items() if np.isfinite(shift)}
        diagnosed = (c.name for at, c in enumerate(training.channels) if at not in training.inputs)
        if blind := [name for name in diagnosed if name not in seen]:
            notes.append(f"too few healthy values to watch these channels: {listing(blind)}")
        if health.cycle:
            daily = ", by the time of day" * (health.cycle.at_midnight is not None)
            notes.append(f"the healthy data repeats every {health.cycle.period} rows{daily}")
        return cls(health, tuning), Lessons(smallest_shifts=seen, notes=tuple(notes))

    def watch(
        self, channels: tuple[Channel, ...], clock: Clock, guard: Guard | None = None
    ) -> Watch:
        """Begin a run. Without a `guard`, a broken sensor is an episode like any other."""
        return Watch(self.health, self.tuning, channels, clock, guard)

    def baseline(self, channels: tuple[Channel, ...]) -> Baseline:
        return WatchedBaseline(self.health, len(channels))


def _describe(suspect: Suspect, record: Record, training: Training) -> str:
    number = record.stretch_of_rows()[suspect.rows.start]
    run, last_row = training.runs[record.runs[number]], record.stretches[number].stop - 1
    rows = np.minimum([suspect.rows.start, suspect.rows.stop - 1], last_row)
    first, last = (run.clock.time(seconds) for seconds in record.times[rows])
    place = f"{training.channels[suspect.channel].name} in {run.name} from {first} to {last}"
    if suspect.left_out:
        return f"{place} looks faulty, and was left out of the limits"
    return f"{place} looks faulty but was learnt as healthy; if it is a fault, label it"
