"""Notices when no rows come, since no data is not good health."""

from cofault.live.ledger import Ledger

_LEAST_SECONDS = 10.0
_STEPS = 4
_ROWS_FOR_A_PACE = 8


class Silence:
    """Speaks up after `seconds`, and again whenever the silence has doubled.

    By default that is four of the model's steps, or of the source's own if it is faster, but at
    least ten seconds. Rows that are left out do not break a silence.
    """

    def __init__(
        self, step: float | None, seconds: float | None, now: float, ledger: Ledger
    ) -> None:
        self._step, self._asked, self._ledger = step or 0.0, seconds, ledger
        self._began = self._latest = now
        self._rows, self._reported = 0, 0.0

    def see(self, rows: int, now: float) -> float | None:
        """Given the rows accepted so far, return the seconds of silence if there are too many."""
        quiet = now - self._latest
        if rows > self._rows:
            if self._reported:
                self._ledger.note(f"data again, after {quiet:.0f} s of silence")
            self._began = self._began if self._rows else now
            self._rows, self._latest, self._reported = rows, now, 0.0
        elif quiet >= max(self._limit(), 2 * self._reported):
            self._reported = quiet
            self._ledger.note(
                f"silence: no new data for {quiet:.0f} s, so nothing is being checked"
            )
        return quiet if self._reported else None

    def _limit(self) -> float:
        step = self._step if self._rows else 0.0
        if self._rows >= _ROWS_FOR_A_PACE:
            pace = (self._latest - self._began) / (self._rows - 1)
            step = min(step or pace, pace)
        return self._asked or max(_LEAST_SECONDS, _STEPS * step)
