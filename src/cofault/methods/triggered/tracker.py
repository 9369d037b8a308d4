"""Triggers to recordings, recordings to names, and names to findings."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from cofault.findings import Finding
from cofault.methods.base import Outcome
from cofault.methods.rowwise import Cause, Claims, RowTracker
from cofault.methods.rowwise.tally import Tally
from cofault.methods.triggered.agents import Trigger, is_faint
from cofault.methods.triggered.classifier import NORMAL, decide
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Floats

if TYPE_CHECKING:
    from cofault.methods.triggered.method import Triggered


@dataclass(eq=False)
class Alarm:
    """What follows from one trigger. Times are in seconds; `row` and `last_row` count the run's.

    `jump` holds the evidence of the trigger's own row, and `tally` that of every row that fired.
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
    label: int | None = None
    alternatives: tuple[int, ...] = ()
    untallied: list[int] = field(default_factory=list)


class Alarms:
    """Acts on the trigger's claims in the order of the rows, and passes on only what it checked.

    An agent that fires is latched, and all agents record. It can fire anew after a quiet window.
    """

    def __init__(self, method: "Triggered") -> None:
        self._method, self._trigger = method, Trigger(method.agents, method.pace)
        self._latched: dict[int, Alarm] = {}
        self._values: Floats = np.empty((0, len(method.pace.brisk)))
        self._expected = self._values
        self._seen = self._recorded_to = 0
        self.open: list[Alarm] = []
        self.closed: list[Alarm] = []
        self.classified = self.recorded_rows = self.dismissed = 0
        self.ended_unknown = False

    def judge(self, rows: Rows) -> Claims:
        claims, window = self._trigger.judge(rows), self._method.window
        kept = np.s_[-(window.lead + window.rows) :]
        self._values = np.concatenate([self._values[kept], rows.values])
        self._expected = np.concatenate([self._expected[kept], claims.expected])
        first, self._seen = self._seen, self._seen + len(rows)

        for at, agent in np.argwhere(claims.claimed).tolist():
            self._catch_up(first + at, rows, claims)
            self._fire(agent, first + at, at, rows, claims)
        self._catch_up(self._seen, rows, claims)
        for alarm in self.open:
            self._tally(alarm, rows, claims)
        return replace(claims, claimed=claims.claimed[:, :0])

    def finish(self, rows: int, time: float) -> None:
        """Classify the recordings that the end of the run cut short, if they are long enough."""
        for alarm in [alarm for alarm in self.open if alarm.recording]:
            if rows - alarm.row >= self._method.window.fewest:
                self._classify(alarm, rows, time)

    def _fire(self, agent: int, row: int, at: int, rows: Rows, claims: Claims) -> None:
        time = float(rows.times[at])
        if agent not in self._latched:
            cause = Cause(channels=self._method.states_of(agent))
            jump, tally = (Tally(cause, self._method.spread) for _ in range(2))
            jump.add(rows, claims, agent, np.array([at]))
            recording = bool(self._method.classifiers)
            self._latched[agent] = Alarm(agent, row, time, time, row, time, jump, tally, recording)
            self.open.append(self._latched[agent])
        alarm = self._latched[agent]
        alarm.last_row, alarm.last, alarm.firings = row, time, alarm.firings + 1
        if alarm.label is None:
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
            if alarm.label is None or not self._method.absorbed[alarm.label]:
                self.open.remove(alarm)
                self.closed.append(alarm)
                self.ended_unknown |= alarm.label is None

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
            self.open.remove(alarm)
            return
        if label is not None:
            close = method.classifiers[0].classes[chances >= chances.max() / 3].tolist()
            alarm.label, alarm.detected, alarm.confidence = label, time, float(chances.max())
            alarm.alternatives = tuple(other for other in close if other not in (label, NORMAL))
        self._merge(alarm)

    def _merge(self, alarm: Alarm) -> None:
        """One cause gives one finding, however many agents it disturbs."""
        for earlier in self.open[: self.open.index(alarm)]:
            if earlier.label == alarm.label and not earlier.recording:
                if alarm.last_row > earlier.last_row:
                    earlier.last_row, earlier.last = alarm.last_row, alarm.last
                self._hand_over(alarm, earlier)
                self.open.remove(alarm)
                return

    def _hand_over(self, alarm: Alarm, heir: Alarm | None) -> None:
        """Latch the alarm's agents to another, or release them."""
        agents = {at: heir if own is alarm else own for at, own in self._latched.items()}
        self._latched = {at: own for at, own in agents.items() if own}

    def _tally(self, alarm: Alarm, rows: Rows, claims: Claims) -> None:
        if alarm.untallied:
            alarm.tally.add(rows, claims, alarm.agent, np.array(alarm.untallied))
            alarm.untallied = []


class TriggeredTracker:
    """A live tracker. A finding is unknown until its recording has been classified."""

    def __init__(self, method: "Triggered", channels: tuple[Channel, ...], clock: Clock) -> None:
        self._method, self._channels, self._clock = method, channels, clock
        self.alarms = Alarms(method)
        self._coverage = RowTracker(self.alarms, method.rules, channels, clock)
        self._rows, self._time = 0, 0.0

    def feed(self, rows: Rows) -> None:
        if len(rows):
            self._rows, self._time = self._rows + len(rows), float(rows.times[-1])
            self._coverage.feed(rows)

    def take_settled(self) -> tuple[Finding, ...]:
        closed, self.alarms.closed = self.alarms.closed, []
        return self._findings(closed)

    def so_far(self) -> tuple[Finding, ...]:
        return self._findings(self.alarms.closed + self.alarms.open)

    def finish(self) -> Outcome:
        coverage, alarms = self._coverage.finish(), self.alarms
        alarms.finish(self._rows, self._time)
        notes = list(coverage.notes)
        if alarms.dismissed:
            notes.append(f"triggers that were classified as healthy: {alarms.dismissed}")
        if alarms.ended_unknown:
            notes.append("an unknown fault ends when the trigger falls quiet; a shift may remain")
        if any(alarm.recording for alarm in alarms.open):
            notes.append("the run ends too soon after a trigger for the fault to be named")
        return Outcome(self.so_far(), coverage.conclusive, tuple(notes))

    def _shown(self, alarm: Alarm) -> Tally:
        """Of a fault that the predictors absorb, what follows the jump is the plant's answer."""
        absorbed = alarm.label is not None and self._method.absorbed[alarm.label]
        return alarm.jump if absorbed else alarm.tally

    def _findings(self, alarms: list[Alarm]) -> tuple[Finding, ...]:
        time = self._clock.time
        return tuple(
            Finding(
                None if alarm.label is None else self._method.faults[alarm.label],
                start=time(alarm.start),
                detected=time(alarm.detected),
                end=None if alarm in self.alarms.open else time(alarm.last),
                confidence=alarm.confidence,
                channels=self._shown(alarm).evidence(self._channels),
                alternatives=tuple(self._method.faults[other] for other in alarm.alternatives),
            )
            for alarm in sorted(alarms, key=lambda alarm: (alarm.row, alarm.agent))
        )
