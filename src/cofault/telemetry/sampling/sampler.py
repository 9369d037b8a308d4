"""Chooses the rows to learn from in one pass, without knowing how many are to come."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

import numpy as np

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.chunks import Chunk, Run, concatenate
from cofault.telemetry.names import stem
from cofault.telemetry.sampling.modes import Modes
from cofault.telemetry.sampling.tiles import Pool, Tile, cut, rejoin

_SHORTEST_TILE, _MOST_TILES = 128, 1024
_LEAD_IN = _HEAD = 2
"""The tiles kept before and after the one in which a fault begins, with every example."""
_SHORTEST_STRETCH, _FEWEST_STRETCHES = 1024, 16
_FAULTY_PER_HEALTHY = 4
"""A healthy row costs about as much to learn from as so many faulty ones."""
_GOLDEN = (5**0.5 - 1) / 2


@dataclass
class Sample:
    """What was kept of some telemetry, and how much there was.

    Attributes
    ----------
    stretches
        Whole runs, or unbroken parts of them, in the order read.
    tables
        A run of each table. Its other runs have the same channels and notes.
    """

    stretches: list[Chunk] = field(default_factory=list)
    tables: list[Run] = field(default_factory=list)
    runs: int = 0
    rows: int = 0
    note: str | None = None
    _channels: set[str] = field(default_factory=set)

    @property
    def room(self) -> int:
        """The healthy rows that may be kept."""
        return max(limits.TRAINING_VALUES // len(self._channels), limits.FEWEST_TRAINING_ROWS)

    def counting(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for run, own in groupby(chunks, key=lambda chunk: chunk.run):
            self.runs += 1
            if not self.tables or run.channels is not self.tables[-1].channels:
                self.tables.append(run)
                self._channels.update(stem(channel.name) for channel in run.channels)
            for chunk in own:
                self.rows += len(chunk)
                yield chunk


def sample(chunks: Iterable[Chunk], inputs: Sequence[str]) -> Sample:
    """Keep all the runs whole if there is room, and otherwise a sample. `inputs` are globs."""
    found, held = Sample(), deque[Chunk]()
    chunks = found.counting(chunks)
    for chunk in chunks:
        held.append(chunk)
        if found.rows > found.room:
            _choose(found, chain((held.popleft() for _ in range(len(held))), chunks), inputs)
            return found
    runs = (list(own) for _, own in groupby(held, key=lambda chunk: chunk.run))
    found.stretches = [concatenate(own) if own[1:] else own[0] for own in runs]
    return found


def _choose(found: Sample, chunks: Iterable[Chunk], inputs: Sequence[str]) -> None:
    health, modes, examples = _Health(), Modes(inputs), _Examples()
    recent: list[Tile] = []
    for tile in cut(chunks, max(found.room // _MOST_TILES, _SHORTEST_TILE)):
        follows = bool(recent) and recent[-1].number == tile.number - 1
        recent = [*recent[-_LEAD_IN:], tile] if follows else [tile]
        if _faulty_rows(tile):
            examples.see(recent, _FAULTY_PER_HEALTHY * found.room)
        else:
            health.see(tile, found.room)
            before = [earlier for earlier in recent[-2:-1] if not _faulty_rows(earlier)]
            modes.see([*before, tile], found.room // 2)

    kept = {*health.pool, *modes, *examples.firsts, *examples.pool}
    found.stretches = rejoin(kept)
    if (rows := sum(map(len, kept))) < found.rows:
        found.note = (
            f"learnt from {rows:,} of the {found.rows:,} rows, in {len(found.stretches):,}"
            " unbroken stretches chosen from all over the data and for their rare modes"
        )
        if examples.begun:
            with_start = sum(examples.begun.get(tile.number, 0) for tile in kept)
            found.note += f", with {with_start:,} of {examples.seen.total():,} labelled examples"


def _spread(number: int) -> float:
    """Return a rank from 0 to 1. The numbers below any rank lie evenly, and follow no cycle."""
    return number * _GOLDEN % 1


def _faulty_rows(tile: Tile) -> int:
    labels = tile.rows.labels
    return int(np.array([*map(bool, labels.sets)])[labels.codes].sum()) if labels else 0


class _Health:
    """Keeps stretches long enough to show a cycle. A short run is one stretch."""

    def __init__(self) -> None:
        self.pool = Pool()
        self._stretch, self._rows, self._next = -1, 0, -1

    def see(self, tile: Tile, room: int) -> None:
        longest = max(room // _FEWEST_STRETCHES, _SHORTEST_STRETCH)
        if tile.number != self._next or self._rows >= longest:
            self._stretch, self._rows = self._stretch + 1, 0
        self.pool.offer((_spread(self._stretch), self._rows), [tile], len(tile), room)
        self._rows, self._next = self._rows + len(tile), tile.number + 1


class _Examples:
    """Keeps the start of every example before the rest of any, and of rare faults first.

    Attributes
    ----------
    firsts
        The start of the first example of each set of faults, which is kept whatever the room.
    begun
        By the number of a tile, how many examples begin in it.
    """

    def __init__(self) -> None:
        self.pool = Pool()
        self.firsts: list[Tile] = []
        self.seen: Counter[frozenset[str]] = Counter()
        self.begun: dict[int, int] = {}
        self._earlier = self._depth = self._values = 0

    def see(self, recent: Sequence[Tile], room: int) -> None:
        """Look at the last of the `recent` tiles, which has faulty rows."""
        tiles, self._depth = recent[-1:], self._depth + 1
        if onsets := _onsets(recent):
            tiles, self._depth = recent, 0
            self._earlier = min(self.seen[faults] for faults in onsets)
            self.seen.update(onsets)
            self.begun[recent[-1].number] = len(onsets)
        if self._earlier or self._depth > _HEAD:
            rank = max(self._depth, _HEAD), self._earlier * _spread(self._earlier), self._depth
            faulty, rows = sum(map(_faulty_rows, tiles)), sum(map(len, tiles))
            self.pool.offer(rank, tiles, faulty + _FAULTY_PER_HEALTHY * (rows - faulty), room)
            return
        self.firsts += tiles
        self._values += sum(tile.rows.values.size for tile in tiles)
        if self._values > limits.WHOLE_VALUES:
            raise InputError(
                f"one example of each of {len(self.seen):,} sets of faults is already past the"
                f" limit of {limits.WHOLE_VALUES:,} values; are the labels names of faults?"
            )


def _onsets(recent: Sequence[Tile]) -> list[frozenset[str]]:
    """Return each set of faults that begins in the last tile."""
    sets: list[frozenset[str]] = []
    for rows in (*(tile.rows[-1:] for tile in recent[-2:-1]), recent[-1].rows):
        assert rows.labels
        codes = rows.labels.codes
        sets += [rows.labels.sets[code] for code in codes[np.diff(codes, prepend=-1) != 0]]
    changes = [faults for faults, _ in groupby(sets)]
    return [faults for faults in changes[len(recent) > 1 :] if faults]
