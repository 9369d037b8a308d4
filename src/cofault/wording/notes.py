"""A run's notes, boiled down to what its verdict must not hide."""

import re
from collections.abc import Iterable

from cofault.wording.values import counted, listed

_ROUTINE = re.compile(r"\d+ rows just after a command were not checked")
_CHANNELS = re.compile(
    r"(?:missing, and so not checked|in no group, and so not checked"
    r"|unchecked for want of values, in \w+ of the run): (.+)|(.+) was not checked: .+"
)
_ROWS = re.compile(r"(\d+)(?: of \d+)? rows .*(?:not checked|not be checked|for jumps at most).*")
_GAPS = re.compile(r"no rows came in (\d+ long gaps?), .+")
_MORE = re.compile(r" and \d+ more$")


def is_routine(note: str) -> bool:
    """Whether nearly every run has such a note, so that it would only bury the others."""
    return _ROUTINE.fullmatch(note) is not None


def unchecked(notes: Iterable[str]) -> str:
    """Say in a few words which channels and stretches went unchecked, if any did."""
    names: list[str] = []
    gaps, rows, more = [], 0, False
    for note in notes:
        if found := _CHANNELS.fullmatch(note):
            more |= _MORE.search(note) is not None
            names += _MORE.sub("", found[1]).split(", ") if found[1] else [found[2]]
        elif found := _GAPS.fullmatch(note):
            gaps.append(found[1])
        elif (found := _ROWS.fullmatch(note)) and not is_routine(note):
            rows += int(found[1])
    channels = "many channels" if more else listed(list(dict.fromkeys(names)), at_most=3)
    return "; ".join(filter(None, [channels, counted(rows, "row") if rows else "", *gaps]))
