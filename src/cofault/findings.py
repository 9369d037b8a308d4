"""What a diagnosis says."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    import polars as pl

Time: TypeAlias = float | datetime
Symptom: TypeAlias = Literal["high", "low", "noisy", "flat", "inconsistent"]
Verdict: TypeAlias = Literal["healthy", "faulty", "inconclusive"]


def time_to_json(time: Time | None) -> float | str | None:
    """Leave a number as it is, and spell a time stamp in ISO 8601."""
    return time.isoformat() if isinstance(time, datetime) else time


@dataclass(frozen=True)
class ChannelEvidence:
    """How one channel departs from health, in the user's units.

    For `noisy` and `flat`, `observed` and `expected` are spreads; otherwise they are levels.
    """

    name: str
    symptom: Symptom
    observed: float
    expected: float

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Finding:
    """One cause, located in time and by channel.

    Attributes
    ----------
    fault
        A learnt name, or None for a fault never seen.
    start, detected, end
        The estimated onset, the row at which the evidence sufficed, and the last affected row.
        `end` is None if the fault lasts.
    confidence
        The chance that the finding is right.
    channels
        The strongest evidence first.
    alternatives
        Faults that the data cannot tell from this one.
    """

    fault: str | None
    start: Time
    detected: Time
    end: Time | None
    confidence: float
    channels: tuple[ChannelEvidence, ...]
    alternatives: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "fault": self.fault,
            "start": time_to_json(self.start),
            "detected": time_to_json(self.detected),
            "end": time_to_json(self.end),
            "confidence": self.confidence,
            "channels": [channel.to_dict() for channel in self.channels],
            "alternatives": list(self.alternatives),
        }


@dataclass(frozen=True)
class Diagnosis:
    """The verdict on one run. `notes` lists whatever went unchecked."""

    source: str
    run: str
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def faults(self) -> list[str]:
        """The sorted names among the findings."""
        return sorted({finding.fault for finding in self.findings if finding.fault is not None})

    def to_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "run": self.run,
            "verdict": self.verdict,
            "faults": self.faults,
            "findings": [finding.to_dict() for finding in self.findings],
            "notes": list(self.notes),
        }


class Diagnoses(list[Diagnosis]):
    """A list with a diagnosis for each run, which also converts to Polars data frames."""

    def to_frame(self) -> "pl.DataFrame":
        """Return a row for each run."""
        from cofault.frames import runs_frame

        return runs_frame(self)

    def findings_frame(self) -> "pl.DataFrame":
        """Return a row for each finding."""
        from cofault.frames import findings_frame

        return findings_frame(self)
