"""The fitted default method."""

from dataclasses import dataclass, replace
from typing import Self

from cofault.episodes import Baseline, Lookout
from cofault.lessons import Lessons
from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.tracking.tracker import SuperpositionTracker
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import Training
from cofault.types import Progress, part_of

_SHARE_FOR_HEALTH = 0.3


@dataclass(frozen=True)
class Superposition:
    """What health looks like and, if there were labels, what each fault adds to it."""

    lookout: Lookout
    knowledge: Knowledge | None

    @classmethod
    def learn(cls, training: Training, progress: Progress) -> tuple[Self, Lessons]:
        share = _SHARE_FOR_HEALTH if training.faults else 1
        lookout, health = Lookout.learn(training, part_of(progress, 0, share))
        if not training.faults:
            return cls(lookout, None), health
        # Only now, since it loads scikit-learn.
        from threadpoolctl import threadpool_limits

        from cofault.methods.superposition.learning.faults import learn_faults

        # The matrices are small, so threads only get in each other's way.
        with threadpool_limits(1):
            knowledge, faults = learn_faults(training, lookout, part_of(progress, share, 1))
        lessons = replace(health, faults=faults.faults, notes=health.notes + faults.notes)
        return cls(lookout, knowledge), lessons

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> SuperpositionTracker:
        watch = self.lookout.watch(channels, clock)
        return SuperpositionTracker(watch, self.knowledge, channels, clock)

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> Baseline:
        return self.lookout.baseline(channels, clock)
