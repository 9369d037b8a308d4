"""Triggers to recordings, and recordings to named alarms."""

from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cofault.findings import ChannelEvidence, Finding
from cofault.methods.rowwise import Cause, Claims
from cofault.methods.rowwise.tally import Tally
from cofault.methods.telling import MOST_SHOWN
from cofault.methods.triggered.agents import is_faint
from cofault.methods.triggered.classifier import NORMAL, decide
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Bools, Floats

if TYPE_CHECKING:
    from cofault.methods.triggered.method import Triggered

_PLAIN = 1.5
"""Chance does not take a residual to so many times its limit."""


class Jump(NamedTuple):
    """A reading whose residual is `excess` times its limit."""

    row: int
    excess: float
    channel: int
    observed: float
    expected: float

    def evidence(self, name: str) -> ChannelEvidence:
        high = self.observed > self.expected
        return ChannelEvidence(name, "high" if high else "low", self.observed, self.expected)


@dataclass(eq=False)
class Alarm:
    """What follows from one trigger. Times are in seconds; `row` and `last_row` count the run's.

    Attributes
    ----------
    jumps
        By agent, the channels that passed their limits in the first row that fired it.
    tally
        The evidence of every row that fired the first agent.
    absorbed
        Whether the predictors get used to the fault, so that only the jumps show it.
    """

    agent: int
    row: int
    start: float
    detected: float
    last_row: int
    last: float
    jumps: dict[int, list[Jump]]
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
            channels=self._evidence(channels),
            alternatives=self.alternatives,
        )

    def _evidence(self, channels: tuple[Channel, ...]) -> tuple[ChannelEvidence, ...]:
        """Lead with the plain jumps, since later predictions rest on the wrong readings.

        A predictor may then follow the broken channel, and err on the sound ones instead.
        """
        jumps = sorted(chain(*self.jumps.values()), key=lambda jump: (jump.row, -jump.excess))
        later = () if self.absorbed else self.tally.evidence(channels)
        jumped = {jump: jump.evidence(channels[jump.channel].name) for jump in jumps}
        plain = [shown for jump, shown in jumped.items() if jump.excess >= _PLAIN]
        by_name = {shown.name: shown for shown in (*jumped.values(), *later)}
        order = dict.fromkeys(shown.name for shown in (*plain, *later, *jumped.values()))
        return tuple(by_name[name] for name in order)[:MOST_SHOWN]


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
            states = tuple(self._method.agents[agent].states.tolist())
            tally = Tally(Cause(channels=states), self._method.spread)
            jumps = {agent: self._jumps(agent, row, rows.values[at], claims.expected[at])}
            recording = bool(self._method.classifiers)
            self._latched[agent] = Alarm(agent, row, time, time, row, time, jumps, tally, recording)
            self._open.append(self._latched[agent])
        alarm = self._latched[agent]
        alarm.last_row, alarm.last, alarm.firings = row, time, alarm.firings + 1
        if alarm.fault is None:
            alarm.confidence = max(alarm.confidence, float(claims.confidence[at, agent]))
        if agent == alarm.agent:
            alarm.untallied.append(at)
        if not alarm.recording and alarm.row == row:
            self._merge(alarm)

    def _jumps(self, agent: int, row: int, observed: Floats, expected: Floats) -> list[Jump]:
        own = self._method.agents[agent]
        excess = np.abs(observed - expected)[own.states] / own.limit
        fired = zip(own.states[excess > 1].tolist(), excess[excess > 1].tolist(), strict=True)
        return [Jump(row, by, at, float(observed[at]), float(expected[at])) for at, by in fired]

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
                earlier.jumps = alarm.jumps | earlier.jumps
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
