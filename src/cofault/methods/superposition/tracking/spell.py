"""A time of trouble, within which faults are named together."""

from dataclasses import dataclass, field

from cofault.methods.superposition.tracking.recent import Moment


@dataclass
class Spell:
    """A time throughout which the watch had an episode open, or each cycle held a fault.

    Attributes
    ----------
    alarms
        By episode, when it was opened.
    recoveries
        By episode, the row at which it was closed.
    surprises
        When the behaviour was seen to change within it.
    suspects
        Patterns that were considered for it, should no name stand in the end.
    faults
        Those named in it whose cases have been handed over.
    episodes
        How many the watch has opened and not withdrawn. Misreadings are not counted.
    """

    start: int
    alarms: dict[int, Moment] = field(default_factory=dict)
    recoveries: dict[int, int] = field(default_factory=dict)
    surprises: list[Moment] = field(default_factory=list)
    last_affected: int = -1
    suspects: tuple[int, ...] = ()
    faults: set[int] = field(default_factory=set)
    episodes: int = 0
