"""One group's word on each of its sensors, row by row."""

from dataclasses import dataclass

import numpy as np

from cofault.healthy.columns import count_of
from cofault.methods.pace import Past
from cofault.methods.sensor_pairs.calibration import median_of
from cofault.methods.sensor_pairs.fusing import by_health, by_triples, camps, mean_field
from cofault.methods.sensor_pairs.group import FEWEST_SENSORS, Group
from cofault.methods.sensor_pairs.pairs import masses
from cofault.methods.sensor_pairs.views import LEVEL, Calibrated, Views, gaps_between
from cofault.types import Bools, Floats

PAPER_SENSORS = 4
"""With more, the paper's scheme lets sensors that fail alike vouch for each other."""

_SUSPECT = 0.6
"""No pair is weighed in a row whose sensors all lie within this share of their limits."""
_PAIRS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Opinion:
    """Arrays are (rows, sensors) and NaN where nothing can be said, unless they say otherwise.

    Attributes
    ----------
    belief, plausibility
        The interval of support for "this sensor works".
    expected
        What the trusted sensors say that it should read.
    tied : (rows,)
        Whether no camp of sensors that agree is the largest.
    majority : (rows,)
        The largest camp's share of itself and a rival of at least half its size, or 1 without one.
    """

    belief: Floats
    plausibility: Floats
    blamed: Bools
    expected: Floats
    tied: Bools
    majority: Floats

    @property
    def confidence(self) -> Floats:
        """That a blamed sensor is faulty. A majority that has a rival may be the one at fault."""
        return (1 - (self.belief + self.plausibility) / 2) * self.majority[:, None]


class Panel:
    """Follows one group through a run. Unless it is `thorough`, it skips rows of plain accord."""

    def __init__(self, group: Group, *, thorough: bool = False) -> None:
        self.group, self._thorough, self._table = group, thorough, group.network.table()
        self._views = Views(group.tolerance.limits[LEVEL], group.tolerance.jitter)

    def feed(self, past: Past) -> Opinion:
        """Take the next rows, of all channels."""
        calibration, limits = self.group.calibration, self.group.tolerance.limits
        calibrated = Calibrated.of(past.of(self.group.channels), calibration)
        levels, slope, views = calibrated.levels, calibrated.slope, self._views.feed(calibrated)
        enough = count_of(levels.T) >= FEWEST_SENSORS
        suspect = (np.abs(views) > _SUSPECT * limits[:, None]).any(axis=(0, 2))
        weighed = np.flatnonzero(enough & (suspect | self._thorough))

        belief, plausibility, health = np.full((3, *levels.shape), np.nan)
        tied, majority = np.zeros(len(levels), bool), np.ones(len(levels))
        step = max(_PAIRS_AT_ONCE // levels.shape[1] ** 2, 1)
        for rows in (weighed[at : at + step] for at in range(0, len(weighed), step)):
            both, either = masses(self._table, gaps_between(views[:, rows], limits))
            belief[rows], plausibility[rows], health[rows] = _fused(both, either)
            largest, rival = camps(both > either)
            tied[rows] = rival >= largest
            rivalled = (rival > 1) & (2 * rival >= largest) & (rival < largest)
            majority[rows] = largest / (largest + rival * rivalled)

        silent = np.isnan(levels) | (tied | ~enough)[:, None]
        belief[silent] = plausibility[silent] = np.nan
        blamed = (health < 0.5) & ~silent
        expected = calibration.readings(median_of(np.where(blamed, np.nan, levels)), slope)
        expected[silent] = np.nan
        return Opinion(belief, plausibility, blamed, expected, tied, majority)


def _fused(both: Floats, either: Floats) -> tuple[Floats, Floats, Floats]:
    """Return belief, plausibility, and the score below a half of which a sensor is blamed."""
    if both.shape[1] <= PAPER_SENSORS:
        belief, plausibility = by_triples(both, either)
        return belief, plausibility, (belief + plausibility) / 2
    health = mean_field(both, either)
    return *by_health(both, either, health), health
