"""Keeps the sensors that the screen names out of the evidence on the plant."""

from dataclasses import replace

import numpy as np

from cofault.episodes.judge import Judge
from cofault.episodes.seen import Blackout, Event
from cofault.episodes.sensors.scene import Scene
from cofault.episodes.sensors.screen import Ruling, Screen
from cofault.findings import Finding
from cofault.healthy import Health
from cofault.healthy.tuning import TICK
from cofault.types import Bools


class Guard:
    """Stands between a screen and the judge of the same run.

    A misreading that a learnt fault may explain is only put forward, as an episode with a negative
    number. Its rows stay in evidence.
    """

    def __init__(self, screen: Screen, health: Health) -> None:
        self.screen, self._health = screen, health
        self._episodes: dict[int, int] = {}
        self._opened = 0
        self._settled: list[Finding] = []
        self._blackouts: list[Blackout] = []

    def look(
        self, scene: Scene, frozen: Bools, judge: Judge, closed: dict[int, Finding], *, last: bool
    ) -> list[Event]:
        """Judge the stride that ends the scene, and add the episodes that close to `closed`."""
        events, row = list[Event](), scene.now - 1
        for ruling in self.screen.look(scene, frozen, judge.first_alarms(), last=last):
            if ruling.contested:
                events.append(self._as_event(ruling, row, closed))
            else:
                events += self._enforce(ruling, row, judge)
        self._settled += self.screen.take_spikes(scene.now)
        return events

    def take_blackouts(self) -> tuple[Blackout, ...]:
        blackouts, self._blackouts = self._blackouts, []
        return tuple(blackouts)

    def take_settled(self) -> list[Finding]:
        settled, self._settled = self._settled, []
        return settled

    def so_far(self) -> list[Finding]:
        """Return the findings on the sensors that still misread, but for contested ones."""
        lasting = self.screen.lasting(contested=False)
        return [finding for findings in lasting.values() for finding in findings]

    def lasting_episodes(self) -> dict[int, Finding]:
        lasting = self.screen.lasting(contested=True)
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
