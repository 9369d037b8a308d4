"""Keeps count of what a judge could not check, so that silence is not taken for health."""

from collections import Counter

import numpy as np

from cofault.episodes.coverage import FEWEST_ROWS, Outages
from cofault.methods.rowwise.claims import Claims, Rules
from cofault.methods.stillness import FROZEN, Stillness
from cofault.methods.telling import remarks
from cofault.telemetry.chunks import Channel, Rows
from cofault.types import Bools

_ENOUGH = 0.75
"""The share of its cells that must be checked for a quiet run to be healthy."""


class Coverage:
    """The rows of one run, and how many of them were checked for each channel."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._rows = self._checked = 0
        self._known = np.zeros(len(rules.spread), int)
        self._stillness = Stillness(len(rules.spread))
        self._watched = ~np.isnan(rules.spread)
        self._outages = Outages(int(self._watched.sum()))
        self._strayed = np.zeros(len(rules.spread), bool)
        self._doubts: Counter[str] = Counter()

    def add(self, rows: Rows, claims: Claims, known: Bools) -> None:
        self._rows += len(rows)
        self._checked += int(claims.checked.sum())
        self._known += known.sum(axis=0)
        self._stillness.add(rows.values)
        self._outages.add(rows.values[:, self._watched])
        if self._rules.bounds is not None:
            low, high = self._rules.bounds
            self._strayed |= (((rows.values < low) | (rows.values > high)) & known).any(axis=0)
        self._doubts += Counter({why: int(at.sum()) for why, at in claims.doubts.items()})

    def verdict(self, channels: tuple[Channel, ...]) -> tuple[bool, tuple[str, ...]]:
        """Say whether enough was checked to call a quiet run healthy, and what was not."""
        rules, watched = self._rules, self._watched
        notes = [f"{count} rows {why}" for why, count in sorted(self._doubts.items())]
        if unchecked := self._rows - self._checked:
            notes.append(f"{unchecked} of {self._rows} rows could not be checked")
        if self._checked < (fewest := max(FEWEST_ROWS, rules.persistence)):
            notes.append(f"too short to judge: {self._checked} rows checked, {fewest} needed")
            return False, tuple(notes)

        def named(marked: Bools) -> list[str]:
            return [channels[at].name for at in np.flatnonzero(marked & watched)]

        scarce = named(self._known < _ENOUGH * self._checked)
        notes += remarks({"unchecked for want of values, in much of the run": scarce})
        warnings = {"far outside the range seen in health": named(self._strayed)}
        if rules.frozen_after is not None:
            frozen = self._stillness.longest >= rules.frozen_after
            warnings[FROZEN] = named(frozen)
        doubted = any(warnings.values()) or self._doubts.total() >= rules.persistence
        doubted |= self._outages.are_unusual(self._rows, 0)
        enough = bool(self._known[watched].mean() >= _ENOUGH * self._rows)
        return enough and not doubted, (*notes, *remarks(warnings))
