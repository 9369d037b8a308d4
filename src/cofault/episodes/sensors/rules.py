"""The constants by which sensors are judged. One set serves all data."""

from dataclasses import dataclass

from cofault.healthy.tuning import TICK

STRIDE = 2 * TICK
"""Sensors are judged this many rows at a time."""

WINDOW = 4 * STRIDE
"""The rows that are looked at, and the most for which a suspect may wait for its name."""

LONGEST_STILL = 14 * STRIDE
"""A freeze that took longer to be sure of could not be dated."""


@dataclass(frozen=True)
class Rules:
    """The constants that were chosen, not derived. `benchmarks/sensors.py` varies each one.

    Attributes
    ----------
    likeness
        The share of variance that makes a channel another's witness.
    sameness
        The share at which channels measure the same thing.
    accord
        The system is one network if nearly all channels correlate so well with the sum of the rest.
    closeness, tightness
        Outside a network, other channels must imply a channel to within these shares of its spread:
        the first to belie a plain jump or plain noise, and the second for anything else.
    leeway
        A healthy channel moves up to so many times as far as its witnesses imply.
    jump, unrest
        One change, or a stride of changes, is sudden at so many times the recent changes.
    margin
        It must also be so many times the greatest that was seen in health.
    caution
        The independent looks at a channel's error for which the limit on its level is doubled.
    dissent
        A level must also be out by this many times the scatter of the witnesses.
    offset
        An error that began with a jump must be this many times its healthy spread.
    gross
        If it began with none, or most witnesses moved too, it must be this many times the
        channel's own spread.
    stillness
        A channel is frozen after this many times the longest that it held a value in health.
    """

    likeness: float = 0.4
    sameness: float = 0.7
    accord: float = 0.25
    closeness: float = 0.7
    tightness: float = 0.1
    leeway: float = 2.0
    jump: float = 8.0
    unrest: float = 3.0
    margin: float = 1.5
    caution: float = 16.0
    dissent: float = 3.0
    offset: float = 3.0
    gross: float = 3.0
    stillness: float = 3.0
