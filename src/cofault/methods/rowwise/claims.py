"""What a method says of each row, and the rules by which that becomes findings."""

from dataclasses import dataclass, field
from typing import Protocol

from cofault.telemetry.chunks import Rows
from cofault.types import Bools, Floats

CLAIM_WORTH = 2
"""The quiet rows that cancel one claim. So a cause builds up if over a third of rows claim it."""


@dataclass(frozen=True)
class Cause:
    """Something that rows can claim. Several causes can have findings at once.

    Attributes
    ----------
    fault
        The name of its findings, or None for a fault never seen.
    channels
        The channels that may be shown as evidence; empty for any. A row in which none of them
        could be checked counts neither for nor against the cause.
    rivals
        If given, a finding takes whichever of these names got most of `Claims.votes`.
    """

    fault: str | None = None
    channels: tuple[int, ...] = ()
    rivals: tuple[str | None, ...] = ()


@dataclass(frozen=True)
class Rules:
    """How claims become findings. A method can store this as one of its fields.

    Attributes
    ----------
    spread : (channels,)
        The healthy standard deviation of observed minus expected: above zero, or NaN for a channel
        that is not diagnosed.
    persistence
        The claims in a row that open a finding. Quiet rows between them take some away.
    patience
        The quiet rows in a row that close it; at least as many as would cancel its opening.
    frozen_after : (channels,)
        From the function of that name. A run with a frozen channel is then never called healthy.
    bounds : (2, channels)
        Nor is a run with a checked reading below the first row of these, or above the second.
    """

    causes: tuple[Cause, ...]
    spread: Floats
    persistence: int
    patience: int = 32
    frozen_after: Floats | None = None
    bounds: Floats | None = None


@dataclass(frozen=True)
class Claims:
    """A judge's word on consecutive rows.

    Attributes
    ----------
    claimed, confidence : (rows, causes)
        A finding's confidence is the mean over the rows that claimed it.
    expected : (rows, channels)
        The healthy value in the user's units, or NaN where a cell was not checked.
    checked : (rows,)
        False for a row that could not be judged. Its claims are ignored.
    blame : (rows, channels)
        Ranks the channels shown as evidence. By default, the squared standardised residual.
    votes : (rows, rivals)
        Support for each name of the causes that have `rivals`. Never negative.
    doubts
        By reason, rows that are neither plainly healthy nor faulty. The reason completes
        "12 rows ...". Enough of them make a run without findings inconclusive.
    """

    claimed: Bools
    confidence: Floats
    expected: Floats
    checked: Bools
    blame: Floats | None = None
    votes: Floats | None = None
    doubts: dict[str, Bools] = field(default_factory=dict)


class Judge(Protocol):
    """Judges the rows of one run, in order."""

    def judge(self, rows: Rows) -> Claims:
        """Judge a whole number of ticks. The run's last tick is filled up with rows of NaN.

        No row's result may depend on how many come at once, so use `methods.arithmetic`.
        """
        ...
