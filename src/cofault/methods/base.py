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
    """Follows one run in bounded memory. The outcome does not depend on how the rows are cut."""

    def feed(self, rows: Rows) -> None: ...

    def finish(self) -> Outcome: ...


class LiveTracker(Tracker, Protocol):
    """A tracker that can be asked how the run stands. Asking changes no finding.

    All of its state lies in the attributes of cofault's own classes, as numbers, text, arrays and
    plain containers, so that it can be saved and resumed.
    """

    def take_settled(self) -> tuple[Finding, ...]:
        """Hand over the findings that can no longer change. No later call repeats them."""
        ...

    def so_far(self) -> tuple[Finding, ...]:
        """Return the other findings as they stand. It is cheap enough to call after any row."""
        ...


class Method(Protocol):
    """A fitted method: a frozen dataclass of arrays, numbers, text and more such dataclasses.

    Its fields are what the model file stores.
    """

    @classmethod
    def learn(cls, training: Training, progress: Progress) -> tuple[Self, Lessons]: ...

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> Tracker: ...

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> Baseline: ...
