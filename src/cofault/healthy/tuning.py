"""The constants of detection. One set serves all data."""

from dataclasses import dataclass

TICK = 8
"""Rows are judged this many at a time, so that no result depends on how they arrive."""

SPANS = (1, TICK, 4 * TICK, 16 * TICK)
"""The rows over which each signal is averaged."""

LAGS = 2
"""The earlier rows from which the next one is predicted."""

LOOKBACK = 2 * TICK
"""A drifting channel is compared with itself this many rows before, so a step fills one tick."""


@dataclass(frozen=True)
class Tuning:
    """The constants that were chosen, not derived. `benchmarks/detection.py` varies each one.

    Attributes
    ----------
    folds
        The parts of the healthy data that are left out of the fit in turn.
    least_gain
        The share of the remaining variance that a regressor must explain to be kept.
    distrust
        The share of its degrees of freedom that a signal loses if it never turns within a run.
    resolution
        The steps of its converter by which a channel's average may pass its healthy extreme.
    tolerance
        The share of the effect of the inputs, or of a switch, that is too little to matter.
    drift
        A signal drifts if it remembers more than so many rows.
    overshoot
        The share of its healthy range by which an input or a switching channel may leave it.
    overlap
        A channel switches if two levels leave less than this share of its variance unexplained.
    band
        The half-width of such a level, in robust standard deviations.
    cycle_share
        The share of the channels' changes that the phase must explain for there to be a cycle.
    kinship
        The share of variance that makes two channels related.
    abruptness
        A change is a jump if it is this many times the channel's recent changes.
    plain
        An alarm is beyond doubt at this many times its limit.
    patience
        The rows of health that close an episode.
    """

    folds: int = 8
    least_gain: float = 0.03
    distrust: float = 0.7
    resolution: float = 1.0
    tolerance: float = 0.02
    drift: int = 32
    overshoot: float = 0.1
    overlap: float = 0.1
    band: float = 4.0
    cycle_share: float = 0.25
    kinship: float = 0.15
    abruptness: float = 20.0
    plain: float = 2.0
    patience: int = 32
