"""What an episode's alarms saw, told in the user's names and units."""

import numpy as np

from cofault.findings import ChannelEvidence, Symptom
from cofault.healthy import Health, Reading
from cofault.healthy.columns import zero_filled
from cofault.healthy.views import View
from cofault.telemetry.chunks import Channel
from cofault.types import Bools, Floats, Ints

MOST_CHANNELS = 10


def confidence_at(limits: float) -> float:
    """An alarm that only touches its limit is right about half the time."""
    return float(min(1 - 0.5 ** min(max(limits, 1), 10) ** 2, 0.99))


class Evidence:
    """Running sums for each signal, above and below, over the rows that its alarms cover.

    Attributes
    ----------
    firsts : (4, signals)
        The row and time at which each signal's first alarm began, and at which it was raised.
    peaks : (signals,)
        The greatest multiple of its limit that each signal reached.
    from_onset : (signals,)
        Whether an alarm of each dates back to about the episode's onset.
    """

    def __init__(self, health: Health) -> None:
        self._health = health
        self.peaks, self._early_peaks = np.zeros((2, len(health.view)))
        self.firsts = np.full((4, len(self.peaks)), np.inf)
        self.from_onset = np.zeros(len(self.peaks), bool)
        self._rows, self._observed, self._expected, self._signal = np.zeros((4, 2, len(self.peaks)))

    def channels(self, own_beyond: float | None = None) -> Ints:
        """Return the channel of each alarm, or only of own signals beyond so many limits."""
        health = self._health
        alarms = self.peaks > 0 if own_beyond is None else health.own & (self.peaks > own_beyond)
        return health.channel[alarms]

    def rise(self, signals: Ints, strengths: Floats, lateness: float) -> None:
        """Note how strong some alarms are. Late ones count for less: a cause shows first."""
        self.peaks[signals] = np.maximum(self.peaks[signals], strengths)
        early = strengths / (1 + lateness)
        self._early_peaks[signals] = np.maximum(self._early_peaks[signals], early)

    def strike(self, signals: Ints) -> Ints:
        """Forget some signals, and return those that still have something to tell."""
        for sums in (self.peaks, self._early_peaks, self._rows, self._observed, self._expected):
            sums[..., signals] = 0
        self._signal[:, signals], self.from_onset[signals] = 0, False
        self.firsts[:, signals] = np.inf
        tallied = np.bincount(self._health.channel, self._rows.sum(axis=0)) > 0
        return np.flatnonzero((self._early_peaks > 0) & tallied[self._health.channel])

    def add(self, signals: Ints, sides: Ints, covered: Bools, rows: Reading) -> None:
        """Add the `rows` that the alarms cover. `covered` is (rows, signals)."""
        health = self._health
        channel, view = health.channel[signals], health.view[signals]
        implied = health.views.implied(rows.residuals)
        shift = np.where(view == View.LEVEL, 0, implied[:, channel])
        if len(switching := health.views.levels.columns):
            levelled = np.isin(channel, switching) & health.own[signals]
            shift[:, levelled] = health.views.levels.nearest(implied)[:, channel[levelled]]
        if (moved := view == View.SHIFT).any():
            shift[:, moved] = rows.residuals[:, channel[moved]] - rows.signals[:, signals[moved]]
        expected = rows.expected[:, health.watched[channel]] + shift * health.scale[channel]
        self._tally(signals, sides, covered, rows, expected)

    def add_step(self, channel: int, away: Floats, rows: Reading) -> None:
        """Add `rows` in which a channel is so far `away` from where it was before a step."""
        health = self._health
        # Not the reading less the step: the residual of a wild reading is clipped.
        shift = (rows.residuals[:, channel] - away) * health.scale[channel]
        expected = (rows.expected[:, health.watched[channel]] + shift)[:, None]
        sides = np.array([1 if np.nansum(away) > 0 else -1])
        self._tally(np.array([channel]), sides, np.ones(expected.shape, bool), rows, expected)

    def _tally(
        self, signals: Ints, sides: Ints, covered: Bools, rows: Reading, expected: Floats
    ) -> None:
        observed = rows.values[:, self._health.watched[self._health.channel[signals]]]
        covered = covered & np.isfinite(observed) & np.isfinite(expected)
        at = (sides < 0).astype(int), signals
        self._rows[at] += covered.sum(axis=0)
        self._observed[at] += observed.sum(axis=0, where=covered)
        self._expected[at] += expected.sum(axis=0, where=covered)
        self._signal[at] += zero_filled(rows.signals[:, signals]).sum(axis=0, where=covered)

    def confidence(self) -> float:
        return confidence_at(float(self.peaks.max()))

    def tell(self, channels: tuple[Channel, ...]) -> tuple[ChannelEvidence, ...]:
        """Return the channels, the strongest first among those most likely to be the cause.

        Those are the ones that were wrong by themselves from the onset, not just out of line.
        """
        health = self._health
        weights = np.log1p(self._early_peaks) * (1 + health.own)
        scores = np.bincount(health.channel, weights)
        causes = np.bincount(health.channel, health.own & self.from_onset) > 0
        tallied = np.bincount(health.channel, self._rows.sum(axis=0)) > 0
        order = [at for at in np.lexsort((-scores, ~causes)) if scores[at] and tallied[at]]
        return tuple(
            ChannelEvidence(channels[health.watched[at]].name, *self._symptom(at))
            for at in order[:MOST_CHANNELS]
        )

    def _symptom(self, channel: int) -> tuple[Symptom, float, float]:
        """Describe a channel by the signal that covered most rows, its own signals first."""
        health = self._health
        rows = self._rows * (health.channel == channel)
        if (own := rows * health.own).any():
            # Whatever is stuck away from its level is flat too, and the level says more.
            rows = own / np.where(health.view == View.ROUGHNESS, 2, 1)
        at = np.unravel_index(rows.argmax(), rows.shape)
        sums = (self._observed, self._expected, self._signal)
        observed, expected, signal = (float(total[at] / self._rows[at]) for total in sums)
        view, usual = health.view[at[1]], float(health.limits.centre[at[1]])
        scale = float(health.scale[channel])
        if view == View.ROUGHNESS:
            spreads = (usual + signal) ** 2 * scale, usual**2 * scale
            return "noisy" if signal > 0 else "flat", *spreads
        if view == View.SURPRISE and abs(observed - expected) < signal * scale:
            return "noisy", (usual + signal) * scale, usual * scale
        if view == View.RELATION:
            return "inconsistent", observed, expected
        return "high" if observed > expected else "low", observed, expected
