"""What every method offers: heavy learning, and a light tracker that follows one run."""

from dataclasses import dataclass
from typing import Protocol, Self

from cofault.episodes import Baseline
from cofault.findings import Finding, Verdict
from cofault.lessons import Lessons
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.telemetry.training import Training
from cofault.types import Progress


@dataclass(frozen=True)
class Outcome:
    """What a tracker made of a run. If it is not `conclusive`, `notes` says why."""

    findings: tuple[Finding, ...]
    conclusive: bool = True
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        if self.findings:
            return "faulty"
        return "healthy" if self.conclusive else "inconclusive"


class Tracker(Protocol):
    """Follows one run in bounded memory.

    The findings depend neither on how the rows are cut, nor on when it is asked about them. All of
    its state lies in the attributes of cofault's own classes, as numbers, text, arrays and plain
    containers, so that the monitor can save and resume it.
    """

    def feed(self, rows: Rows) -> None: ...

    def take_settled(self) -> tuple[Finding, ...]:
        """Hand over the findings that can no longer change. No later call repeats them."""
        ...

    def so_far(self) -> tuple[Finding, ...]:
        """Return the other findings as they stand. It is cheap enough to call after any row."""
        ...

    def finish(self) -> Outcome: ...


class Method(Protocol):
    """A fitted method: a frozen dataclass of arrays, numbers, text and more such dataclasses.

    Its fields are what the model file stores.
    """

    @classmethod
    def learn(cls, training: Training, progress: Progress) -> tuple[Self, Lessons]: ...

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> Tracker: ...

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> Baseline: ...
