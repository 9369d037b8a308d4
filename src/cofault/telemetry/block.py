"""Rows of a table once they are numbers, and before they are cut into runs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cofault.telemetry import limits
from cofault.telemetry.chunks import Channel, Clock
from cofault.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Block:
    """Row i is of run `runs[i]` and holds the set of faults numbered `labels[i]`."""

    times: Floats
    values: Floats
    runs: Ints
    labels: Ints

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | Ints | Bools) -> "Block":
        return Block(self.times[rows], self.values[rows], self.runs[rows], self.labels[rows])

    def by_time(self) -> "Block":
        """Return the rows sorted by run, and within each by time."""
        order = np.lexsort((self.times, self.runs))
        return self if (order[1:] > order[:-1]).all() else self[order]

    def by_run(self) -> Iterator["Block"]:
        """Yield each stretch of rows of one run."""
        starts = np.flatnonzero(np.diff(self.runs, prepend=-2)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(self)], strict=False):
            yield self[start:stop]


def stack(blocks: Iterable[Block], job: str) -> Block:
    """Return the rows of all blocks as one, which `job` needs."""
    parts, values = [], 0
    for block in blocks:
        parts.append(block)
        values += block.values.size
        limits.check_whole(values, job)
    if len(parts) == 1:
        return parts[0]
    return Block(*(np.concatenate([vars(p)[name] for p in parts]) for name in vars(parts[0])))


@dataclass
class Recording:
    """All that one table, or several joined, has to say.

    Attributes
    ----------
    blocks
        Yields the rows with each run unbroken and in order of time.
    runs, faults
        What the codes in the blocks stand for. `faults` is None if there are no labels.
    shifted
        Whether the times were written with an offset from UTC.
    kept
        How many values it holds in memory.
    """

    source: str
    runs: list[str]
    channels: tuple[Channel, ...]
    ignored: dict[str, str]
    faults: list[frozenset[str]] | None
    clock: Clock
    time_column: str | None
    shifted: bool
    span: tuple[float, float]
    notes: dict[str, str]
    blocks: Callable[[], Iterator[Block]]
    kept: int
    has_runs: bool

    def moved_to_disk(self, scratch: Callable[[], Path]) -> "Recording":
        """Return the same recording with its rows in temporary files."""
        paths = []
        for block in self.blocks():
            paths.append(scratch().with_suffix(".npz"))
            np.savez(paths[-1], **vars(block))
        return replace(self, blocks=lambda: map(_stored_block, paths), kept=0)


def _stored_block(path: Path) -> Block:
    with np.load(path) as arrays:
        return Block(**arrays)
