"""Decides when the abnormal rows of a run are judged.

Rows gather in a window, which is looked at as it doubles and whenever its behaviour changes. Its
older part goes on record once there is enough after it. Every decision falls at a fixed row count,
so none depends on how the rows arrive.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from cofault.episodes import Blackout, Event, Seen
from cofault.findings import Finding
from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.libraries.base import Novelty
from cofault.methods.superposition.sentry import ROUND_ROWS
from cofault.methods.superposition.tracking.casebook import Casebook
from cofault.methods.superposition.tracking.recent import RecentRows
from cofault.methods.superposition.tracking.register import Register
from cofault.methods.superposition.tracking.segments import SHORTEST_PIECE, Segmenter
from cofault.methods.superposition.tracking.spell import Spell
from cofault.methods.superposition.tracking.verdict import Standing, Verdict, read_segment

BACKDATING = 256
"""The most rows before an alarm that are judged."""
UNPROMPTED_GAIN = 20.0
"""What a name must gain to stand although the watch raised no alarm."""
_DRAFTS_PER_DOUBLING = 2


@dataclass
class _Window:
    """The rows from `start` on, which are not yet on record."""

    start: int
    next_step: int
    next_look: int
    standing: Standing = field(default_factory=dict)
    hints: list[int] = field(default_factory=list)
    novelty: Novelty | None = None


class _Draft(NamedTuple):
    """The record as it would be if the window's rows from `start` up to `stop` went on it."""

    start: int
    stop: int
    casebook: Casebook
    suspects: tuple[int, ...]
    explained: bool


class Follower:
    def __init__(self, knowledge: Knowledge, register: Register) -> None:
        self.knowledge, self._library = knowledge, knowledge.library
        self._recent = RecentRows(knowledge)
        self._segmenter = Segmenter(knowledge, self._recent)
        self._window: _Window | None = None
        self._open: set[int] = set()
        self._recorded = 0
        self._round = (
            ROUND_ROWS if knowledge.sentry else knowledge.snapshots and knowledge.snapshots.period
        )
        self._next_patrol, self._patrolling = self._round or 0, False
        self.casebook = Casebook(knowledge, self._recent)
        self.register = register
        self._draft: _Draft | None = None
        self.checked = np.zeros(len(knowledge.channels), bool)

    @property
    def rows(self) -> int:
        return self._recent.stop

    @property
    def spells(self) -> list[Spell]:
        return self.register.spells

    def follow(self, seen: Seen) -> None:
        self._recent.add(seen)
        if not self.checked.all():
            self.checked |= ~np.isnan(seen.expected[:, self.knowledge.channels]).all(axis=0)
        heard: list[Blackout | Event] = [*seen.blackouts, *seen.events]
        for news in sorted(heard, key=lambda news: news.row):
            self._advance(news.row)
            if isinstance(news, Blackout):
                self._black_out(news)
            elif news.kind == "withdrawn":
                self._withdraw(news)
            else:
                self._hear(news)
        self._advance(self.rows)
        oldest = self.rows - BACKDATING - self._library.shortest
        oldest = min(oldest, self._window.start) if self._window else oldest
        self._recent.forget_before(oldest - self._library.lead_in)
        kept = len(self.spells), len(self.casebook.cases)
        if any(kept):
            horizon = self._window.start if self._window else max(oldest, self._recorded)
            going_on = bool(self._window) or self._patrolling
            self.register.settle(self.casebook, horizon, last_goes_on=going_on)
        if kept != (len(self.spells), len(self.casebook.cases)):
            self._draft = None

    def so_far(self, lasting: Mapping[int, Finding]) -> list[Finding]:
        """Return the unsettled findings, given those on the episodes that are open."""
        casebook, spells = self.casebook, self.spells
        if self._window and (draft := self._drafted(self._window)):
            casebook = draft.casebook
            spells = [*spells[:-1], replace(spells[-1], suspects=draft.suspects)]
        return self.register.unsettled(casebook, spells, lasting, self.rows)

    def finish(self) -> None:
        if self._window:
            self._conclude(self._window, self.rows)

    def _drafted(self, window: _Window) -> _Draft | None:
        """Read the window early: at every step after a change, and more seldom as that recedes.

        Once names explain it all, it is read only as it doubles.
        """
        spell, step = self.spells[-1], self._library.shortest
        changed = max([spell.start, *(at.row for at in (*spell.alarms.values(), *spell.surprises))])
        calm = min(self.rows - changed, self._library.longest)
        last = self._draft
        current = last and last.explained and last.start == window.start
        if last and current and self.rows < last.stop + min(last.stop - changed, calm):
            return last
        step <<= max((calm // (_DRAFTS_PER_DOUBLING * step)).bit_length() - 1, 0)
        start, stop = window.start, self.rows - (self.rows - window.start) % step
        if stop == start:
            return None
        if not (self._draft and self._draft.start == start and self._draft.stop >= stop):
            casebook, suspects, explained = self.casebook.copy(), spell.suspects, False
            for verdict in self._segmenter.read(start, stop, window.standing, window.hints):
                casebook.enter(verdict, self._recent.moment(stop - 1))
                suspects = _suspects(verdict) or suspects
                explained = bool(verdict.confirmed) and verdict.unexplained <= 1
            self._draft = _Draft(start, stop, casebook, suspects, explained)
        return self._draft

    def _hear(self, event: Event) -> None:
        since = max(event.since, event.row - BACKDATING)
        if event.kind == "closed":
            self._open.discard(event.episode)
            self.spells[-1].recoveries[event.episode] = event.row
            self.spells[-1].last_affected = max(self.spells[-1].last_affected, since)
            return
        self._open.add(event.episode)
        if self._window is None:
            start = min(max(since, self._recorded), event.row)
            self.spells.append(Spell(start))
            first = max(start + self._library.shortest, event.row + 1)
            look = start + self._library.longest // 8
            self._window, self._patrolling = _Window(start, first, look), False
        self.spells[-1].episodes += event.episode >= 0
        self.spells[-1].alarms[event.episode] = self._recent.moment(event.row)

    def _black_out(self, blackout: Blackout) -> None:
        for column in np.flatnonzero(self.knowledge.channels == blackout.channel).tolist():
            self._recent.black_out(column, blackout)
            self._draft = None
            if blackout.begins:
                self.casebook.absolve(column)

    def _withdraw(self, event: Event) -> None:
        spell = self.spells[-1]
        self._open.discard(event.episode)
        del spell.alarms[event.episode]
        spell.episodes, self._draft = spell.episodes - 1, None
        if not (spell.episodes or spell.alarms):
            self.casebook.withdraw(self.spells.pop().start)
            self.casebook.end_all(spell.start)
            self._window = None

    def _advance(self, stop: int) -> None:
        while self._round and self._next_patrol <= stop:
            self._step_until(self._next_patrol)
            if self._window is None and self._next_patrol - self._round >= self._recorded:
                self._patrol(self._next_patrol - self._round, self._next_patrol)
            self._next_patrol += self._round
        self._step_until(stop)

    def _patrol(self, start: int, stop: int) -> None:
        """Judge a round of rows, or a cycle, that the watch let pass."""
        if verdicts := self._unprompted(start, stop):
            if not self._patrolling:
                self.spells.append(Spell(start))
            for verdict in verdicts:
                self.casebook.enter(verdict, self._recent.moment(stop - 1))
            self._patrolling, self._recorded = True, stop
            self.register.thin(self.casebook, stop)
        elif self._patrolling:
            self.casebook.end_all(start - 1)
            self._patrolling = False

    def _unprompted(self, start: int, stop: int) -> list[Verdict]:
        """Return the verdicts on rows that raised no alarm, if a name stands all the same."""
        stretch = self._recent.stretch(start, stop)
        if sentry := self.knowledge.sentry:
            odd, least_gain = self._patrolling or sentry.suspects(stretch.rows), 1.0
        else:
            # A known fault may show in two or three rows of a cycle, too few to raise an alarm.
            evidence, least_gain = self._library.examine(stretch, {}), UNPROMPTED_GAIN
            odd = bool(evidence and evidence.leftover(frozenset()).size > least_gain / 4)
        verdicts = self._segmenter.read(start, stop, {}, ()) if odd else []
        named = any(one.gain > least_gain for verdict in verdicts for one in verdict.confirmed)
        return verdicts if named else []

    def _step_until(self, stop: int) -> None:
        while (window := self._window) and window.next_step <= stop:
            now, longest = window.next_step, self._library.longest
            window.next_step += self._library.shortest
            if not self._open:
                self._conclude(window, now)
            elif now - window.start >= longest + longest // 2:
                self._record(window, window.start + longest, now)
                self.register.thin(self.casebook, window.start)
            elif now >= window.next_look:
                self._look(window, now)
            elif window.novelty:
                self._check_for_change(window, window.novelty, now)

    def _look(self, window: _Window, now: int) -> None:
        """See what the rows since the last change hold, without putting it on record."""
        start = max([window.start, *window.hints])
        stretch = self._recent.stretch(start, now)
        if verdict := read_segment(self.knowledge, stretch, start, window.standing):
            self.casebook.note(verdict, self._recent.moment(now - 1))
            window.novelty = verdict.novelty()
        window.next_look = now + max(now - self.spells[-1].start, SHORTEST_PIECE)

    def _check_for_change(self, window: _Window, novelty: Novelty, now: int) -> None:
        start = now - self._library.shortest
        scores = novelty(self._recent.stretch(start, now))
        if scores.mean() > 1:
            window.hints.append(start + int((scores > 1).argmax()))
            window.next_look = min(window.next_look, window.hints[-1] + SHORTEST_PIECE)
            window.novelty = None
            self.spells[-1].surprises.append(self._recent.moment(now - 1))

    def _conclude(self, window: _Window, now: int) -> None:
        """Record what is left of a spell, once it has recovered or the run has ended."""
        spell = self.spells[-1]
        stop = now if self._open else spell.last_affected + 1
        if window.start == spell.start:
            stop = min(max(stop, window.start + self._library.shortest), now)
        if stop > window.start:
            self._record(window, stop, now)
        if not self._open:
            self.casebook.end_all(spell.last_affected)
        self._window = self._draft = None

    def _record(self, window: _Window, stop: int, now: int) -> None:
        for verdict in self._segmenter.read(window.start, stop, window.standing, window.hints):
            self.casebook.enter(verdict, self._recent.moment(now - 1))
            window.standing, window.novelty = verdict.handed_on(), verdict.novelty()
            self.spells[-1].suspects = _suspects(verdict) or self.spells[-1].suspects
        window.start = self._recorded = stop
        window.hints = [row for row in window.hints if row > stop]


def _suspects(verdict: Verdict) -> tuple[int, ...]:
    return tuple(one.pattern for one in verdict.confirmed) or verdict.suspects
