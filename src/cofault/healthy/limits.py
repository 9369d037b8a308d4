"""How far a healthy signal may stray."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.healthy.columns import count_of, long_run_variance, mean_of
from cofault.healthy.tuning import SPANS, TICK
from cofault.healthy.windows import span_means
from cofault.types import Bools, Floats, Ints

SIDES = np.array([1, -1])
_FEWEST_PEAKS = 16


@dataclass(frozen=True)
class Limits:
    """The healthy range of each signal's average over each span.

    Attributes
    ----------
    centre : (signals,)
    reach : (2, spans, signals)
        How far above and how far below the centre an average may lie.
    """

    centre: Floats
    reach: Floats

    def widened(self, other: Self) -> Self:
        """Return limits that also admit whatever `other` admits."""
        shift = np.multiply.outer(SIDES, other.centre - self.centre)[:, None]
        return type(self)(self.centre, np.maximum(self.reach, other.reach + shift, dtype="f4"))

    def ratios(self, means: Floats, span: int | Ints) -> Floats:
        """Return centred averages as signed shares of the limits at a position in SPANS."""
        return np.asarray(means / np.where(means > 0, self.reach[0, span], self.reach[1, span]))


@dataclass(frozen=True)
class Calibration:
    """Turns healthy signals into limits. Each array has one entry for each signal.

    Attributes
    ----------
    false_alarm_rate, run_rows
        The accepted chance that any limit is passed in a healthy run of so many rows.
    distrust
        See `Tuning`.
    two_sided
        Whether low values are a symptom too.
    is_share
        Whether the signal is 0 or 1, so that its average is a share of the time.
    is_size
        Whether it measures scatter, which no slow drift moves. A short recording holds too few
        of the longest averages to limit them, so such a signal scales down the next limit.
    rounding
        The converter step that its values are rounded to, or 0.
    margin : (spans, signals)
        The least room beyond its healthy extreme.
    most_looks
        A bound on the independent looks that it may claim.
    """

    false_alarm_rate: float
    run_rows: float
    distrust: float
    two_sided: Bools
    is_share: Bools
    is_size: Bools
    rounding: Floats
    margin: Floats
    most_looks: Floats

    def limits(self, signals: Floats, stretch: Ints) -> Limits:
        """Set the limits from (rows, signals), where `stretch` numbers each row's recording."""
        centre = mean_of(signals).astype(np.float32)
        centred = signals - centre
        rows, lasting = count_of(signals), long_run_variance(centred)
        stretch_rows = np.maximum(rows / (stretch[-1] + 1), 1)
        reach = np.empty((2, len(SPANS), len(centre)), np.float32)
        tails = variance = np.full(len(centre), np.inf)
        for at, (span, means) in enumerate(zip(SPANS, span_means(centred, stretch), strict=True)):
            shorter_tails, shorter_variance = tails, variance
            variance = mean_of(means**2)
            extremes = np.array([np.fmax.reduce(side * means, initial=0) for side in SIDES])
            memory = np.maximum(lasting / np.where(variance > 0, variance, np.inf), span)
            covered = np.minimum(rows, count_of(means) * min(span, TICK) + span - 1)
            looks = np.clip(covered / memory, 1, self.most_looks)
            tails = self._tails(variance, extremes, looks, memory, stretch_rows)
            tails[:, looks < 2] = np.inf
            shares = np.full(len(centre), np.inf)
            if span == SPANS[-1]:
                steadier = _steadying(np.maximum(lasting / span, variance), shorter_variance)
                tails = np.where(self.is_size, np.minimum(tails, steadier * shorter_tails), tails)
                shares = np.where(looks >= 2, _share_limits(extremes[0], 1 - centre), np.inf)
            reach[:, at] = np.maximum(tails, extremes + self.margin[at])
            reach[0, at] = np.where(self.is_share, shares, reach[0, at])
        reach[1][:, ~self.two_sided] = np.inf
        return Limits(centre, reach)

    def _tails(
        self,
        variance: Floats,
        extremes: Floats,
        looks: Floats,
        memory: Floats,
        stretch_rows: Floats,
    ) -> Floats:
        """Extrapolate to the accepted chance in two ways, and return the wider.

        Student's t allows for few independent looks, so a channel that wanders gets wide limits
        by itself. An exponential tail through the most extreme value allows for bursts. Rounding
        error is bounded, so it is taken out before and put back after.
        """
        from scipy.special import stdtrit

        tests = len(SPANS) * (len(self.two_sided) + self.two_sided.sum())
        chance = self.false_alarm_rate / (tests * np.maximum(self.run_rows / memory, 1))
        # A signal that remembers half of its recording has hardly been seen to turn back.
        never_turns = np.minimum(2 * memory / stretch_rows, 1) ** 2
        freedom = np.maximum((looks - 1) * (1 - self.distrust * never_turns), 1)
        deviation = np.sqrt(np.maximum(variance - self.rounding**2 / 12, 0) * (1 + 1 / looks))
        student = -stdtrit(freedom, chance) * deviation
        growth = -np.log(chance) / np.log(np.maximum(looks, _FEWEST_PEAKS))
        exponential = growth * (extremes - self.rounding / 2)
        return np.asarray(np.maximum(student, exponential) + self.rounding / 2)


def _steadying(variance: Floats, shorter: Floats) -> Floats:
    """Return the factor by which a longer average strays less than a shorter one."""
    known = (variance > 0) & (variance < shorter)
    return np.sqrt(np.divide(variance, shorter, out=np.ones_like(variance), where=known))


def _share_limits(extreme: Floats, room: Floats) -> Floats:
    """A share has no tail to follow. If it was always small, allow it half the way to 1."""
    return np.where(2 * extreme < room, (extreme + room) / 2, np.inf)
