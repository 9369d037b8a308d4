"""Triggers to recordings, and recordings to named alarms."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from cofault.findings import Finding
from cofault.methods.rowwise import Cause, Claims
from cofault.methods.rowwise.tally import Tally
from cofault.methods.triggered.agents import is_faint
from cofault.methods.triggered.classifier import NORMAL, decide
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Bools, Floats

if TYPE_CHECKING:
    from cofault.methods.triggered.method import Triggered


@dataclass(eq=False)
class Alarm:
    """What follows from one trigger. Times are in seconds; `row` and `last_row` count the run's.

    `jump` holds the evidence of the trigger's own row, and `tally` that of every row that fired.
    An `absorbed` fault is one that the predictors get used to.
    """

    agent: int
    row: int
    start: float
    detected: float
    last_row: int
    last: float
    jump: Tally
    tally: Tally
    recording: bool
    firings: int = 0
    confidence: float = 0.0
    fault: str | None = None
    alternatives: tuple[str, ...] = ()
    absorbed: bool = False
    ended: bool = False
    untallied: list[int] = field(default_factory=list)

    def finding(self, channels: tuple[Channel, ...], clock: Clock) -> Finding:
        return Finding(
            self.fault,
            start=clock.time(self.start),
            detected=clock.time(self.detected),
            end=clock.time(self.last) if self.ended else None,
            confidence=self.confidence,
            channels=(self.jump if self.absorbed else self.tally).evidence(channels),
            alternatives=self.alternatives,
        )


class Alarms:
    """The casebook of one run. It acts on the trigger's claims in the order of the rows.

    An agent that fires is latched, and all agents record. It can fire anew after a quiet window.
    """

    def __init__(self, method: "Triggered") -> None:
        self._method = method
        self._latched: dict[int, Alarm] = {}
        self._values: Floats = np.empty((0, len(method.pace.brisk)))
        self._expected = self._values
        self._seen = self._recorded_to = 0
        self._time = 0.0
        self._open: list[Alarm] = []
        self._closed: list[Alarm] = []
        self.classified = self.recorded_rows = self.dismissed = 0
        self.ended_unknown = False

    def feed(self, rows: Rows, claims: Claims, known: Bools) -> list[Alarm]:
        window, self._time = self._method.window, float(rows.times[-1])
        kept = np.s_[-(window.lead + window.rows) :]
        self._values = np.concatenate([self._values[kept], rows.values])
        self._expected = np.concatenate([self._expected[kept], claims.expected])
        first, self._seen = self._seen, self._seen + len(rows)

        for at, agent in np.argwhere(claims.claimed).tolist():
            self._catch_up(first + at, rows, claims)
            self._fire(agent, first + at, at, rows, claims)
        self._catch_up(self._seen, rows, claims)
        for alarm in self._open:
            self._tally(alarm, rows, claims)
        closed, self._closed = self._closed, []
        return closed

    def opened(self) -> list[Alarm]:
        return self._open

    def finish(self) -> None:
        """Classify the recordings that the end of the run cut short, if they are long enough."""
        for alarm in [alarm for alarm in self._open if alarm.recording]:
            if self._seen - alarm.row >= self._method.window.fewest:
                self._classify(alarm, self._seen, self._time)

    def _fire(self, agent: int, row: int, at: int, rows: Rows, claims: Claims) -> None:
        time = float(rows.times[at])
        if agent not in self._latched:
            cause = Cause(channels=self._method.states_of(agent))
            jump, tally = (Tally(cause, self._method.spread) for _ in range(2))
            jump.add(rows, claims, agent, np.array([at]))
            recording = bool(self._method.classifiers)
            self._latched[agent] = Alarm(agent, row, time, time, row, time, jump, tally, recording)
            self._open.append(self._latched[agent])
        alarm = self._latched[agent]
        alarm.last_row, alarm.last, alarm.firings = row, time, alarm.firings + 1
        if alarm.fault is None:
            alarm.confidence = max(alarm.confidence, float(claims.confidence[at, agent]))
        if agent == alarm.agent:
            alarm.untallied.append(at)
        if not alarm.recording and alarm.row == row:
            self._merge(alarm)

    def _catch_up(self, row: int, rows: Rows, claims: Claims) -> None:
        """Do, in order, all that falls due before `row`."""
        length = self._method.window.rows
        while self._latched:
            due = {a: (a.row if a.recording else a.last_row) for a in self._latched.values()}
            alarm = min(due, key=lambda alarm: (due[alarm], not alarm.recording))
            if (stop := due[alarm] + length) > row:
                return
            self._tally(alarm, rows, claims)
            if alarm.recording:
                self._classify(alarm, stop, float(rows.times[stop - 1 - self._seen]))
                continue
            self._hand_over(alarm, None)
            if not alarm.absorbed:
                self._open.remove(alarm)
                self._closed.append(replace(alarm, ended=True))
                self.ended_unknown |= alarm.fault is None

    def _classify(self, alarm: Alarm, stop: int, time: float) -> None:
        method, window = self._method, self._method.window
        first, held_from = max(alarm.row - window.lead, 0), self._seen - len(self._values)
        rows = slice(first - held_from, stop - held_from)
        summaries = [
            window.summary(a.signals(self._values[rows], self._expected[rows]), alarm.row - first)
            for a in method.agents
        ]
        faint = is_faint(alarm.firings, alarm.confidence)
        label, chances = decide(method.classifiers, summaries, alarm.agent, faint=faint)
        self.classified += 1
        self.recorded_rows += stop - max(alarm.row, self._recorded_to)
        self._recorded_to, alarm.recording = stop, False
        if label == NORMAL:
            self.dismissed += 1
            self._hand_over(alarm, None)
            self._open.remove(alarm)
            return
        if label is not None:
            close = method.classifiers[0].classes[chances >= chances.max() / 3].tolist()
            alarm.fault, alarm.absorbed = method.faults[label], bool(method.absorbed[label])
            alarm.detected, alarm.confidence = time, float(chances.max())
            alarm.alternatives = tuple(method.faults[c] for c in close if c not in (label, NORMAL))
        self._merge(alarm)

    def _merge(self, alarm: Alarm) -> None:
        """One cause gives one finding, however many agents it disturbs."""
        for earlier in self._open[: self._open.index(alarm)]:
            if earlier.fault == alarm.fault and not earlier.recording:
                if alarm.last_row > earlier.last_row:
                    earlier.last_row, earlier.last = alarm.last_row, alarm.last
                self._hand_over(alarm, earlier)
                self._open.remove(alarm)
                return

    def _hand_over(self, alarm: Alarm, heir: Alarm | None) -> None:
        """Latch the alarm's agents to another, or release them."""
        agents = {at: heir if own is alarm else own for at, own in self._latched.items()}
        self._latched = {at: own for at, own in agents.items() if own}

    def _tally(self, alarm: Alarm, rows: Rows, claims: Claims) -> None:
        if alarm.untallied:
            alarm.tally.add(rows, claims, alarm.agent, np.array(alarm.untallied))
            alarm.untallied = []
