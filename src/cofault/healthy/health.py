"""All that is known of health."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cofault.healthy.cycle import Cycle
from cofault.healthy.expectation import Expectation
from cofault.healthy.limits import Limits
from cofault.healthy.switches import Shade
from cofault.healthy.views import View, Views
from cofault.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Health:
    """What each channel should read, how the channels relate, and how far each signal may stray.

    Attributes
    ----------
    watched : (watched,)
        The positions of the channels that are diagnosed. The arrays below follow this order.
    scale : (watched,)
        The healthy spread of each residual, in the user's units. Residuals are divided by it.
    steps : (watched,)
        The step of each channel's converter, in such scaled units.
    presence : (watched,)
        The share of the healthy rows that had a value.
    kinship
        For each subsystem, the share of their variance that two of its channels have in common.
    step
        The usual seconds between rows.
    """

    watched: Ints
    scale: Floats
    steps: Floats
    presence: Floats
    kinship: tuple[Floats, ...]
    step: float
    cycle: Cycle | None
    expectation: Expectation
    views: Views
    limits: Limits
    shade: Shade

    @cached_property
    def view(self) -> Ints:
        """The view of each signal."""
        return self.views.layout()[0]

    @cached_property
    def channel(self) -> Ints:
        """The watched channel of each signal."""
        return self.views.layout()[1]

    @cached_property
    def own(self) -> Bools:
        """Whether each signal rests on its channel alone, so that no other can be to blame."""
        own = ~np.isin(self.view, [View.RELATION, View.SURPRISE])
        own[self.view == View.SHIFT] = ~self.views.beneath
        return own

    def kinship_with(self, channel: int) -> Floats:
        """Return the share of its variance that a watched channel has in common with each."""
        return self._row_of(self.kinship, channel)

    def linked_with(self, channel: int) -> Bools:
        """Mark the watched channels that help to predict this one, or that it helps to predict."""
        return self._row_of([one.links for one in self.views.subsystems], channel) > 0

    def _row_of(self, blocks: Sequence[Floats | Bools], channel: int) -> Floats:
        number, place = self._places[channel]
        row = np.zeros(len(self.watched), np.float32)
        row[self.views.subsystems[number].members] = blocks[number][place]
        return row

    @cached_property
    def _places(self) -> dict[int, tuple[int, int]]:
        """By channel, its subsystem and its position there."""
        return {
            channel: (number, place)
            for number, one in enumerate(self.views.subsystems)
            for place, channel in enumerate(one.members.tolist())
        }

    def lasting_shifts(self) -> Floats:
        """Return the smallest offset that each watched channel shows, however slowly it came."""
        views, reach = self.views, self.limits.reach.max(axis=0).min(axis=0)
        room = (views.high - views.low) / 2
        related = reach[views.columns(View.RELATION)]
        shifts = np.minimum(
            reach[views.columns(View.LEVEL)], np.where(related < room, related, np.inf)
        )
        dwells = np.isfinite(self.limits.reach[0, -1, self.view == View.DWELL])
        switching = views.levels.columns[dwells]
        bands = views.levels.widths.max(axis=0)[dwells]
        shifts[switching] = np.minimum(shifts[switching], 2 * bands)
        return np.asarray(shifts * self.scale)

    def sudden_shifts(self) -> Floats:
        """Return the smallest lasting step that each watched channel shows by its suddenness."""
        shifts, drifting = self.least_jumps(), self.views.drifting
        steps = self.limits.reach[:, :, self.view == View.SHIFT].max(axis=0).min(axis=0)
        shifts[drifting] = np.minimum(shifts[drifting], steps)
        return np.asarray(shifts * self.scale)

    def least_jumps(self) -> Floats:
        """Return the smallest change of each residual, from row to row, that raises an alarm."""
        rough = self.views.columns(View.ROUGHNESS)
        root = self.limits.centre[rough] + self.limits.reach[0, 0, rough]
        return np.asarray(root**2)
