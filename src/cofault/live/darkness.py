"""Tells when a channel stops giving values while the others go on."""

import numpy as np

from cofault.healthy.columns import streaks
from cofault.live.ledger import Ledger
from cofault.phrases import listing
from cofault.telemetry.chunks import Rows
from cofault.telemetry.layout import Layout
from cofault.types import Bools

_GRACE_ROWS = 8


class Darkness:
    def __init__(self, layout: Layout, ledger: Ledger) -> None:
        self._channels, self._ledger = layout.channels, ledger
        # A slow channel may take as long as its hold to give its first value.
        self._limits = _GRACE_ROWS + np.divide(layout.holds, layout.step or 1.0)
        self._blank_rows = np.zeros(len(layout.channels), int)

    @property
    def dark(self) -> list[str]:
        """The channels that cannot be checked at present."""
        return self._names(self._blank_rows > self._limits)

    def see(self, rows: Rows) -> None:
        blank = np.isnan(rows.values)
        if not (blank.any() or self._blank_rows.any()):
            return
        before = self._blank_rows > self._limits
        ages = streaks(blank, self._blank_rows)
        self._blank_rows = ages[-1].copy()
        ever, now = before | (ages.max(axis=0) > self._limits), self._blank_rows > self._limits
        if names := self._names(ever & ~before):
            self._ledger.note(f"without values, and so not checked: {listing(names, 40)}")
        if names := self._names(ever & ~now):
            self._ledger.note(f"checked again: {listing(names, 40)}")

    def _names(self, chosen: Bools) -> list[str]:
        return [self._channels[at].name for at in np.flatnonzero(chosen)]
