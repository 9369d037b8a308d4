"""What a fit learnt, and what it could not."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FaultLesson:
    """What is known of one fault.

    Attributes
    ----------
    examples
        The training stretches that hold it.
    channels
        Where it shows, the strongest first.
    recognised
        The share of its examples named exactly when left out of the fit. None if that could not
        be tried, as with a single example.
    confused_with
        Faults whose name it was given when left out.
    masked_by
        Faults beside which it is often missed.
    """

    name: str
    examples: int
    channels: tuple[str, ...]
    recognised: float | None = None
    confused_with: tuple[str, ...] = ()
    masked_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lessons:
    """What a model can and cannot tell.

    Attributes
    ----------
    smallest_shifts
        By channel, the smallest lasting shift that would be detected, in the channel's unit.
    notes
        Anything else that the user should know, such as healthy data that looks faulty.
    """

    faults: tuple[FaultLesson, ...] = ()
    smallest_shifts: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
