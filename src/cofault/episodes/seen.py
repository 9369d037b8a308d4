"""What a watch hands on to the method that names its episodes."""

from dataclasses import dataclass
from typing import Literal

from cofault.types import Floats, Ints


@dataclass(frozen=True)
class Event:
    """An episode opens, closes, or is withdrawn since a broken sensor raised all its alarms.

    Attributes
    ----------
    row
        The row of the run at which it was decided.
    since
        The back-dated onset or, if it closes, the last affected row.
    """

    row: int
    kind: Literal["opened", "closed", "withdrawn"]
    episode: int
    since: int


@dataclass(frozen=True)
class Blackout:
    """It is decided at `row` that a channel misreads from row `since` on, or no longer does."""

    row: int
    channel: int
    since: int
    begins: bool


@dataclass(frozen=True)
class Seen:
    """Consecutive rows that have been judged. Over a run, these cover every row once.

    Attributes
    ----------
    times : (rows,)
    observed, expected : (rows, channels)
        In the user's units. `expected` follows from causes alone, so no fault moves it. It is NaN
        for inputs, and wherever a cell could not be checked.
    phase : (rows,)
        Each row's place in the repeating cycle, or None if there is no cycle.
    """

    first_row: int
    times: Floats
    observed: Floats
    expected: Floats
    phase: Ints | None = None
    events: tuple[Event, ...] = ()
    blackouts: tuple[Blackout, ...] = ()

    def __len__(self) -> int:
        return len(self.times)
