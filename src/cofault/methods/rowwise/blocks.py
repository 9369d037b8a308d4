"""Hands rows to a judge in whole ticks, so that no result depends on how they arrive."""

from collections.abc import Iterator

import numpy as np

from cofault.healthy.columns import by_tick
from cofault.healthy.tuning import TICK
from cofault.methods.rowwise.claims import Claims, Judge
from cofault.telemetry.chunks import Rows
from cofault.types import Floats

_MOST_CELLS = 2**16
# Readings are cut off here, so that sums of their squares stay finite.
LARGEST = 1e60


def product(values: Floats, weights: Floats) -> Floats:
    """Return `values @ weights` for whole ticks of rows, with the same bits for any number."""
    ticks = by_tick(np.ascontiguousarray(values))
    return (ticks @ np.ascontiguousarray(weights)).reshape(len(values), weights.shape[1])


def claims_of(judge: Judge, rows: Rows) -> Claims:
    """Judge any number of rows in one call. Unless they fill whole ticks, they end the run."""
    count, width = rows.values.shape
    size = count + -count % TICK
    values, fresh = np.full((size, width), np.nan), np.zeros((size, width), bool)
    np.clip(rows.values, -LARGEST, LARGEST, out=values[:count], dtype=float)
    fresh[:count] = rows.fresh
    times = np.append(rows.times, np.repeat(rows.times[-1:], size - count))
    claims = judge.judge(Rows(times, values, fresh))
    return Claims(
        claims.claimed[:count] & claims.checked[:count, None],
        claims.confidence[:count],
        claims.expected[:count],
        claims.checked[:count],
        None if claims.blame is None else claims.blame[:count],
        None if claims.votes is None else claims.votes[:count],
        {reason: doubted[:count] for reason, doubted in claims.doubts.items()},
    )


class Blocks:
    """Cuts one run into blocks of bounded size, and holds back the rows that fill no tick."""

    def __init__(self, width: int) -> None:
        self._size = TICK * max(1, _MOST_CELLS // (TICK * width))
        self._held = Rows(np.empty(0), np.empty((0, width)), np.empty((0, width), bool))

    def feed(self, rows: Rows) -> Iterator[Rows]:
        rows = _joined(self._held, rows) if len(self._held) else rows
        whole = len(rows) - len(rows) % TICK
        # Joining copies, so that the rest of the chunk can be freed.
        self._held = _joined(rows[whole:])
        return (rows[at : min(at + self._size, whole)] for at in range(0, whole, self._size))

    def finish(self) -> Iterator[Rows]:
        rest, self._held = self._held, self._held[:0]
        return iter([rest] if len(rest) else [])


def _joined(*parts: Rows) -> Rows:
    return Rows(
        np.concatenate([part.times for part in parts]),
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.fresh for part in parts]),
    )
