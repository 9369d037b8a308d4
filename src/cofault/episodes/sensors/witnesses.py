"""The channels that can vouch for each channel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cofault.episodes.sensors.rules import STRIDE, Rules
from cofault.healthy import Health
from cofault.healthy.columns import count_of, mean_of, quantiles_of, zero_filled
from cofault.healthy.views import View
from cofault.types import Bools, Floats, Ints

MOST = 10
_NEARLY_ALL = 0.9
_LOOKS = 48
"""The healthy rows are cut into so many spans, to see slow moves through noise."""
_NETWORK = 3
"""The witnesses that make a channel one of a network."""


@dataclass(frozen=True)
class Witnesses:
    """Each channel's closest kin, any one of which implies what it should read.

    Attributes
    ----------
    peers, slopes : (watched, witnesses)
        A witness's scaled residual times its slope is what it implies. NaN marks a vacant place.
    companions : (watched, witnesses)
        The peers that move with it at all. One that does so only through the inputs or the cycle
        implies nothing about its residual, and is no witness.
    networked : (watched,)
        Whether it is one of several sensors of the same thing. Only there can channels be known to
        misread together, since no fault in the plant would move some and spare the others.
    """

    peers: Ints
    slopes: Floats
    companions: Bools
    networked: Bools

    @classmethod
    def learn(
        cls, health: Health, values: Floats, residuals: Floats, rules: Rules, *, commanded: bool
    ) -> Self:
        """`values` and `residuals` are (rows, watched), healthy and in whole ticks. In a
        `commanded` plant, channels that only obey one command are no network.
        """
        count, unbidden = len(health.watched), residuals if commanded else values
        peers, shares = (
            np.zeros((count, min(MOST, count)), int),
            np.zeros((count, min(MOST, count))),
        )
        for channel in range(count):
            kinship = np.where(np.arange(count) == channel, 0, health.kinship_with(channel))
            closest = np.argpartition(-kinship, peers.shape[1] - 1)[:MOST]
            peers[channel], shares[channel] = closest, kinship[closest]

        slopes, correlations = _regressions(values / health.scale, peers)
        # Slow channels are often alike by chance, and so are any that one switch turns on.
        # Their ordinary moves are not.
        spans = sorted({STRIDE, max(len(values) // _LOOKS, STRIDE)})
        moves = [_ordinary_moves(values, span) for span in spans]
        together = np.max([_regressions(one, peers)[1] * np.sign(slopes) for one in moves], axis=0)
        sound = (shares > rules.likeness) & (together > rules.likeness)
        alike = sound & (slopes > 0) & (_regressions(unbidden, peers)[1] > rules.likeness)
        core = (alike & (shares > rules.sameness)).sum(axis=1) >= min(_NETWORK, max(count - 1, 2))
        networked = (alike & core[peers]).sum(axis=1) >= min(_NETWORK, max(count - 1, 2))
        # Short training may show little of any one pair, yet show that the system is a network.
        follows = np.minimum(_with_rest(unbidden), np.max([*map(_with_rest, moves)], axis=0))
        if count > _NETWORK + 1 and (members := follows > rules.accord).mean() >= _NEARLY_ALL:
            fellows = (shares > 0) & (slopes > 0) & members[peers] & members[:, None]
            joins = fellows.sum(axis=1) >= _NETWORK
            sound, networked = np.where(joins[:, None], fellows, sound), networked | joins
        # Panels that share an eclipse each see a sun of their own.
        networked &= ~switching(health)
        # Sensors of one thing move alike however loosely they agree, which shrinks a regression.
        ratios = slopes / np.maximum(np.abs(correlations), rules.accord)
        unexplained, shared = _regressions(residuals, peers)
        heard = sound & (networked[:, None] | (shared * np.sign(slopes) > rules.likeness))
        slopes = np.where(networked[:, None], ratios, unexplained)

        order = np.argsort(~sound, axis=1, kind="stable")[:, : sound.sum(axis=1).max()]
        slopes = np.where(heard, slopes, np.nan).astype(np.float32)
        peers, slopes = (np.take_along_axis(one, order, axis=1) for one in (peers, slopes))
        return cls(peers, slopes, np.take_along_axis(sound, order, axis=1), networked)

    @cached_property
    def count(self) -> Ints:
        """(watched,): the witnesses of each channel."""
        return np.asarray(np.isfinite(self.slopes).sum(axis=1))

    def among(self, marked: Bools, channels: Ints) -> Ints:
        """Count the witnesses of some channels that are marked."""
        present = marked[self.peers[channels]] & np.isfinite(self.slopes[channels])
        return np.asarray(present.sum(axis=1))

    def testimony(self, series: Floats, trusted: Bools, channels: Ints, parts: int = 2) -> Floats:
        """Return (2, rows, channels): the lower and upper median of what trusted witnesses imply,
        or with 4 `parts` the lower and upper quartile.

        `series` is (rows, watched), of residuals or their changes. NaN where no witness speaks.
        """
        medians = np.full((2, len(series), len(channels)), np.nan, series.dtype)
        if (heard := self.count[channels] > 0).any():
            peers, slopes = self.peers[channels[heard]], self.slopes[channels[heard]]
            said = series[:, peers] * np.where(trusted[peers], slopes, np.nan)
            said.sort()
            voices = (said == said).sum(axis=2)
            firsts = np.arange(0, said.size, peers.shape[1]).reshape(voices.shape)
            top = np.maximum(voices - 1, 0)
            medians[0][:, heard] = said.take(firsts + top // parts)
            medians[1][:, heard] = said.take(firsts + top - top // parts)
        return medians


def switching(health: Health) -> Bools:
    """Mark the watched channels that switch between two levels."""
    return np.isin(np.arange(len(health.watched)), health.channel[health.view == View.DWELL])


def departure(moves: Floats, implied: Floats, leeway: float) -> Floats:
    """Return how far moves go beyond following their witnesses, by anything from nothing to
    `leeway` times what they imply. `implied` has the lower and the upper value in front."""
    least, most = np.fmin(leeway * implied[0], 0), np.fmax(leeway * implied[-1], 0)
    return np.asarray(moves - np.minimum(np.maximum(moves, least), most))


def _ordinary_moves(values: Floats, span: int) -> Floats:
    """Return the moves from each span's mean to the next, none counting above the median one."""
    spans = values[: len(values) // span * span].reshape(-1, span, values.shape[1]).swapaxes(0, 1)
    moves = np.diff(np.where(count_of(spans) > 0, mean_of(spans), np.nan), axis=0)
    ordinary = quantiles_of(np.where(moves != 0, np.abs(moves), np.nan), 0.5)
    return np.asarray(np.clip(moves, -ordinary, ordinary))


def _with_rest(series: Floats) -> Floats:
    """Return the correlation of each column with the sum of the others, all scaled alike."""
    centred = zero_filled(series - mean_of(series))
    units = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-30)
    rest = units.sum(axis=1, keepdims=True) - units
    return np.asarray((units * rest).sum(axis=0) / np.maximum(np.linalg.norm(rest, axis=0), 1e-30))


def _regressions(series: Floats, peers: Ints) -> tuple[Floats, Floats]:
    """Return the slope of each column on each of its peers, and their correlation."""
    centred = zero_filled(series - mean_of(series)).T.copy()
    lengths = np.maximum(np.linalg.norm(centred, axis=1), 1e-100)
    products = np.column_stack([np.einsum("cr,cr->c", centred, centred[one]) for one in peers.T])
    return products / lengths[peers] ** 2, products / lengths[peers] / lengths[:, None]
