"""Which files may be parts of one run, and so must be read together."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations_with_replacement

from cofault.telemetry.chunks import Chunk, Run
from cofault.telemetry.names import stem


class Outline:
    """The channels and the span of one file, as seen by a model that has `known` channels.

    Attributes
    ----------
    partial
        Whether it has at most half of those channels, and so probably has partners.
    untimed
        The name of its first run, if none has a time column.
    """

    def __init__(self, known: frozenset[str]) -> None:
        self._known = known
        self.channels: set[frozenset[str]] = set()
        self.start, self.end = math.inf, -math.inf
        self.partial = self.complete = False
        self.untimed: str | None = None

    def watch(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        run = None
        for chunk in chunks:
            if run is None and not chunk.run.time_column:
                self.untimed = chunk.run.name
            if run is None or chunk.run.channels is not run.channels:
                self._see_channels(run := chunk.run)
            if run.time_column:
                self.untimed = None
                self.start = min(self.start, float(chunk.times[0]))
                self.end = max(self.end, float(chunk.times[-1]))
            yield chunk
        self._known, self.complete = frozenset(), True

    def _see_channels(self, run: Run) -> None:
        names = frozenset(stem(c.name) for c in run.channels if c.name not in run.ignored)
        # A lone column such as `value` may yet be named after its file, unlike any other.
        self.channels.add(frozenset() if len(names) == 1 and not names <= self._known else names)
        self.partial |= 2 * len(names & self._known) <= len(self._known)


def partners(outlines: Mapping[int, Outline]) -> list[list[int]]:
    """Return sets of files such that no file is joined with one outside its set.

    The reader joins files that share no channel and overlap in time. It has the last word, so a
    set may be larger than need be.
    """
    apart = _sharing_nothing(outlines.values())
    parts = [at for at, one in outlines.items() if one.channels & apart and not one.untimed]
    overlapping: list[list[int]] = []
    end = -math.inf
    for at in sorted(parts, key=lambda at: outlines[at].start):
        if outlines[at].start > end:
            overlapping.append([])
        overlapping[-1].append(at)
        end = max(end, outlines[at].end)
    return [
        sorted(files)
        for files in overlapping
        if len(files) > 1 and _sharing_nothing(outlines[at] for at in files)
    ]


def _sharing_nothing(outlines: Iterable[Outline]) -> set[frozenset[str]]:
    """Return the sets of channels that are disjoint from some other."""
    distinct = {channels for outline in outlines for channels in outline.channels}
    pairs = combinations_with_replacement(distinct, 2)
    return {one for a, b in pairs if a.isdisjoint(b) for one in (a, b)}
