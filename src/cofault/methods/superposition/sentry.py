"""Looks out for known faults that the watch may let pass.

The watch shares the false-alarm rate among all channels, so among thousands of slow ones a shift
that is there from the first row must be huge. Asking after a few known faults costs far less.
"""

from dataclasses import dataclass

from cofault.healthy.columns import mean_of
from cofault.types import Floats

ROUND_ROWS = 16


@dataclass(frozen=True)
class Sentry:
    """One test for each such fault, on residuals in healthy spreads.

    Attributes
    ----------
    shifts : (tests, channels)
        What the fault does to the few channels that it shifts most; 0 elsewhere.
    bars : (tests,)
        The share of that which healthy rows seldom show.
    """

    shifts: Floats
    bars: Floats

    def suspects(self, residuals: Floats) -> bool:
        """Say whether these rows pass a bar, with every channel of that fault playing its part."""
        shown = self.shifts * mean_of(residuals)
        shares = shown.sum(axis=1) / (self.shifts**2).sum(axis=1)
        return bool(((shares > self.bars) & (shown >= self.shifts**2 / 4).all(axis=1)).any())
