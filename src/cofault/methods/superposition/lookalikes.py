"""Where a learnt fault looks like a broken sensor. There the learnt name has the first say."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cofault.episodes import Watch
from cofault.episodes.sensors import Taught
from cofault.methods.superposition.knowledge import PLAIN, Knowledge
from cofault.telemetry.training import Training, TrainingRun
from cofault.types import Bools, Floats

MOST_SEVERE = 3.0
"""An offset may be a fault's if it is up to this many times what the fault did in training."""


@dataclass(frozen=True)
class Lookalikes:
    """Each array is (faults, channels).

    Attributes
    ----------
    alike
        The fault moves this channel alone, or its examples were taken for a misreading of it.
    shifts
        What the fault adds to the channel that it moves most, in the user's units; 0 elsewhere.
    moves
        The fault plainly moves this channel.
    """

    alike: Bools
    shifts: Floats
    moves: Bools

    @classmethod
    def none(cls, training: Training) -> Self:
        shape = len(training.faults), len(training.channels)
        return cls(np.zeros(shape, bool), np.zeros(shape), np.zeros(shape, bool))

    @classmethod
    def learn(
        cls,
        training: Training,
        knowledge: Knowledge,
        watch_for: Callable[[TrainingRun, Taught], Watch],
    ) -> Self:
        """`watch_for` begins a watch that knows only what it is taught."""
        found = cls.none(training)
        for fault, symptoms in enumerate(knowledge.symptoms):
            main, plain = symptoms.strengths.argmax(), symptoms.strengths >= PLAIN
            channel, shifts = knowledge.channels[main], symptoms.shifts[:, main]
            found.moves[fault, knowledge.channels] = plain
            found.alike[fault, channel] |= plain.sum() == 1
            found.shifts[fault, channel] = shifts[np.abs(shifts).argmax()] * knowledge.scales[main]
        for run in (run for run in training.runs if run.active.any()):
            watch = watch_for(run, Taught(None, found.moves))
            for seen in (watch.feed(run.rows), watch.finish()):
                for one in (one for one in seen.blackouts if one.begins):
                    found.alike[:, one.channel] |= run.active[one.since : one.row + 1].any(axis=0)
        return found

    @cached_property
    def taught(self) -> Taught | None:
        """Return what the judge of sensors must know of the faults, or None if there are none."""
        if not len(self.alike):
            return None
        reach, alike = MOST_SEVERE * self.shifts, self.alike.any(axis=0)
        bounds = reach.min(axis=0, initial=0), reach.max(axis=0, initial=0)
        return Taught(np.where(alike, [[-np.inf], [np.inf]], bounds), self.moves)

    def channels_of(self, fault: int) -> list[int]:
        return [int(at) for at in np.flatnonzero(self.alike[fault] | (self.shifts[fault] != 0))]
