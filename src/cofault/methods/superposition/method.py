"""The fitted default method."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from cofault.episodes import Baseline, Lookout, Watch
from cofault.episodes.sensors import Guard, Habits, Rules, Taught
from cofault.lessons import Lessons
from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.lookalikes import Lookalikes
from cofault.methods.superposition.tracking.follower import Follower
from cofault.methods.superposition.tracking.register import Register
from cofault.methods.superposition.tracking.tracker import SuperpositionTracker
from cofault.methods.superposition.tracking.writer import Writer
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import Training, TrainingRun
from cofault.types import Progress, part_of

_SHARE_FOR_HEALTH = 0.3


@dataclass(frozen=True)
class Superposition:
    """What health looks like and, if there were labels, what each fault adds to it."""

    lookout: Lookout
    habits: Habits
    lookalikes: Lookalikes
    knowledge: Knowledge | None

    @classmethod
    def learn(cls, training: Training, progress: Progress) -> tuple[Self, Lessons]:
        share = _SHARE_FOR_HEALTH if training.faults else 1
        lookout, health = Lookout.learn(training, part_of(progress, 0, share))
        habits = Habits.learn(lookout.health, training, Rules())
        untaught = cls(lookout, habits, Lookalikes.none(training), None)
        if not training.faults:
            return untaught, health
        # Only now, since it loads scikit-learn.
        from threadpoolctl import threadpool_limits

        from cofault.methods.superposition.learning.faults import learn_faults

        # The matrices are small, so threads only get in each other's way.
        with threadpool_limits(1):
            knowledge, faults = learn_faults(training, lookout, part_of(progress, share, 1))
        lessons = replace(health, faults=faults.faults, notes=health.notes + faults.notes)
        if not knowledge:
            return untaught, lessons
        watch_for = partial(untaught._watch_for, training.channels)
        lookalikes = Lookalikes.learn(training, knowledge, watch_for)
        return cls(lookout, habits, lookalikes, knowledge), lessons

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> SuperpositionTracker:
        guard = self._guard(channels, clock, self.lookalikes.taught)
        follower = None
        if self.knowledge:
            writer = Writer(self.knowledge, self.lookalikes, channels, clock)
            follower = Follower(self.knowledge, Register(writer))
        return SuperpositionTracker(self.lookout.watch(channels, clock, guard), guard, follower)

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> Baseline:
        return self.lookout.baseline(channels)

    def _guard(self, channels: tuple[Channel, ...], clock: Clock, taught: Taught | None) -> Guard:
        return Guard(self.habits, self.lookout.health, channels, clock, taught)

    def _watch_for(self, channels: tuple[Channel, ...], run: TrainingRun, taught: Taught) -> Watch:
        return self.lookout.watch(channels, run.clock, self._guard(channels, run.clock, taught))
