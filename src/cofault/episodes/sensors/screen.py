"""Follows the sensors of one run, and names those that misread."""

from typing import NamedTuple

import numpy as np

from cofault.episodes.sensors import grounds, onsets
from cofault.episodes.sensors.clerk import Clerk
from cofault.episodes.sensors.habits import Habits
from cofault.episodes.sensors.onsets import Onsets
from cofault.episodes.sensors.rules import LONGEST_STILL, STRIDE, WINDOW
from cofault.episodes.sensors.scene import Scene
from cofault.episodes.sensors.solitude import Solitude
from cofault.episodes.sensors.suspects import NEVER, Course, Manner, Suspects
from cofault.findings import Finding
from cofault.healthy import Health
from cofault.healthy.tuning import LAGS
from cofault.telemetry.chunks import Channel, Clock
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


class Taught(NamedTuple):
    """What the learnt faults do.

    Attributes
    ----------
    contested : (2, channels)
        The offsets between which one may be the cause; infinite if it may cause any misreading.
        None while that is being learnt.
    together : (faults, channels)
        The channels that each plainly moves.
    """

    contested: Floats | None
    together: Bools


class Screen:
    """Looks at the run a stride at a time, but only while something is amiss.

    Wherever faults were `taught`, a channel that takes a plain step alone is set aside even if
    nothing can vouch for it, lest it fake or hide one. Its finding has no name until one can.
    """

    def __init__(
        self,
        habits: Habits,
        health: Health,
        channels: tuple[Channel, ...],
        clock: Clock,
        taught: Taught | None,
    ) -> None:
        self._habits, self._suspects = habits, Suspects(habits, health.scale)
        self._clerk = Clerk(self._suspects, health, channels, clock)
        count = len(health.watched)
        self._jumps = np.full(count, np.inf)
        self._barred, self._contested = np.zeros((2, count), bool)
        contested, together = taught or (None, np.zeros((0, len(channels)), bool))
        self._sets_aside, self._bounds = contested is not None, np.zeros((2, count))
        if contested is not None:
            self._bounds = contested[:, health.watched] / health.scale
        self._solitude = Solitude(habits, together[:, health.watched])

    @property
    def busy(self) -> bool:
        return bool(self._suspects.open.any())

    @property
    def named(self) -> Bools:
        return np.asarray(self._suspects.named)

    def look(self, scene: Scene, frozen: Bools, firsts: Floats, *, last: bool) -> list[Ruling]:
        """Judge the stride that ends the scene.

        Parameters
        ----------
        frozen : (watched,)
        firsts : (5, watched)
            The row and time at which each channel's own alarms began, and at which the first was
            raised; and the time of its first alarm of any kind. Infinite if it has none.
        """
        suspects, rulings = self._suspects, list[Ruling]()
        self._suspect(scene, frozen, alarms := firsts[2])
        alone = self._single_out(scene, frozen, firsts[0])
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
            guilty, aside, hopeless = self._try(course, scene, trusted, alarms)
            guilty, aside = guilty | alone[at], aside & ~alone[at]
            contested = self._is_contested(at)
            taken = ripe & (guilty | (aside & ~contested & self._sets_aside))
            self._contested[at[taken]] = contested[taken]
            # Its alarm may date from before the rows that are kept.
            first = alone & (firsts[0] > suspects.misread_until)
            suspects.seconds[0, first] = firsts[1, first]
            rulings += self._name(at[taken], firsts, aside[taken], alone, scene)
            cleared |= ripe & ~taken & hopeless
        lasting = self._clerk.note_spikes(course, scene, last=last)
        rulings += self._clear(at[cleared | (lasting > NEVER)])
        if (stays := lasting > NEVER).any():
            again = Onsets(at[stays], lasting[stays], suspects.strength[at[stays]])
            suspects.begin(again, scene, Manner.OFFSET)
        return rulings

    def lasting(self, *, contested: bool) -> dict[int, tuple[Finding, ...]]:
        """Return by channel the findings on those that are still misreading."""
        named = np.flatnonzero(self._suspects.named & (self._contested == contested)).tolist()
        return {channel: self._clerk.findings(channel, ended=False) for channel in named}

    def take_spikes(self, now: int) -> list[Finding]:
        return self._clerk.take_spikes(now, as_one=self._contested)

    def _trusted(self, scene: Scene, frozen: Bools) -> Bools:
        recovered = self._suspects.misread_until < scene.now - 2 * STRIDE
        return np.asarray(recovered & ~self._suspects.open & ~frozen)

    def _suspect(self, scene: Scene, frozen: Bools, alarms: Floats) -> None:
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
            together = grounds.in_company(habits, at, spans, self._jumps[None]) & ~habits.tight[at]
            suspects.begin(sudden.where(~together), scene, Manner.OFFSET)
            trusted[at] = False

        if not len(free := np.flatnonzero(trusted & np.isfinite(habits.most_error))):
            return
        free = free[habits.witnesses.among(trusted, free) > 1]
        spans = np.broadcast_to([[NEVER], [scene.now]], (2, len(free)))
        free = free[~grounds.in_company(habits, free, spans, alarms[None])]
        if len(free) and (astray := onsets.astray(habits, scene, free, trusted)):
            rows = np.maximum(astray.rows, suspects.misread_until[astray.channels] + 1)
            suspects.begin(astray._replace(rows=rows), scene, Manner.OFFSET, gradual=True)

    def _single_out(self, scene: Scene, frozen: Bools, since: Floats) -> Bools:
        """Suspect and mark the channel, if any, that has long been plainly wrong all alone.

        If it had been set aside, it now gets its name.
        """
        suspects, solitude, alone = self._suspects, self._solitude, np.zeros(len(since), bool)
        aside = suspects.named & self._clerk.unproven
        troubled = aside | ((np.isfinite(since) | frozen) & ~suspects.named)
        jumps = np.where(np.isfinite(self._jumps), self._jumps, -np.inf)
        solitude.note(np.where(troubled, scene.now, jumps))
        if len(at := np.flatnonzero(troubled)) != 1 or frozen[channel := int(at[0])]:
            return alone
        start = suspects.start[channel] if aside[channel] else since[channel]
        start = max(start, suspects.misread_until[channel] + 1)
        if found := solitude.misreading(channel, start, scene):
            self._clerk.unproven[channel] = False
            if not aside[channel]:
                onset, off_level = found
                suspects.begin(onset, scene, Manner.OFFSET, gradual=off_level)
                alone[channel] = True
        return alone

    def _try(
        self, course: Course, scene: Scene, trusted: Bools, alarms: Floats
    ) -> tuple[Bools, Bools, Bools]:
        """Mark the suspects to name, to set aside, and to dismiss as more rows could not tell."""
        habits, suspects, at = self._habits, self._suspects, course.channels
        starts, frozen = suspects.start[at], suspects.manner[at] == Manner.FROZEN
        troubles = np.vstack([alarms, self._jumps, grounds.lurches(habits, scene)])
        stuck, halted = grounds.standstill(habits, scene)
        troubles[:, stuck | suspects.named] = np.inf
        company = grounds.in_company(habits, at, starts + 2 * STRIDE * _SIDES, troubles)
        at_once = grounds.in_company(habits, at, starts + LAGS * _SIDES, troubles)
        guilty, stepped = grounds.to_blame(habits, suspects, course, scene, trusted)
        guilty &= ~company

        if (waiting := frozen & ~suspects.named[at] & ~self._barred[at]).any():
            due, jumped = grounds.of_freezes(habits, at[waiting], starts[waiting], scene, trusted)
            outside = ~habits.witnesses.networked[at[waiting]]
            barred = (jumped & company[waiting]) | (halted & outside)
            guilty[waiting] = due & ~barred
            self._barred[at[waiting]] = barred | (scene.now - starts[waiting] > LONGEST_STILL)
        unheard = ~(habits.close[at] | habits.tight[at])
        hopeless = ~frozen & (company | unheard | (scene.now - starts >= WINDOW))
        return guilty, stepped & hopeless & ~(guilty | at_once), hopeless

    def _is_contested(self, at: Ints) -> Bools:
        least, most = self._bounds[:, at]
        size, offset = self._suspects.size[at], self._suspects.manner[at] == Manner.OFFSET
        return np.asarray(np.isinf(most) | (offset & (least < size) & (size < most)))

    def _name(
        self, at: Ints, firsts: Floats, unproven: Bools, alone: Bools, scene: Scene
    ) -> list[Ruling]:
        suspects, starts = self._suspects, self._suspects.start[at]
        suspects.named[at], self._jumps[at] = True, np.inf
        # What raised an alarm was detected then, and only named later.
        alarmed = alone[at] | ((firsts[2, at] >= starts) & (firsts[2, at] < scene.now))
        now = scene.seconds(np.array(scene.now - 1))
        out_of_line = np.where(firsts[4, at] >= suspects.seconds[0, at], firsts[4, at], now)
        detected = np.minimum(np.where(alarmed, firsts[3, at], now), out_of_line)
        self._clerk.open(at, detected, unproven)
        facts = at, starts, self._contested[at], suspects.gradual[at] | alone[at]
        return [Ruling(*one) for one in zip(*(fact.tolist() for fact in facts), strict=True)]

    def _clear(self, at: Ints) -> list[Ruling]:
        suspects, named = self._suspects, at[self._suspects.named[at]]
        suspects.misread_until[named] = suspects.last[named]
        suspects.open[at] = suspects.named[at] = False
        facts = named, suspects.last[named], self._contested[named]
        return [
            Ruling(channel, row, contested, findings=self._clerk.close(channel))
            for channel, row, contested in zip(*(fact.tolist() for fact in facts), strict=True)
        ]
