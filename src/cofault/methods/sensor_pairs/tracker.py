"""The opinions of all groups, as findings and as notes."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cofault.methods.base import Outcome
from cofault.methods.pace import Recent
from cofault.methods.rowwise import Claims, RowTracker
from cofault.methods.sensor_pairs.group import Group
from cofault.methods.sensor_pairs.panel import Panel
from cofault.methods.sensor_pairs.spells import Spells
from cofault.phrases import listing
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Floats

if TYPE_CHECKING:
    from cofault.methods.sensor_pairs.method import SensorPairs


class Panels:
    """Judges the rows of one run. The causes that it claims are the channels blamed.

    Attributes
    ----------
    latest
        By group, the time of the last row that blamed a sensor, and (2, sensors) its intervals.
    rivalled
        By group, the rows in which the sensors that were trusted had a rival group.
    """

    def __init__(self, method: "SensorPairs") -> None:
        self._recent, self._panels = Recent(method.pace), [Panel(g) for g in method.groups]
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
        checked = ~np.isnan(expected).all(axis=1) | blamed.any(axis=1)
        return Claims(blamed, confidence, expected, checked, doubts=doubts)


class PairTracker(RowTracker):
    """Its notes give the belief intervals, and tell of any rival group."""

    def __init__(self, method: "SensorPairs", channels: tuple[Channel, ...], clock: Clock) -> None:
        self._method, self._panels, rules = method, Panels(method), method.rules
        super().__init__(self._panels, rules, channels, clock, Spells(rules.spread, method.pace))

    def finish(self) -> Outcome:
        outcome = super().finish()
        notes = [note for group in self._method.groups for note in self._notes(group)]
        notes += [*outcome.notes, *self._method.left_out(self._channels)]
        return replace(outcome, notes=tuple(notes))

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
