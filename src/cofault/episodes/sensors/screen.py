"""Follows the sensors of one run, and names those that misread."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cofault.episodes.kinds import Kind
from cofault.episodes.sensors import onsets
from cofault.episodes.sensors.grounds import (
    frozen_grounds,
    in_company,
    lurches,
    standstill,
    to_blame,
)
from cofault.episodes.sensors.habits import Habits
from cofault.episodes.sensors.onsets import Onsets
from cofault.episodes.sensors.rules import LONGEST_STILL, STRIDE, WINDOW
from cofault.episodes.sensors.scene import Scene
from cofault.episodes.sensors.suspects import NEVER, Course, Manner, Suspects
from cofault.findings import ChannelEvidence, Finding
from cofault.healthy import Health
from cofault.healthy.tuning import LAGS, TICK
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import stretches
from cofault.types import Bools, Floats, Ints

_SIDES = np.array([[-1], [1]])


class Ruling(NamedTuple):
    """A watched channel misreads from `row` on or, with its `findings`, did so up to `row`.

    Only a `gradual` fault can have raised alarms before it is dated.
    """

    channel: int
    row: int
    contested: bool
    gradual: bool = False
    findings: tuple[Finding, ...] | None = None


class Screen:
    """Looks at the run a stride at a time, but only while something is amiss.

    Parameters
    ----------
    contested : (2, channels)
        The offsets between which a learnt fault may be the cause; infinite if it may cause any kind
        of misreading. Wherever faults were learnt, a channel that plainly goes wrong alone is set
        aside even if nothing can vouch for it, lest it fake or hide one. Its finding has no name.
    """

    def __init__(
        self,
        habits: Habits,
        health: Health,
        channels: tuple[Channel, ...],
        clock: Clock,
        contested: Floats | None,
    ) -> None:
        self._habits, self._health, self._channels, self._clock = habits, health, channels, clock
        self._suspects = Suspects(habits, health.scale)
        count = len(health.watched)
        self._spikes_until = np.full(count, NEVER)
        self._jumps, self._detected = np.full((2, count), np.inf)
        self._barred, self._anonymous, self._contested = np.zeros((3, count), bool)
        self._sets_aside, self._bounds = contested is not None, np.zeros((2, count))
        if contested is not None:
            self._bounds = contested[:, health.watched] / health.scale
        self._spikes: dict[int, list[tuple[int, Finding]]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._suspects.open.any())

    @property
    def named(self) -> Bools:
        return np.asarray(self._suspects.named)

    def look(
        self, scene: Scene, frozen: Bools, alarms: Callable[[], Floats], *, last: bool
    ) -> list[Ruling]:
        """Judge the stride that ends the scene.

        Parameters
        ----------
        frozen : (watched,)
        alarms
            Returns the row at which each channel raised an alarm of its own, or infinity.
        """
        suspects, rulings = self._suspects, list[Ruling]()
        self._suspect(scene, frozen, alarms)
        if not self.busy:
            return rulings
        trusted = self._trusted(scene, frozen)
        course = suspects.course(scene, trusted)
        suspects.reconsider(course, scene)
        at, cleared = course.channels, suspects.follow(course, scene)
        # Outside a network, an offset may be the first sign of a fault that will spread.
        slow = (suspects.manner[at] == Manner.OFFSET) & ~self._habits.witnesses.networked[at]
        waited = scene.now - suspects.start[at] >= STRIDE * (1 + slow)
        ripe = ~suspects.named[at] & (waited | cleared | last)
        if ripe.any():
            guilty, aside, hopeless = self._try(course, scene, trusted, alarms())
            contested = self._is_contested(at)
            taken = ripe & (guilty | (aside & ~contested & self._sets_aside))
            self._anonymous[at[taken]], self._contested[at[taken]] = aside[taken], contested[taken]
            rulings += [self._name(channel, scene) for channel in at[taken].tolist()]
            cleared |= ripe & ~taken & hopeless
        lasting = self._note_spikes(course, scene, last=last)
        for channel in at[cleared | (lasting > NEVER)].tolist():
            rulings += self._clear(channel)
        if (stays := lasting > NEVER).any():
            again = Onsets(at[stays], lasting[stays], suspects.strength[at[stays]])
            suspects.begin(again, scene, Manner.OFFSET)
        return rulings

    def lasting(self, *, contested: bool) -> dict[int, tuple[Finding, ...]]:
        """Return by channel the findings on those that are still misreading."""
        named = np.flatnonzero(self._suspects.named & (self._contested == contested)).tolist()
        return {channel: self._findings(channel, ended=False) for channel in named}

    def take_spikes(self, now: int) -> list[Finding]:
        """Hand over the spikes that can no longer prove to be noise.

        A contested burst is told as one, for which its first and last spike do.
        """
        taken = []
        for channel, spikes in self._spikes.items():
            if self._contested[channel]:
                del spikes[1:-1]
            else:
                taken += [finding for row, finding in spikes if row < now - WINDOW]
                spikes[:] = [spike for spike in spikes if spike[0] >= now - WINDOW]
        return taken

    def _trusted(self, scene: Scene, frozen: Bools) -> Bools:
        recovered = self._suspects.misread_until < scene.now - 2 * STRIDE
        return np.asarray(recovered & ~self._suspects.open & ~frozen)

    def _suspect(self, scene: Scene, frozen: Bools, alarms: Callable[[], Floats]) -> None:
        habits, suspects = self._habits, self._suspects
        if (new := frozen & ~(suspects.open & (suspects.manner == Manner.FROZEN))).any():
            found = onsets.freezes(habits, scene, np.flatnonzero(new))
            # A jump to a constant may have been named before the freeze was sure.
            at = found.channels
            takes_over = ~suspects.named[at] | (found.rows <= suspects.start[at] + 1)
            suspects.begin(found.where(takes_over), scene, Manner.FROZEN)
            self._barred[at] = False
        trusted = self._trusted(scene, frozen)
        free = ~suspects.named & ~(suspects.open & (suspects.manner == Manner.FROZEN))
        past = suspects.misread_until + 1
        if sudden := onsets.sudden(habits, scene, free, suspects.open, trusted, past):
            at, spans = sudden.channels, sudden.rows + LAGS * _SIDES
            self._jumps[at] = sudden.rows
            together = in_company(habits, at, spans, self._jumps[None]) & ~habits.tight[at]
            suspects.begin(sudden.where(~together), scene, Manner.OFFSET)
            trusted[at] = False

        if not len(free := np.flatnonzero(trusted & np.isfinite(habits.most_error))):
            return
        free = free[habits.witnesses.among(trusted, free) > 1]
        spans = np.broadcast_to([[NEVER], [scene.now]], (2, len(free)))
        free = free[~in_company(habits, free, spans, alarms()[None])]
        if len(free) and (astray := onsets.astray(habits, scene, free, trusted)):
            rows = np.maximum(astray.rows, suspects.misread_until[astray.channels] + 1)
            suspects.begin(astray._replace(rows=rows), scene, Manner.OFFSET, gradual=True)

    def _try(
        self, course: Course, scene: Scene, trusted: Bools, alarms: Floats
    ) -> tuple[Bools, Bools, Bools]:
        """Mark the suspects to name, to set aside, and to dismiss as more rows could not tell."""
        habits, suspects, at = self._habits, self._suspects, course.channels
        starts, frozen = suspects.start[at], suspects.manner[at] == Manner.FROZEN
        troubles = np.vstack([alarms, self._jumps, lurches(habits, scene)])
        stuck, halted = standstill(habits, scene)
        troubles[:, stuck | suspects.named] = np.inf
        company = in_company(habits, at, starts + 2 * STRIDE * _SIDES, troubles)
        at_once = in_company(habits, at, starts + LAGS * _SIDES, troubles)
        guilty, plain = to_blame(habits, suspects, course, trusted)
        guilty &= ~company

        if (waiting := frozen & ~suspects.named[at] & ~self._barred[at]).any():
            due, jumped = frozen_grounds(habits, at[waiting], starts[waiting], scene, trusted)
            barred = (jumped & company[waiting]) | (
                halted & ~habits.witnesses.networked[at[waiting]]
            )
            guilty[waiting] = due & ~barred
            self._barred[at[waiting]] = barred | (scene.now - starts[waiting] > LONGEST_STILL)
        unheard = ~(habits.close[at] | habits.tight[at])
        hopeless = ~frozen & (company | unheard | (scene.now - starts >= WINDOW))
        return guilty, plain & hopeless & ~(guilty | at_once), hopeless

    def _is_contested(self, at: Ints) -> Bools:
        least, most = self._bounds[:, at]
        size, offset = self._suspects.size[at], self._suspects.manner[at] == Manner.OFFSET
        return np.asarray(np.isinf(most) | (offset & (least < size) & (size < most)))

    def _name(self, channel: int, scene: Scene) -> Ruling:
        suspects, start = self._suspects, int(self._suspects.start[channel])
        suspects.named[channel], self._jumps[channel] = True, np.inf
        self._detected[channel] = scene.seconds(np.array(scene.now - 1))
        self._spikes_until[channel] = start
        return Ruling(
            channel, start, bool(self._contested[channel]), bool(suspects.gradual[channel])
        )

    def _note_spikes(self, course: Course, scene: Scene, *, last: bool) -> Ints:
        """Give each spike that is over a finding. Return where one began that is too long."""
        suspects, at = self._suspects, course.channels
        lasting = np.full(len(at), NEVER)
        spiky = suspects.named[at] & (suspects.manner[at] == Manner.SPIKY)
        self._spikes = {c: self._spikes.get(c, []) for c in at[spiky].tolist()}
        if not spiky.any():
            return lasting
        spikes = suspects.spikes(course) & spiky & (course.rows >= self._spikes_until[at])
        final = len(spikes) - np.isnan(course.errors[::-1]).argmin(axis=0)
        for column in np.flatnonzero(spikes.any(axis=0)).tolist():
            for span in stretches(spikes[:, column]):
                rows, channel = course.rows[span, 0], int(at[column])
                if (over := span.stop < final[column]) or last:
                    finding = self._spike(course, span, column, scene, ended=bool(over))
                    self._spikes[channel].append((int(rows[-1]), finding))
                    self._spikes_until[channel] = rows[-1] + 1
                elif len(rows) >= STRIDE:
                    lasting[column], suspects.last[channel] = rows[0], rows[0] - 1
        return lasting

    def _spike(
        self, course: Course, span: slice, column: int, scene: Scene, *, ended: bool
    ) -> Finding:
        channel, time = int(course.channels[column]), self._clock.time
        name, observed = self._name_of(channel), float(course.values[span, column].mean())
        error = float(course.errors[span, column].mean() * self._health.scale[channel])
        evidence = ChannelEvidence(name, "high" if error > 0 else "low", observed, observed - error)
        start, end = scene.seconds(course.rows[[span.start, span.stop - 1], 0]).tolist()
        kind = "spike" if span.stop - span.start <= TICK else "bias"
        times = time(start), time(start), time(end) if ended else None
        return Finding(f"{name}:{kind}", *times, self._confidence(channel), (evidence,))

    def _clear(self, channel: int) -> list[Ruling]:
        suspects, rulings = self._suspects, []
        if suspects.named[channel]:
            suspects.misread_until[channel] = last = int(suspects.last[channel])
            rulings.append(
                Ruling(
                    channel,
                    last,
                    bool(self._contested[channel]),
                    findings=self._findings(channel, ended=True),
                )
            )
            self._spikes.pop(channel, None)
        suspects.open[channel] = suspects.named[channel] = False
        return rulings

    def _findings(self, channel: int, *, ended: bool) -> tuple[Finding, ...]:
        suspects, time, name = self._suspects, self._clock.time, self._name_of(channel)
        manner = suspects.manner[channel]
        if manner == Manner.SPIKY and self._spikes_until[channel] > suspects.start[channel]:
            return tuple(finding for _, finding in self._spikes[channel])
        kind: Kind = suspects.sums.kind(channel)
        if manner == Manner.NOISY:
            kind = "noise"
        elif kind in ("noise", "spike"):
            kind = "stuck" if manner == Manner.FROZEN else "bias"
        start, last = suspects.seconds[:, channel].tolist()
        times = time(start), time(self._detected[channel]), time(last) if ended else None
        evidence = suspects.sums.evidence(channel, name, kind)
        unproven = self._anonymous[channel] and manner != Manner.FROZEN
        return (
            Finding(
                None if unproven else f"{name}:{kind}",
                *times,
                self._confidence(channel),
                (evidence,),
            ),
        )

    def _confidence(self, channel: int) -> float:
        return float(min(1 - 0.5 ** self._suspects.strength[channel] ** 2, 0.99))

    def _name_of(self, channel: int) -> str:
        return self._channels[self._health.watched[channel]].name
