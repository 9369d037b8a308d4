"""Keeps the sensors that the screen names out of the evidence on the plant."""

from dataclasses import replace

import numpy as np

from cofault.episodes.judge import Judge
from cofault.episodes.seen import Blackout, Event
from cofault.episodes.sensors.habits import Habits
from cofault.episodes.sensors.scene import Scene
from cofault.episodes.sensors.screen import Ruling, Screen, Taught
from cofault.episodes.sensors.stillness import Stopwatch
from cofault.findings import Finding
from cofault.healthy import Health
from cofault.healthy.tuning import TICK
from cofault.telemetry.chunks import Channel, Clock
from cofault.types import Bools, Floats


class Guard:
    """Stands between the screen and the judge of one run. A healthy run never needs the screen.

    A misreading that a learnt fault may explain is only put forward, as an episode with a negative
    number. Its rows stay in evidence.

    Attributes
    ----------
    notes
        Why a quiet run cannot be called healthy.
    """

    def __init__(
        self,
        habits: Habits,
        health: Health,
        channels: tuple[Channel, ...],
        clock: Clock,
        taught: Taught | None = None,
    ) -> None:
        self._habits, self._health, self._channels, self._clock = habits, health, channels, clock
        self._taught = taught
        self._stopwatch = Stopwatch(habits.witnesses, health.watched, habits.stillness.timed)
        self._screen: Screen | None = None
        self.notes: tuple[str, ...] = ()
        self._episodes: dict[int, int] = {}
        self._opened = 0
        self._settled: list[Finding] = []
        self._blackouts: list[Blackout] = []

    @property
    def busy(self) -> bool:
        return bool(self._screen and self._screen.busy)

    def frozen(self, values: Floats) -> Bools | None:
        """Take the next ticks. Mark (ticks, watched) where a channel is frozen, if any is."""
        held = self._stopwatch.advance(values)
        return frozen if held and (frozen := self._habits.stillness.frozen(held)).any() else None

    def look(
        self, scene: Scene, frozen: Bools, judge: Judge, closed: dict[int, Finding], *, last: bool
    ) -> list[Event]:
        """Judge the stride that ends the scene, and add the episodes that close to `closed`."""
        events, row = list[Event](), scene.now - 1
        screen = self._screen = self._screen or Screen(
            self._habits, self._health, self._channels, self._clock, self._taught
        )
        for ruling in screen.look(scene, frozen, judge.first_alarms(), last=last):
            if ruling.contested:
                events.append(self._as_event(ruling, row, closed))
            else:
                events += self._enforce(ruling, row, judge)
        self._settled += screen.take_spikes(scene.now)
        still = int((frozen & ~screen.named).sum())
        if not self.notes and still > max(self._habits.stillness.timed.sum() / 2, 1):
            time = self._clock.time(float(scene.seconds(np.array(row))))
            self.notes = (f"most channels stood still at {time}: the telemetry may be stale",)
        return events

    def take_blackouts(self) -> tuple[Blackout, ...]:
        blackouts, self._blackouts = self._blackouts, []
        return tuple(blackouts)

    def take_settled(self) -> list[Finding]:
        settled, self._settled = self._settled, []
        return settled

    def so_far(self) -> list[Finding]:
        """Return the findings on the sensors that still misread, but for contested ones."""
        lasting = self._screen.lasting(contested=False) if self._screen else {}
        return [finding for findings in lasting.values() for finding in findings]

    def lasting_episodes(self) -> dict[int, Finding]:
        lasting = self._screen.lasting(contested=True) if self._screen else {}
        return {number: _as_one(lasting[channel]) for channel, number in self._episodes.items()}

    def _as_event(self, ruling: Ruling, row: int, closed: dict[int, Finding]) -> Event:
        if ruling.findings is None:
            self._episodes[ruling.channel] = self._opened = self._opened - 1
            return Event(row, "opened", self._opened, ruling.row)
        number = self._episodes.pop(ruling.channel)
        closed[number] = _as_one(ruling.findings)
        return Event(row, "closed", number, ruling.row)

    def _enforce(self, ruling: Ruling, row: int, judge: Judge) -> list[Event]:
        place, tainted = int(self._health.watched[ruling.channel]), self._tainted(ruling.channel)
        if ruling.findings is None:
            self._blackouts.append(Blackout(row, place, ruling.row, begins=True))
            withdrawn = judge.excuse(tainted, -np.inf if ruling.gradual else ruling.row - TICK)
            return [Event(row, "withdrawn", one.id, one.start.row) for one in withdrawn]
        self._blackouts.append(Blackout(row, place, ruling.row + 1, begins=False))
        judge.readmit(tainted, row)
        self._settled += ruling.findings
        return []

    def _tainted(self, channel: int) -> Bools:
        """Mark the signals that a channel enters."""
        health = self._health
        linked = health.linked_with(channel)[health.channel] & ~health.own
        return np.asarray(linked | (health.channel == channel))


def _as_one(findings: tuple[Finding, ...]) -> Finding:
    return replace(findings[-1], start=findings[0].start, detected=findings[0].detected)
