"""The method as it is stored, and as it follows a run."""

from dataclasses import dataclass
from typing import Self

from cofault.lessons import Lessons
from cofault.methods.rowwise import RowBaseline, RowTracker, Rules
from cofault.methods.vote_svm.judge import VoteJudge
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import Training
from cofault.types import Progress


@dataclass(frozen=True)
class VoteSvm:
    """Votes on each row by itself, and opens a finding where the votes persist.

    It suits faults that move a few of very many channels beyond their whole healthy spread.
    """

    judge: VoteJudge
    rules: Rules

    @classmethod
    def learn(cls, training: Training, progress: Progress) -> tuple[Self, Lessons]:
        from threadpoolctl import threadpool_limits

        from cofault.methods.vote_svm.learning import learn

        with threadpool_limits(1):
            judge, rules, lessons = learn(training, progress)
        return cls(judge, rules), lessons

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> RowTracker:
        return RowTracker(self.judge, self.rules, channels, clock)

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> RowBaseline:
        return RowBaseline(self.judge, self.rules)
