"""Runs cut into short tiles, and pools that keep the most wanted of them."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby

import numpy as np

from cofault.telemetry.chunks import Chunk, concatenate

Rank = tuple[float, ...]
"""The lower, the more wanted."""


@dataclass(frozen=True, eq=False)
class Tile:
    """Some rows of a run. Tiles have consecutive numbers only if no row lies between them."""

    number: int
    rows: Chunk

    def __len__(self) -> int:
        return len(self.rows)


def cut(chunks: Iterable[Chunk], size: int) -> Iterator[Tile]:
    """Cut each run every `size` rows, wherever its chunks end."""
    numbers = count()
    for _, own in groupby(chunks, key=lambda chunk: chunk.run):
        rest: list[Chunk] = []
        for chunk in own:
            start = 0
            for stop in range(size - sum(map(len, rest)), len(chunk) + 1, size):
                yield Tile(next(numbers), concatenate([*rest, chunk[start:stop]]))
                rest, start = [], stop
            rest += [chunk[start:]] if start < len(chunk) else []
        if rest:
            yield Tile(next(numbers), concatenate(rest))
        next(numbers)


def rejoin(tiles: Iterable[Tile]) -> list[Chunk]:
    """Return the unbroken stretches that the tiles make up, in order."""
    ordered = sorted(set(tiles), key=lambda tile: tile.number)
    breaks = np.flatnonzero(np.diff([tile.number for tile in ordered]) > 1) + 1
    parts = np.split(np.arange(len(ordered)), breaks)
    return [concatenate([ordered[at].rows for at in part]) for part in parts]


class Pool:
    """Keeps all that it is offered up to some rank, which falls as its room runs out."""

    def __init__(self) -> None:
        self._worst_first: list[tuple[Rank, int, int, Sequence[Tile]]] = []
        self._cost = 0
        self._too_low: Rank = (np.inf,)

    def offer(self, rank: Rank, tiles: Sequence[Tile], cost: int, room: int) -> bool:
        """Return whether the tiles are taken, for now."""
        if rank >= self._too_low:
            return False
        reverse = tuple(-part for part in rank)
        heapq.heappush(self._worst_first, (reverse, -tiles[-1].number, cost, tiles))
        self._cost += cost
        while self._cost > room:
            reverse, _, cost, _ = heapq.heappop(self._worst_first)
            self._cost -= cost
            self._too_low = tuple(-part for part in reverse)
        return rank < self._too_low

    def __iter__(self) -> Iterator[Tile]:
        return (tile for *_, tiles in self._worst_first for tile in tiles)
