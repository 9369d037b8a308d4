"""Thins a stream of rows to a bounded number, so that every spike survives."""

from typing import NamedTuple

import numpy as np

from cofault.types import Floats, Ints

_KEPT_OF_BUCKET = 4


class Lines(NamedTuple):
    """Several channels beside their healthy values. Every field is (lines, points)."""

    rows: Ints
    times: Floats
    observed: Floats
    expected: Floats
    low: Floats
    high: Floats

    def part(self, lines: slice = slice(None), points: slice = slice(None)) -> "Lines":
        return Lines._make(field[lines, points] for field in self)

    def at(self, points: Ints) -> "Lines":
        """Pick (lines, points), each line by its own positions."""
        return Lines._make(np.take_along_axis(field, points, axis=1) for field in self)

    @staticmethod
    def join(parts: list["Lines"]) -> "Lines":
        return Lines._make(np.concatenate(fields, axis=1) for fields in zip(*parts, strict=True))


class Sieve:
    """Keeps all rows up to `whole`, and past that at most `most` of each line, however many come.

    The rows fall into buckets, which double in width as needed. Of each it keeps the highest and
    lowest readings, and those furthest above and below the expected value, since in a cycle a spike
    need not be an extreme. What is kept are real rows, and does not depend on how they were cut.
    """

    def __init__(self, most: int, whole: int = 0) -> None:
        self._buckets, self._whole = max(most // _KEPT_OF_BUCKET, 1), max(most, whole)
        self._places: Ints = np.empty(0, int)
        self.rows = 0
        self.kept: Lines | None = None

    @property
    def thinned(self) -> bool:
        return self.rows > self._whole

    def add(self, lines: Lines) -> None:
        places: Ints = self.rows + np.arange(lines.rows.shape[1])
        if not len(places):
            return
        self.rows += len(places)
        lines, places = self._thin(lines, places)
        if self.kept is not None:
            lines, places = Lines.join([self.kept, lines]), np.append(self._places, places)
        # A join copies, so that no view keeps a whole chunk alive.
        self.kept, self._places = self._thin(Lines.join([lines]), places)

    def _thin(self, lines: Lines, places: Ints) -> tuple[Lines, Ints]:
        if not self.thinned:
            return lines, places
        width = 1 << ((self.rows - 1) // self._buckets).bit_length()
        starts = np.flatnonzero(np.diff(places // width, prepend=-1))
        picks = [
            _first_at(extreme, values, starts)
            for values in (lines.observed, lines.observed - lines.expected)
            for extreme in (np.fmin, np.fmax)
        ]
        points = np.sort(np.concatenate(picks, axis=1), axis=1)
        return lines.at(points), np.repeat(places[starts], _KEPT_OF_BUCKET)


def merged(sources: list[tuple[Sieve, int]]) -> Lines:
    """Join one line of each sieve, with every row once."""
    joined = Lines.join([one.kept.part(slice(at, at + 1)) for one, at in sources if one.kept])
    return joined.at(np.unique(joined.rows[0], return_index=True)[1][None])


def _first_at(extreme: np.ufunc, values: Floats, starts: Ints) -> Ints:
    """Return (lines, buckets): where each has its extreme, or its start if it has no value."""
    offsets = np.arange(len(values))[:, None] * values.shape[1]
    flat, starts = values.ravel(), (offsets + starts).ravel()
    best = extreme.reduceat(flat, starts)
    hit = flat == np.repeat(best, np.diff(starts, append=len(flat)))
    hit[starts[np.isnan(best)]] = True
    hits = np.flatnonzero(hit)
    return np.asarray(hits[np.searchsorted(hits, starts)].reshape(len(values), -1) - offsets)
