"""The opinions of all groups, as findings and as notes."""

from typing import TYPE_CHECKING

import numpy as np

from cofault.findings import Finding
from cofault.methods.base import Outcome
from cofault.methods.pace import Recent
from cofault.methods.rowwise import Claims, RowTracker
from cofault.methods.sensor_pairs.group import Group
from cofault.methods.sensor_pairs.panel import Panel
from cofault.methods.sensor_pairs.spells import Spell, Spells
from cofault.phrases import listing
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Floats

if TYPE_CHECKING:
    from cofault.methods.sensor_pairs.method import SensorPairs


class Panels:
    """Judges the rows of one run. Blame goes to `spells`, so its claims hold only what it checked.

    Attributes
    ----------
    latest
        By group, the time of the last row that blamed a sensor, and (2, sensors) its intervals.
    rivalled
        By group, the rows in which the sensors that were trusted had a rival group.
    """

    def __init__(self, method: "SensorPairs") -> None:
        self._recent, self._panels = Recent(method.pace), [Panel(g) for g in method.groups]
        self.spells = Spells(method.rules.spread)
        self.latest: dict[str, tuple[float, Floats]] = {}
        self.rivalled = {group.name: 0 for group in method.groups}

    def judge(self, rows: Rows) -> Claims:
        past = self._recent.feed(rows)
        blamed, doubts = np.zeros(rows.values.shape, bool), {}
        confidence, expected = np.full((2, *blamed.shape), np.nan)
        for panel in self._panels:
            said, name, channels = panel.feed(past), panel.group.name, panel.group.channels
            blamed[:, channels], expected[:, channels] = said.blamed, said.expected
            confidence[:, channels] = said.confidence
            doubts[f"split the group {name!r} into equal camps, and blame none"] = said.tied
            self.rivalled[name] += int((said.majority < 1).sum())
            for at in np.flatnonzero(said.blamed.any(axis=1))[-1:]:
                intervals = np.array([said.belief[at], said.plausibility[at]])
                self.latest[name] = float(rows.times[at]), intervals
        self.spells.feed(rows.times, past[0], expected, blamed, confidence)
        checked = ~np.isnan(expected).all(axis=1)
        return Claims(blamed[:, :0], confidence[:, :0], expected, checked, doubts=doubts)


class PairTracker:
    """A live tracker. Its notes give the belief intervals, and tell of any rival group."""

    def __init__(self, method: "SensorPairs", channels: tuple[Channel, ...], clock: Clock) -> None:
        self._method, self._channels, self._clock = method, channels, clock
        self._panels = Panels(method)
        self._coverage = RowTracker(self._panels, method.rules, channels, clock)

    def feed(self, rows: Rows) -> None:
        self._coverage.feed(rows)

    def take_settled(self) -> tuple[Finding, ...]:
        closed, self._panels.spells.closed = self._panels.spells.closed, []
        return self._findings(closed)

    def so_far(self) -> tuple[Finding, ...]:
        return self._findings([*self._panels.spells.closed, *self._panels.spells.open.values()])

    def finish(self) -> Outcome:
        coverage = self._coverage.finish()
        notes = [note for group in self._method.groups for note in self._notes(group)]
        notes += [*coverage.notes, *self._method.left_out(self._channels)]
        conclusive = coverage.conclusive and self._method.covers_enough
        return Outcome(self.so_far(), conclusive, tuple(notes))

    def _findings(self, spells: list[Spell]) -> tuple[Finding, ...]:
        ordered = sorted(spells, key=lambda spell: (spell.first, spell.channel))
        return tuple(spell.finding(self._channels, self._clock) for spell in ordered)

    def _notes(self, group: Group) -> list[str]:
        notes = []
        if group.name in self._panels.latest:
            time, (belief, plausibility) = self._panels.latest[group.name]
            names = [self._channels[at].name for at in group.channels]
            intervals = [
                f"{names[at]} [{belief[at]:.3f}, {plausibility[at]:.3f}]"
                for at in np.argsort(belief.round(3), kind="stable")
                if not np.isnan(belief[at])
            ]
            notes.append(
                f"belief that each sensor works, at {self._clock.time(time)}: {listing(intervals)}"
            )
        if rows := self._panels.rivalled[group.name]:
            notes.append(
                f"in {rows} rows, blamed sensors of the group {group.name!r} agree with each other;"
                " if those are the ones that work, the blame is the wrong way round"
            )
        return notes
