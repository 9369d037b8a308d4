"""Decides when the abnormal rows of a run are judged.

Rows gather in a window, which is looked at as it doubles and whenever its behaviour changes. Its
older part goes on record once there is enough after it. Every decision falls at a fixed row count,
so none depends on how the rows arrive.
"""

from dataclasses import dataclass, field

import numpy as np

from cofault.episodes import Event, Seen
from cofault.methods.superposition.knowledge import Knowledge
from cofault.methods.superposition.libraries.base import Novelty
from cofault.methods.superposition.tracking.casebook import Casebook
from cofault.methods.superposition.tracking.recent import Moment, RecentRows
from cofault.methods.superposition.tracking.segments import SHORTEST_PIECE, Segmenter
from cofault.methods.superposition.tracking.verdict import Standing, read_segment

BACKDATING = 256
"""The most rows before an alarm that are judged."""
UNPROMPTED_GAIN = 20.0
"""What a name must gain to stand although the watch raised no alarm."""


@dataclass
class Spell:
    """A time throughout which the watch had an episode open, or each cycle held a fault.

    Attributes
    ----------
    alarms
        By episode, when it was opened.
    surprises
        When the behaviour was seen to change within it.
    suspects
        Patterns that were considered for it, should no name stand in the end.
    """

    start: int
    alarms: dict[int, Moment] = field(default_factory=dict)
    surprises: list[Moment] = field(default_factory=list)
    last_affected: int = -1
    suspects: tuple[int, ...] = ()


@dataclass
class _Window:
    """The rows from `start` on, which are not yet on record."""

    start: int
    next_step: int
    next_look: int
    standing: Standing = field(default_factory=dict)
    hints: list[int] = field(default_factory=list)
    novelty: Novelty | None = None


class Follower:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self._library = knowledge, knowledge.library
        self._recent = RecentRows(knowledge)
        self._segmenter = Segmenter(knowledge, self._recent)
        self._window: _Window | None = None
        self._open: set[int] = set()
        self._recorded = 0
        self._cycle = knowledge.snapshots and knowledge.snapshots.period
        self._next_patrol, self._patrolling = self._cycle or 0, False
        self.casebook = Casebook(knowledge, self._recent)
        self.spells: list[Spell] = []
        self.checked = np.zeros(len(knowledge.channels), bool)

    @property
    def rows(self) -> int:
        return self._recent.stop

    def follow(self, seen: Seen) -> None:
        self._recent.add(seen)
        if not self.checked.all():
            self.checked |= ~np.isnan(seen.expected[:, self.knowledge.channels]).all(axis=0)
        for event in seen.events:
            self._advance(event.row)
            self._hear(event)
        self._advance(self.rows)
        oldest = self.rows - BACKDATING - self._library.shortest
        oldest = min(oldest, self._window.start) if self._window else oldest
        self._recent.forget_before(oldest - self._library.lead_in)

    def finish(self) -> None:
        if self._window:
            self._conclude(self._window, self.rows)

    def _hear(self, event: Event) -> None:
        since = max(event.since, event.row - BACKDATING)
        if event.kind == "closed":
            self._open.discard(event.episode)
            self.spells[-1].last_affected = max(self.spells[-1].last_affected, since)
            return
        self._open.add(event.episode)
        if self._window is None:
            start = min(max(since, self._recorded), event.row)
            self.spells.append(Spell(start))
            first = max(start + self._library.shortest, event.row + 1)
            look = start + self._library.longest // 8
            self._window, self._patrolling = _Window(start, first, look), False
        self.spells[-1].alarms[event.episode] = self._recent.moment(event.row)

    def _advance(self, stop: int) -> None:
        while self._cycle and self._next_patrol <= stop:
            self._step_until(self._next_patrol)
            if self._window is None and self._next_patrol - self._cycle >= self._recorded:
                self._patrol(self._next_patrol - self._cycle, self._next_patrol)
            self._next_patrol += self._cycle
        self._step_until(stop)

    def _patrol(self, start: int, stop: int) -> None:
        """Judge a cycle that the watch let pass.

        A known fault may show in two or three rows of a cycle, far too few to raise an alarm.
        """
        evidence = self._library.examine(self._recent.stretch(start, stop), {})
        odd = evidence and evidence.leftover(frozenset()).size > UNPROMPTED_GAIN / 4
        verdicts = self._segmenter.read(start, stop, {}, ()) if odd else []
        if any(one.gain > UNPROMPTED_GAIN for verdict in verdicts for one in verdict.confirmed):
            if not self._patrolling:
                self.spells.append(Spell(start))
            self.casebook.enter(verdicts[0], self._recent.moment(stop - 1))
            self._patrolling, self._recorded = True, stop
        elif self._patrolling:
            self.casebook.end_all(start - 1)
            self._patrolling = False

    def _step_until(self, stop: int) -> None:
        while (window := self._window) and window.next_step <= stop:
            now, longest = window.next_step, self._library.longest
            window.next_step += self._library.shortest
            if not self._open:
                self._conclude(window, now)
            elif now - window.start >= longest + longest // 2:
                self._record(window, window.start + longest, now)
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
        self._window = None

    def _record(self, window: _Window, stop: int, now: int) -> None:
        for verdict in self._segmenter.read(window.start, stop, window.standing, window.hints):
            self.casebook.enter(verdict, self._recent.moment(now - 1))
            window.standing, window.novelty = verdict.handed_on(), verdict.novelty()
            named = tuple(one.pattern for one in verdict.confirmed)
            self.spells[-1].suspects = named or verdict.suspects or self.spells[-1].suspects
        window.start = self._recorded = stop
        window.hints = [row for row in window.hints if row > stop]
