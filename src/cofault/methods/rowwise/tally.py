"""Running sums over the rows that claimed a cause, and what they show."""

import numpy as np

from cofault.findings import ChannelEvidence
from cofault.methods.arithmetic import added
from cofault.methods.rowwise.claims import Cause, Claims
from cofault.methods.telling import most_blamed
from cofault.telemetry.chunks import Channel, Rows
from cofault.types import Floats, Ints

_FLAT_ROWS = 8
_CLOSE_VOTE = 0.5


class Tally:
    """The evidence for one finding, in constant memory."""

    def __init__(self, cause: Cause, spread: Floats) -> None:
        self._cause = cause
        self._channels = np.array(cause.channels or np.flatnonzero(~np.isnan(spread)))
        self._spread = spread[self._channels]
        self._rows = 0
        self._confidence: Floats = np.zeros(())
        self._votes: Floats = np.zeros(len(cause.rivals))
        self._sums: Floats = np.zeros((5, len(self._channels)))
        self._lowest = self._highest = np.full(len(self._channels), np.nan)

    def add(self, rows: Rows, claims: Claims, cause: int, picked: Ints) -> None:
        """Count in the rows at the positions `picked`."""
        cells = np.ix_(picked, self._channels)
        observed, expected = rows.values[cells], claims.expected[cells]
        error = (observed - expected) / self._spread
        known = ~np.isnan(error)
        blame = error**2 if claims.blame is None else claims.blame[cells]
        terms = np.stack([known, expected, error, error**2, blame], axis=1)
        self._sums = added(self._sums, np.where(known[:, None], terms, 0))
        self._confidence = added(self._confidence, claims.confidence[picked, cause])
        if self._cause.rivals and claims.votes is not None:
            self._votes = added(self._votes, claims.votes[picked])
        self._lowest = np.fmin(self._lowest, np.fmin.reduce(observed))
        self._highest = np.fmax(self._highest, np.fmax.reduce(observed))
        self._rows += len(picked)

    def naming(self) -> tuple[str | None, float, tuple[str, ...]]:
        """Return the finding's name, confidence and alternatives."""
        cause, confidence = self._cause, float(self._confidence / self._rows)
        if not self._votes.any():
            return cause.fault, confidence, ()
        shares = self._votes / self._votes.sum()
        best, *rest = np.argsort(-shares, kind="stable")
        close = (cause.rivals[at] for at in rest if shares[at] >= _CLOSE_VOTE * shares[best])
        return cause.rivals[best], confidence * float(shares[best]), tuple(filter(None, close))

    def evidence(self, channels: tuple[Channel, ...]) -> tuple[ChannelEvidence, ...]:
        """Return the channels most to blame, the strongest first."""
        count, *_, blame = self._sums
        shown = [at for at in most_blamed(np.where(count, blame, -np.inf)) if count[at]]
        return tuple(self._departure(at, channels[self._channels[at]].name) for at in shown)

    def _departure(self, at: int, name: str) -> ChannelEvidence:
        usual, (expected, shift, scatter) = float(self._spread[at]), self._moments(at)
        if abs(shift) >= max(scatter - 1, 1):
            observed = float(np.clip(expected + shift * usual, self._lowest[at], self._highest[at]))
            return ChannelEvidence(name, "high" if shift > 0 else "low", observed, expected)
        if self._lowest[at] == self._highest[at] and self._rows >= _FLAT_ROWS:
            return ChannelEvidence(name, "flat", 0.0, usual)
        if scatter > 1.5:
            return ChannelEvidence(name, "noisy", scatter * usual, usual)
        return ChannelEvidence(name, "inconsistent", expected + shift * usual, expected)

    def _moments(self, at: int) -> tuple[float, float, float]:
        """Return the mean expected value, and the standardised error's mean and deviation."""
        expected, shift, square = (self._sums[1:4, at] / max(self._sums[0, at], 1)).tolist()
        return expected, shift, max(square - shift**2, 0) ** 0.5
