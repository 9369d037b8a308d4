"""Follows one run with a judge, for the values that it expects."""

from collections.abc import Iterable

import numpy as np

from cofault.episodes import Seen
from cofault.episodes.baseline import BAND_SPREADS
from cofault.methods.rowwise.blocks import Blocks, bounded, claims_of
from cofault.methods.rowwise.claims import Judge, Rules
from cofault.telemetry.chunks import Rows
from cofault.types import Floats


class RowBaseline:
    """Sets one run's rows beside the values that a judge expects."""

    def __init__(self, judge: Judge, rules: Rules) -> None:
        self._judge, self._blocks, self._row = judge, Blocks(len(rules.spread)), 0
        self.band = BAND_SPREADS * rules.spread

    def feed(self, rows: Rows) -> Seen:
        return self._seen(self._blocks.feed(rows))

    def finish(self) -> Seen:
        return self._seen(self._blocks.finish())

    def _seen(self, blocks: Iterable[Rows]) -> Seen:
        times: list[Floats] = [np.empty(0)]
        observed: list[Floats] = [np.empty((0, len(self.band)))]
        expected = observed.copy()
        for rows in blocks:
            claims = claims_of(self._judge, bounded(rows))
            shown = claims.checked[:, None] & ~np.isnan(self.band)
            times.append(rows.times)
            observed.append(rows.values)
            expected.append(np.where(shown, claims.expected, np.nan))
        seen = Seen(self._row, np.hstack(times), np.vstack(observed), np.vstack(expected))
        self._row += len(seen)
        return seen
