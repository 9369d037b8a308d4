"""Streams a long table in which a few rows come late, as packets do that were sent again."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from cofault.telemetry.block import Block, stack

_FEW = 0.1


def longest_delay(blocks: Iterable[Block], most_rows: int) -> float | None:
    """Return the most seconds by which a row trails one above it.

    Return None unless each run is unbroken, few rows are late, and to wait for them means holding
    no more than `most_rows`.
    """
    delay = seconds = 0.0
    rows, behind, last_run = 0, 0, -np.inf
    pieces = (piece for block in blocks for piece in block.by_run())
    for run, own in groupby(pieces, key=lambda piece: piece.runs[0]):
        if run < last_run:
            return None
        last_run, latest, earliest = run, -np.inf, np.inf
        for piece in own:
            above = np.maximum.accumulate(np.concatenate([[latest], piece.times]))
            delays = above[:-1] - piece.times
            delay, behind = max(delay, delays.max()), behind + int((delays >= 0).sum())
            rows, latest, earliest = rows + len(piece), above[-1], min(earliest, piece.times.min())
        seconds += latest - earliest
    return delay if behind <= _FEW * rows and delay * rows <= most_rows * seconds else None


def in_order(blocks: Iterable[Block], delay: float) -> Iterator[Block]:
    """Sort the rows, holding each back until no earlier one can follow."""
    held: list[Block] = []
    for block in blocks:
        rows = stack([*held, block], "sorted").by_time()
        waiting = (rows.runs == rows.runs[-1]) & (rows.times[-1] - rows.times <= delay)
        if not waiting.all():
            yield rows[: waiting.argmax()]
        held = [rows[waiting]]
    yield from held
