"""Puts rows in order of time, and samples that belong together on one row."""

from dataclasses import dataclass, replace

import numpy as np

from cofault.telemetry.block import Block
from cofault.types import Bools, Floats, Ints

MANY_REPEATS = 0.3
"""The share of rows above which repeated stamps are a layout, and no longer an accident."""

_SHORTEST_RUN = 8


def usual_step(times: Floats, fewest: int = 1) -> float | None:
    """Return the seconds between rows where none is lost, if `fewest` steps show it."""
    steps = np.sort(times[1:] - times[:-1])
    steps = steps[steps.searchsorted(0, "right") :]
    if len(steps) < fewest:
        return None
    short = steps[len(steps) // 4]
    close = steps[steps.searchsorted(0.7 * short) : steps.searchsorted(1.6 * short, "right")]
    return float(f"{close.sum() / len(close):.5g}")


@dataclass
class Survey:
    """Sees a table's rows go by, and tells whether they can be taken as they come."""

    rows: int = 0
    repeats: int = 0
    in_order: bool = True
    span: tuple[float, float] = (np.inf, -np.inf)
    _last: tuple[int, float] = (-2, 0.0)

    def see(self, block: Block) -> None:
        # Runs are numbered as they first appear, so a falling number is a run that resumes.
        runs = np.diff(block.runs, prepend=self._last[0])
        steps = np.diff(block.times, prepend=self._last[1])[runs == 0]
        self.in_order &= not ((runs < 0).any() or (steps < 0).any())
        self.repeats += int((steps == 0).sum())
        self.rows += len(block)
        self.span = min(self.span[0], block.times.min()), max(self.span[1], block.times.max())
        self._last = int(block.runs[-1]), float(block.times[-1])


def repeated(block: Block) -> Bools:
    """Return, for each row of a sorted block but the first, whether it has the time above it."""
    return np.asarray((np.diff(block.times) == 0) & (np.diff(block.runs) == 0))


def clashes(block: Block, measured: Bools) -> float:
    """Return the share of a sorted block's rows that give other readings for the same time."""
    rows = np.flatnonzero(repeated(block))
    differ = np.abs(block.values[rows + 1] - block.values[rows])[:, measured] > 0
    return float(differ.any(axis=1).sum() / max(len(block), _SHORTEST_RUN))


def restarts(block: Block) -> Ints | None:
    """Number the recordings that were pasted one below another, if there are several."""
    starts = np.flatnonzero(np.diff(block.times, prepend=np.inf) < 0)
    lengths = np.diff(starts, append=len(block))
    if len(starts) < 2 or lengths.min() < _SHORTEST_RUN:
        return None
    first, last = block.times[starts], block.times[starts + lengths - 1]
    overlap = np.minimum(last[1:], last[:-1]) - np.maximum(first[1:], first[:-1])
    shorter = np.minimum((last - first)[1:], (last - first)[:-1])
    return np.repeat(np.arange(len(starts)), lengths) if (overlap > shorter / 2).all() else None


def spread(block: Block) -> Block:
    """Space out evenly the rows of one run that share a stamp too coarse for their rate."""
    stamps, first, counts = np.unique(block.times, return_index=True, return_counts=True)
    tick = usual_step(stamps) or 0.0
    within = np.arange(len(block)) - np.repeat(first, counts)
    room = np.minimum(np.diff(stamps, append=np.inf), tick)
    step = room / np.maximum(counts, np.median(counts))
    # A recording starts at any moment of its first tick.
    within[: counts[0]] += max(int(np.median(counts)) - counts[0], 0)
    return replace(block, times=block.times + within * np.repeat(step, counts))


def shared_times(times: Floats, anchors: Floats) -> Floats:
    """Give samples taken in one cycle of the busiest channel the time of the first among them.

    `times` are sorted, and `anchors` are that channel's. Cycles are cut where samples are fewest.
    """
    anchors = np.unique(anchors)
    step = usual_step(anchors)
    if step is None:
        return times
    above = anchors[np.maximum(anchors.searchsorted(times, "right") - 1, 0)]
    phases = np.sort((times - above) / step % 1)
    lulls = np.diff(phases, append=1.0)
    lull = len(lulls) - 1 - int((lulls[::-1] > 0.9 * lulls.max()).argmax())
    early = (1 - phases[lull] - lulls[lull] / 2) * step
    edges = anchors - np.minimum(early, np.diff(anchors, prepend=-np.inf) / 2)
    cycle = np.maximum(edges.searchsorted(times, "right") - 1, 0)
    # Where the busiest channel falls silent, the cycles go on at its usual step.
    missed = np.floor((times - anchors[cycle] + early) / step)
    missed[(missed > 0) & (np.diff(anchors, append=np.inf)[cycle] < 1.5 * step)] = 0
    starts = (np.diff(cycle, prepend=-1) != 0) | (np.diff(missed, prepend=0) != 0)
    return np.asarray(times[starts][np.cumsum(starts) - 1])


def aligned(block: Block, measured: Bools) -> Block:
    """Merge the rows of one sorted run that each hold a part of the channels."""
    known = ~np.isnan(block.values)
    busiest = (known.sum(axis=0) * measured).argmax()
    times = shared_times(block.times, block.times[known[:, busiest]])
    merged = merge(replace(block, times=times))
    moved = known[np.diff(times, prepend=np.nan) == 0][:, measured].sum()
    lost = known[:, measured].sum() - (~np.isnan(merged.values[:, measured])).sum()
    return merged if lost < 0.25 * moved else block


def merge(block: Block) -> Block:
    """Make one row of a sorted block's rows of the same time, with each channel's first sample."""
    first = np.concatenate([[True], ~repeated(block)])
    if first.all():
        return block
    merged = block[first]
    rows, channels = np.nonzero(~np.isnan(block.values[::-1]))
    merged.values[(np.cumsum(first) - 1)[::-1][rows], channels] = block.values[::-1][rows, channels]
    return merged
