"""How much of each channel was checked in one run, and how far it strayed."""

import numpy as np

from cofault.episodes.baseline import Reference
from cofault.types import Floats, Ints


class Survey:
    """Running figures of a run. Each array has one entry for each channel.

    Attributes
    ----------
    first, last
        The seconds of the run's first and last rows.
    checked, outside
        The rows that had both a reading and an expected value, and those outside the band.
    least, most
        The extreme readings, or NaN if there were none.
    """

    def __init__(self, channels: int) -> None:
        self.rows, self.first, self.last = 0, 0.0, 0.0
        self.checked, self.outside = np.zeros((2, channels), int)
        self.least, self.most = np.full((2, channels), np.nan)
        self._furthest = np.zeros(channels)

    def add(self, times: Floats, observed: Floats, reference: Reference) -> None:
        expected, low, high = reference
        self.first, self.last = self.first if self.rows else float(times[0]), float(times[-1])
        self.rows += len(times)
        self.least = np.fmin(self.least, np.fmin.reduce(observed))
        self.most = np.fmax(self.most, np.fmax.reduce(observed))
        departures = observed - expected
        self.checked += len(times) - np.isnan(departures).sum(axis=0)
        self.outside += ((observed < low) | (observed > high)).sum(axis=0)
        with np.errstate(all="ignore"):
            reach = departures / (np.where(departures > 0, high, low) - expected)
        self._furthest = np.fmax(self._furthest, np.fmax.reduce(reach))

    def most_astray(self) -> Ints:
        """Return the channels that have readings, by how often and how far they left the band."""
        order = np.lexsort((-self._furthest, -self.outside, self.checked == 0))
        return np.asarray(order[~np.isnan(self.least[order])])
