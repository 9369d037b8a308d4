"""Keeps spells, cases and episodes until their findings can no longer change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from math import inf

from cofault.findings import Finding
from cofault.methods.superposition.tracking.casebook import Case, Casebook
from cofault.methods.superposition.tracking.spell import Spell
from cofault.methods.superposition.tracking.writer import Writer

LONGEST_WAIT = 4096
"""In a spell that goes on, whatever has been over for so many rows is written without its end."""


class Register:
    """`episodes` holds the watch's findings on closed episodes, until they are written."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self.spells: list[Spell] = []
        self.episodes: dict[int, Finding] = {}
        self._settled: list[Finding] = []

    def take_settled(self) -> list[Finding]:
        settled, self._settled = self._settled, []
        return settled

    def unsettled(
        self, book: Casebook, spells: Sequence[Spell], lasting: Mapping[int, Finding], rows: int
    ) -> list[Finding]:
        """Write all that is still kept as it stands after so many rows, and change nothing."""
        episodes = {**self.episodes, **lasting}
        findings, cases = [], [case for case in book.cases if case.setting]
        for spell, earlier in _with_cases(spells, book):
            apart, placed = self._write(spell, earlier, episodes)
            findings += apart
            cases += placed
        return findings + self._writer.on_cases(cases, book, rows)

    def settle(self, book: Casebook, horizon: int, *, last_goes_on: bool) -> None:
        """Write what no verdict on the rows from `horizon` on can change."""
        while len(self.spells) > last_goes_on:
            spell, cases = next(_with_cases(self.spells, book))
            sure = (book.is_firm(case) and case.last_seen.row >= spell.start for case in cases)
            if not all(s or book.is_past(c, horizon) for s, c in zip(sure, cases, strict=True)):
                break
            self._close(self.spells.pop(0), cases, cases)
        past = [case for case in book.cases if case.setting and book.is_past(case, horizon)]
        self._hand_over(book, past, horizon)

    def thin(self, book: Casebook, horizon: int) -> None:
        """Write what has long been over in a spell that goes on, or it would pile up."""
        spell, long_ago = self.spells[-1], horizon - LONGEST_WAIT
        if spell.start >= long_ago:
            return
        self.settle(book, horizon, last_goes_on=True)
        cases = [case for case in book.cases if book.is_firm(case) or book.is_past(case, horizon)]
        old = [c for c in cases if c.start.row >= spell.start and book.is_past(c, long_ago)]
        if not _faults(spell, cases):
            # The open episode stands for them. One must remain, to speak for it beside a name.
            old = old[1:]
        closed = [episode for episode, row in spell.recoveries.items() if row < long_ago]
        self._close(spell, cases, old, closed)
        self._hand_over(book, old, horizon)
        for episode in closed:
            del spell.alarms[episode], spell.recoveries[episode]
        # Only the first surprise after the start of each case can date its detection.
        firsts = {
            min((s for s in spell.surprises if s >= c.start), default=None) for c in book.cases
        }
        spell.surprises = [s for s in spell.surprises if s in firsts or s.row >= long_ago]

    def _close(
        self,
        spell: Spell,
        company: Sequence[Case],
        cases: Sequence[Case],
        closed: Sequence[int] | None = None,
    ) -> None:
        """Settle the `closed` episodes of a spell, or all, and fix the setting of some cases."""
        numbers = spell.alarms if closed is None else closed
        episodes = {number: self.episodes.pop(number) for number in numbers}
        faults = _faults(spell, company)
        apart = self._writer.on_episodes(spell, faults, episodes)
        self._settled += apart
        for case in cases:
            if not case.setting:
                case.setting = self._writer.setting(case, spell, faults, episodes, bool(apart))

    def _write(
        self, spell: Spell, cases: Sequence[Case], episodes: Mapping[int, Finding]
    ) -> tuple[list[Finding], list[Case]]:
        own, faults = {number: episodes[number] for number in spell.alarms}, _faults(spell, cases)
        apart = self._writer.on_episodes(spell, faults, own)
        return apart, [
            replace(case, setting=self._writer.setting(case, spell, faults, own, bool(apart)))
            for case in cases
            if not case.setting and case.start.row >= spell.start
        ]

    def _hand_over(self, book: Casebook, cases: Sequence[Case], rows: int) -> None:
        self._settled += self._writer.on_cases(cases, book, rows)
        for case in cases:
            book.cases.remove(case)
            for spell in self.spells:
                if case.cause is not None and spell.start <= case.last_seen.row:
                    spell.faults.add(case.cause)


def _with_cases(spells: Sequence[Spell], book: Casebook) -> Iterator[tuple[Spell, list[Case]]]:
    """Yield each spell with the cases that began in it or before it."""
    for spell, stop in zip_longest(spells, (spell.start for spell in spells[1:])):
        yield (
            spell,
            [case for case in book.cases if case.start.row < (inf if stop is None else stop)],
        )


def _faults(spell: Spell, cases: Sequence[Case]) -> tuple[int, ...]:
    """Return the faults named in a spell. One that comes in pulses is one case through many."""
    causes = (case.cause for case in cases if case.last_seen.row >= spell.start)
    return tuple(sorted(spell.faults | {cause for cause in causes if cause is not None}))
