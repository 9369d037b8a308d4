"""Cuts a window of rows where faults come or go, but only where that explains more.

A long segment tells faults apart far better than two short ones, so a cut has to earn its place.
"""

from collections.abc import Sequence

from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.tracking.recent import RecentRows
from cofault.methods.superposition.tracking.verdict import Standing, Verdict, read_segment

SHORTEST_PIECE = 16
CUTS_TRIED = 2
IMPROVEMENT = 2.0
"""A cut must shrink the leftover by this factor, unless it frees a fault of rows without it."""
NEGLIGIBLE = 0.3
"""A leftover below this share of the limit is no reason to try a cut."""


class Segmenter:
    def __init__(self, knowledge: Knowledge, recent: RecentRows) -> None:
        self._knowledge, self._recent = knowledge, recent

    def read(
        self, start: int, stop: int, standing: Standing, hints: Sequence[int]
    ) -> list[Verdict]:
        """Return verdicts that cover the rows in order. `hints` are rows where they changed."""
        whole = self._read(start, stop, standing)
        if whole is None:
            return []
        # Snapshots are explained one by one, so there a cut gains nothing.
        return self._refined(whole, hints) if self._knowledge.behaviour else [whole]

    def _refined(self, whole: Verdict, hints: Sequence[int]) -> list[Verdict]:
        sure = [row for one in whole.confirmed for row in (one.stop, one.start)]
        unsure = [row for one in whole.doubtful for row in (one.stop, one.start)]
        if hints and self._unexplained(whole) > NEGLIGIBLE:
            unsure += hints
        for cut in _spaced([*sure, *unsure], whole.start, whole.stop)[:CUTS_TRIED]:
            early = self._read(whole.start, cut, whole.inherited)
            late = early and self._read(cut, whole.stop, early.handed_on())
            if not early or not late:
                continue
            worst = max(self._unexplained(early), self._unexplained(late))
            clean = worst < 1 and not early.doubtful and not late.doubtful
            if (clean and cut in sure) or IMPROVEMENT * worst < self._unexplained(whole):
                return [*self._refined(early, hints), *self._refined(late, hints)]
        return [whole]

    def _unexplained(self, verdict: Verdict) -> float:
        return verdict.leftover.size / self._knowledge.calibration.most_leftover

    def _read(self, start: int, stop: int, standing: Standing) -> Verdict | None:
        return read_segment(self._knowledge, self._recent.stretch(start, stop), start, standing)


def _spaced(rows: Sequence[int], start: int, stop: int) -> list[int]:
    """Keep the rows that lie well inside a segment, and well apart."""
    kept: list[int] = []
    for row in rows:
        inside = start + SHORTEST_PIECE <= row <= stop - SHORTEST_PIECE
        if inside and all(abs(row - other) >= SHORTEST_PIECE for other in kept):
            kept.append(row)
    return kept
