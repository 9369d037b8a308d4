"""`--method sensor-pairs`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cofault.errors import InputError
from cofault.lessons import Lessons
from cofault.methods.cutting import healthy_stretches, healthy_values
from cofault.methods.pace import Pace, Past, Recent
from cofault.methods.rowwise import RowBaseline, Rules
from cofault.methods.sensor_pairs.group import Group
from cofault.methods.sensor_pairs.siblings import find_groups
from cofault.methods.sensor_pairs.tracker import PairTracker, Panels
from cofault.methods.sensor_pairs.views import LASTING, LEVEL, VIEWS
from cofault.methods.tails import alarms_per_row
from cofault.methods.telling import remarks
from cofault.phrases import listing
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.telemetry.training import Training
from cofault.types import Ints, Progress


@dataclass(frozen=True)
class SensorPairs:
    """Sets sensors that measure the same thing against each other, and blames those outvoted.

    It learns from healthy rows alone. It sees no fault that moves a whole group, and it blames the
    wrong sensors if more of them fail alike than work.

    Attributes
    ----------
    alone
        Positions of the channels that are neither inputs nor in a group.
    guessed
        Whether the groups were found in the data, and not given.
    alarms_per_row
        The accepted chance that a sensor passes one of its limits in a healthy row.
    """

    pace: Pace
    groups: tuple[Group, ...]
    alone: tuple[int, ...]
    guessed: bool
    alarms_per_row: float

    @classmethod
    def learn(cls, training: Training, progress: Progress) -> tuple[Self, Lessons]:
        healthy = healthy_stretches(training)
        if not healthy:
            raise InputError("the sensor-pairs method needs healthy rows, and there are none")
        members = find_groups(training, healthy_values(training))
        grouped = np.concatenate(list(members.values())).tolist()
        pace, per_row = Pace.learn(training), alarms_per_row(training, len(VIEWS) * len(grouped))
        groups: tuple[Group, ...] = ()
        for name, channels in members.items():
            progress("calibrating the sensors", len(groups) / len(members))
            groups += (Group.learn(name, channels, _readings(healthy, pace, channels), per_row),)
        alone = sorted(set(range(len(training.channels))) - {*grouped, *training.inputs})
        method = cls(pace, groups, tuple(alone), not training.groups, per_row)
        return method, method.lessons(training.channels)

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> PairTracker:
        return PairTracker(self, channels, clock)

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> RowBaseline:
        return RowBaseline(Panels(self), self.rules)

    def joined_by(self, channel: int, group: Group, healthy: Iterable[Rows]) -> Self:
        """Calibrate one more sensor against a group. `channel` may be one past the last."""
        brisk = self.pace.brisk
        pace = replace(self.pace, brisk=np.append(brisk, True)[: max(len(brisk), channel + 1)])
        readings = _readings(healthy, pace, np.append(group.channels, channel))
        grown = group.joined_by(channel, readings, self.alarms_per_row)
        groups = tuple(grown if own is group else own for own in self.groups)
        alone = tuple(at for at in self.alone if at != channel)
        return replace(self, pace=pace, groups=groups, alone=alone)

    def lessons(self, channels: tuple[Channel, ...]) -> Lessons:
        shifts: dict[str, float] = {}
        notes = []
        for group in self.groups:
            names = [channels[at].name for at in group.channels]
            limit = group.tolerance.limits[[LEVEL, LASTING]].min(axis=0)
            least = np.maximum(limit, np.median(limit)) * np.abs(group.calibration.gain)
            shifts |= zip(names, least.tolist(), strict=True)
            notes.append(f"the group {group.name!r} compares {listing(names)}")
        if self.guessed:
            notes.append(
                "channels were grouped because they read alike; where they measure different"
                " things, a plant fault will be blamed on a sensor, so check them or give --group"
            )
        notes += self.left_out(channels)
        notes.append("this method names faults as <channel>:<kind>, and learns no other name")
        return Lessons((), shifts, tuple(notes))

    def left_out(self, channels: tuple[Channel, ...]) -> list[str]:
        """Return a note on the channels that have no siblings, if there are any."""
        names = [channels[at].name for at in self.alone]
        return remarks({"in no group, and so not checked": names})

    @property
    def rules(self) -> Rules:
        """They name no cause, since `Spells` makes the findings."""
        spread = np.full(len(self.pace.brisk), np.nan)
        for group in self.groups:
            spread[group.channels] = group.tolerance.spread * np.abs(group.calibration.gain)
        return Rules((), spread, persistence=1)


def _readings(healthy: Iterable[Rows], pace: Pace, channels: Ints) -> list[Past]:
    return [Recent(pace).feed(rows).of(channels) for rows in healthy]
