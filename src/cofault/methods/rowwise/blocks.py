"""Hands rows to a judge in whole ticks, so that no result depends on how they arrive."""

from collections.abc import Iterator

import numpy as np

from cofault.healthy.record import LARGEST
from cofault.healthy.tuning import TICK
from cofault.methods.rowwise.claims import Claims, Judge
from cofault.telemetry.chunks import Rows

_MOST_CELLS = 2**16


def bounded(rows: Rows) -> Rows:
    """Return rows as a judge takes them: in double precision, and never too large to square."""
    return Rows(rows.times, np.clip(rows.values, -LARGEST, LARGEST, dtype=float), rows.fresh)


def claims_of(judge: Judge, rows: Rows) -> Claims:
    """Judge any number of `bounded` rows. Unless they fill whole ticks, they end the run."""
    count, width = rows.values.shape
    if lacking := -count % TICK:
        blank = np.full((lacking, width), np.nan)
        rows = _joined(
            rows, Rows(rows.times[-1:].repeat(lacking), blank, np.zeros(blank.shape, bool))
        )
    claims = judge.judge(rows)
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
