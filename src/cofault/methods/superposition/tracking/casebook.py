"""Joins the verdicts on successive segments into one record for each cause."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from cofault.findings import Time
from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.tracking.channels import DISTURBED
from cofault.methods.superposition.tracking.recent import Moment, RecentRows
from cofault.methods.superposition.tracking.symptoms import Tally
from cofault.methods.superposition.tracking.verdict import STRONG_GAIN, Sighting, Verdict
from cofault.types import Floats

FADED_ROWS = 24
"""A fault unseen for this long, while others go on, has cleared."""
FIRM_ROWS, FIRM_GAIN = 40, 3.0
"""What it takes for a case to be ended, not withdrawn, when the next segment does without it."""

Cause: TypeAlias = int | None
"""A known fault by its position, or None for whatever no known fault explains."""


class Setting(NamedTuple):
    """What a case takes from its spell. It is not `shown` if an episode tells the same story."""

    shown: bool
    start: Time
    detected: Time
    faults: tuple[int, ...]


@dataclass(eq=False)
class Case:
    """The record of one cause.

    Attributes
    ----------
    gain
        The most that the name gained in one segment; a sum would count one misfit many times.
        For an unknown cause, the leftovers so far.
    shares
        For an unknown cause, each channel's share in it.
    rivals
        By pattern, the rows for which it was an alternative.
    setting
        None until the spell in which it began is settled.
    """

    cause: Cause
    start: Moment
    noticed: Moment
    last_seen: Moment
    tally: Tally
    shares: Floats
    gain: float = 0.0
    rows: int = 0
    ended: bool = False
    rivals: Counter[int] = field(default_factory=Counter)
    setting: Setting | None = None


class Casebook:
    """The unsettled cases of one run, in the order in which they were opened."""

    def __init__(self, knowledge: Knowledge, recent: RecentRows) -> None:
        self._knowledge, self._recent = knowledge, recent
        self._open: dict[Cause, Case] = {}
        self._ended: dict[Cause, Case] = {}
        self._noticed: dict[Cause, Moment] = {}
        self.cases: list[Case] = []

    def note(self, verdict: Verdict, now: Moment) -> None:
        """Remember when each cause first came into view, before its rows go on record."""
        self._noticed = {cause: self._noticed.get(cause, now) for cause in self._causes(verdict)}

    def enter(self, verdict: Verdict, now: Moment) -> None:
        """Record the final verdict on a segment."""
        causes = self._causes(verdict)
        newcomers = [cause for cause in causes if cause is not None and cause not in self._open]
        for cause, sighting in causes.items():
            self._extend(cause, verdict, sighting, now)
        unknown = self._open.get(None)
        if unknown and None not in causes and not self.is_firm(unknown):
            # What was briefly unknown now has its name.
            for case in (self._open[cause] for cause in newcomers):
                if case.start.row == verdict.start:
                    case.start, case.noticed = unknown.start, unknown.noticed
        for fault in (f for at in verdict.cleared for f in self._knowledge.patterns[at]):
            if fault in self._open:
                self._end(fault, keep=self._stands(self._open[fault], replaced=False))
        showing = [cause for cause in causes if not self._has_faded(cause, verdict.stop)]
        # Where nothing shows at all, as in an eclipse, it is for the watch to call a recovery.
        for cause in [cause for cause in self._open if showing and cause not in showing]:
            case = self._open[cause]
            if None in showing and self._is_hidden(cause, verdict):
                case.last_seen = self._recent.moment(verdict.stop - 1)
            else:
                self._end(
                    cause, keep=cause in causes or self._stands(case, replaced=bool(newcomers))
                )

    def end_all(self, last_affected: int) -> None:
        """Close every case, since the watch has seen a recovery after the given row."""
        for cause, case in list(self._open.items()):
            if case.start.row <= last_affected < case.last_seen.row:
                case.last_seen = self._recent.moment(last_affected)
            self._end(cause, keep=self._stands(case, replaced=False))
        self._noticed = {}

    def withdraw(self, since: int) -> None:
        """Strike out the cases that began at a row or later."""
        self.cases = [case for case in self.cases if case.start.row < since]
        self._open = {cause: case for cause, case in self._open.items() if case in self.cases}
        self._ended = {cause: case for cause, case in self._ended.items() if case in self.cases}

    def absolve(self, channel: int) -> None:
        """Strike out the open unknown case if it rests on a channel that only misreads."""
        if (case := self._open.get(None)) and case.shares.argmax() == channel:
            self._end(None, keep=False)

    def lull(self, cause: Cause) -> int:
        """Return the rows for which a cause may lie quiet and still be the same one."""
        return 0 if cause is None else 3 * self._knowledge.symptoms[cause].lull // 2

    def is_firm(self, case: Case) -> bool:
        """Tell whether a case can no longer be withdrawn."""
        rows = max(FIRM_ROWS, 2 * self._knowledge.library.shortest + 1)
        return case.rows >= rows and case.gain >= FIRM_GAIN

    def is_past(self, case: Case, row: int) -> bool:
        """Tell whether a case has ended, and a sighting from `row` on would begin another."""
        longest_gap = self.lull(case.cause) + self._knowledge.library.shortest
        return case.ended and row - case.last_seen.row > longest_gap

    def copy(self) -> Self:
        """Return a book in which verdicts can be tried out."""
        return deepcopy(self, {id(shared): shared for shared in (self._knowledge, self._recent)})

    def _causes(self, verdict: Verdict) -> dict[Cause, Sighting | None]:
        causes: dict[Cause, Sighting | None] = {
            fault: sighting
            for sighting in verdict.confirmed
            for fault in self._knowledge.patterns[sighting.pattern]
        }
        if verdict.unexplained > 1:
            causes[None] = None
        return causes

    def _has_faded(self, cause: Cause, now: int) -> bool:
        return now - self._open[cause].last_seen.row > max(self.lull(cause), FADED_ROWS)

    def _is_hidden(self, cause: Cause, verdict: Verdict) -> bool:
        """Tell whether something unknown covers a firm fault, whose channel is still disturbed."""
        if cause is None or not self.is_firm(self._open[cause]) or verdict.rules_out(cause):
            return False
        residuals = verdict.stretch.rows[-FADED_ROWS:, self._knowledge.strengths[cause].argmax()]
        return bool(np.nan_to_num(residuals**2, nan=np.inf).mean() > DISTURBED**2)

    def _stands(self, case: Case, *, replaced: bool) -> bool:
        """Tell whether a case that is over stays on record.

        A brief unknown one is mostly the rows in which a known fault comes or goes. If it is more,
        the watch has an episode for it.
        """
        plain = case.cause is not None and case.gain >= STRONG_GAIN
        return self.is_firm(case) or (plain and not replaced)

    def _extend(self, cause: Cause, verdict: Verdict, seen: Sighting | None, now: Moment) -> None:
        start, stop = (seen.start, seen.stop) if seen else verdict.unknown_rows
        case = self._open.get(cause) or self._begin(cause, start, self._noticed.pop(cause, now))
        case.last_seen = self._recent.moment(stop - 1)
        case.rows += stop - start
        case.tally.add(self._recent.readings(start, stop))
        case.rivals.update(dict.fromkeys(seen.rivals if seen else verdict.suspects, stop - start))
        if seen:
            case.gain = max(case.gain, seen.gain)
        else:
            case.gain, by_channel = case.gain + verdict.unexplained, verdict.leftover.by_channel
            case.shares = case.shares + by_channel / by_channel.max()

    def _begin(self, cause: Cause, row: int, noticed: Moment) -> Case:
        case = self._ended.pop(cause, None)
        if case is None or self.is_past(case, row):
            start, shape = self._recent.moment(row), self._knowledge.symptoms[0].shifts.shape
            case = Case(cause, start, max(noticed, start), start, Tally(shape), np.zeros(shape[1]))
            self.cases.append(case)
        case.ended = False
        self._open[cause] = case
        return case

    def _end(self, cause: Cause, *, keep: bool) -> None:
        case = self._open.pop(cause)
        if keep:
            case.ended = True
            self._ended[cause] = case
        else:
            self.cases.remove(case)
