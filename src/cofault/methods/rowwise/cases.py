"""One cause's claims, to findings that open after persistence and close on recovery.

A case has a height, which each claim raises and each quiet row lowers. It starts where the height
left zero, opens when it is high enough, and ends at its peak once it has fallen far enough.
"""

from dataclasses import dataclass, replace

import numpy as np

from cofault.findings import Finding
from cofault.methods.rowwise.claims import CLAIM_WORTH, Claims, Rules
from cofault.methods.rowwise.tally import Tally
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Bools


@dataclass
class Case:
    """Claims of one cause that follow closely on each other. Times are in seconds."""

    start: float
    peaked: float
    detected: float | None = None
    height: int = 0
    peak: int = 0
    tally: Tally | None = None
    ended: bool = False

    def finding(self, channels: tuple[Channel, ...], clock: Clock) -> Finding:
        assert self.tally and self.detected is not None
        fault, confidence, alternatives = self.tally.naming()
        return Finding(
            fault,
            start=clock.time(self.start),
            detected=clock.time(self.detected),
            end=clock.time(self.peaked) if self.ended else None,
            confidence=confidence,
            channels=self.tally.evidence(channels),
            alternatives=alternatives,
        )


class Cases:
    """The casebook of one run, with at most one case going on for each cause."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._opening = CLAIM_WORTH * rules.persistence
        self._closing = max(rules.patience, self._opening)
        self._current: dict[int, Case] = {}

    def feed(self, rows: Rows, claims: Claims, known: Bools) -> list[Case]:
        closed, claimed = [], np.flatnonzero(claims.claimed.any(axis=0)).tolist()
        for cause in sorted({*self._current, *claimed}):
            channels = self._rules.causes[cause].channels
            counted = known[:, channels].any(axis=1) if channels else claims.checked
            closed += self._follow(cause, rows, claims, np.asarray(counted))
        return closed

    def opened(self) -> list[Case]:
        return [case for case in self._current.values() if case.detected is not None]

    def _follow(self, cause: int, rows: Rows, claims: Claims, counted: Bools) -> list[Case]:
        places = np.flatnonzero(counted)
        hits = np.flatnonzero(claims.claimed[places, cause])
        quiet = np.diff(hits, prepend=-1, append=len(places)) - 1
        picked = places[hits]
        case, first, closed = self._current.pop(cause, None), 0, []

        def count_in(case: Case, stop: int) -> None:
            case.tally = case.tally or Tally(self._rules.causes[cause], self._rules.spread)
            if stop > first:
                case.tally.add(rows, claims, cause, picked[first:stop])

        times = [*rows.times[picked].tolist(), None]
        for at, (before, time) in enumerate(zip(quiet.tolist(), times, strict=True)):
            if case and before:
                case.height -= before
                if case.detected is None:
                    case = case if case.height > 0 else None
                elif case.peak - case.height >= self._closing:
                    count_in(case, at)
                    closed.append(replace(case, ended=True))
                    case = None
            if time is None:
                break
            if not case:
                case, first = Case(time, time), at
            case.height += CLAIM_WORTH
            if case.height > case.peak:
                case.peak, case.peaked = case.height, time
                if case.detected is None and case.height >= self._opening:
                    case.detected = time
        if case:
            count_in(case, len(picked))
            self._current[cause] = case
        return closed
