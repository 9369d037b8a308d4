"""Cuts a window of rows where faults come or go, but only where that explains more.

A long segment tells faults apart far better than two short ones, so a cut has to earn its place.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.tracking.recent import RecentRows
from cofault.methods.superposition.tracking.verdict import (
    STRONG_GAIN,
    Standing,
    Verdict,
    read_segment,
)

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
        whole = read_segment(self._knowledge, self._recent.stretch(start, stop), start, standing)
        if whole is None:
            return []
        # Snapshots are explained one by one, so there a cut gains nothing.
        return self._refined(whole, hints) if self._knowledge.behaviour else [whole]

    def _refined(self, whole: Verdict, hints: Sequence[int]) -> list[Verdict]:
        sure = [row for one in whole.confirmed for row in (one.stop, one.start)]
        unsure = [row for one in whole.doubtful for row in (one.stop, one.start)]
        shaky = any(one.gain < STRONG_GAIN for one in whole.confirmed)
        if hints and (shaky or whole.misfit > NEGLIGIBLE):
            unsure += hints
        options = [[cut] for cut in _spaced([*sure, *unsure], whole)[:CUTS_TRIED]]
        if len(every := sorted(_spaced(sure, whole))) > 1:
            options.append(every)
        for cuts in options:
            pieces = self._cut(whole, cuts)
            if pieces and _is_better(pieces, whole, frees_a_fault=cuts[0] in sure):
                return [verdict for piece in pieces for verdict in self._refined(piece, hints)]
        return [whole]

    def _cut(self, whole: Verdict, cuts: Sequence[int]) -> list[Verdict] | None:
        """Read each piece in turn. Return None if they do not make one story."""
        ends = {one.stop for one in (*whole.confirmed, *whole.doubtful)}
        rest, standing, pieces = whole.stretch, whole.inherited, list[Verdict]()
        for start, stop in pairwise([whole.start, *cuts, whole.stop]):
            stretch, rest = rest.split(stop - start)
            if start in ends:
                # A fault that has gone must not be remembered by the rows after it.
                stretch = replace(stretch, before=np.full_like(stretch.before, np.nan))
            piece = read_segment(self._knowledge, stretch, start, standing)
            # A few rows can pass for a fault that the many after them then belie.
            if piece is None or (pieces and piece.belies(pieces[-1])):
                return None
            pieces.append(piece)
            standing = piece.handed_on()
        return pieces


def _is_better(pieces: Sequence[Verdict], whole: Verdict, *, frees_a_fault: bool) -> bool:
    if whole.misfit < 1 and not whole.doubtful:
        # A slow fault looks like some other in one piece or another. That is no news.
        named = {one.pattern for one in whole.confirmed}
        sightings = (one for piece in pieces for one in piece.confirmed)
        if any(one.pattern not in named and one.gain < STRONG_GAIN for one in sightings):
            return False
    worst = max(piece.misfit for piece in pieces)
    clean = worst < 1 and not any(piece.doubtful for piece in pieces)
    frees_a_fault |= any(piece.cleared for piece in pieces)
    return (clean and frees_a_fault) or IMPROVEMENT * worst < whole.misfit


def _spaced(rows: Sequence[int], segment: Verdict) -> list[int]:
    """Keep the rows that lie well inside a segment, and well apart."""
    kept: list[int] = []
    for row in rows:
        inside = segment.start + SHORTEST_PIECE <= row <= segment.stop - SHORTEST_PIECE
        if inside and all(abs(row - other) >= SHORTEST_PIECE for other in kept):
            kept.append(row)
    return kept
