"""How one fault behaves as it ages: where it moves the mean, and how it stirs the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cofault.methods.superposition.libraries.algebra import above_noise, noise_edge
from cofault.types import Floats, Ints

SPAN_STARTS = (0, 8, 16, 32, 64, 128)
"""The ages, in rows, at which a signature's spans begin. The last span never ends."""
BATCH_ROWS = (4, 4, 8, 16, 32, 32)
"""For each span, the rows in a batch whose mean shows how slowly the fault wanders."""

ANY_AGE_SHARE = 0.02
"""The share of a fault's lifelong spread that is allowed for at any age."""
WANDER_PLAY, COURSE_PLAY, SPREAD_PLAY, SEVERITY_PLAY = 1.2, 0.2, 6.0, 0.005
"""How far a mean may stray for slow wander, an unsure age, chance, and an unsure severity."""


class Prediction(NamedTuple):
    """What a pattern adds to a stretch: a mean, a covariance of rows, and one of that mean."""

    mean: Floats
    spread: Floats
    play: Floats

    def along(self, axes: Floats) -> "Prediction":
        return Prediction(self.mean @ axes, axes.T @ self.spread @ axes, axes.T @ self.play @ axes)


@dataclass(frozen=True)
class Signature:
    """One pattern's moments in each span of age, along the few axes on which it shows.

    Attributes
    ----------
    axes : (rank, features)
    means : (spans, rank)
    spreads, wanders : (spans, rank, rank)
        The covariance of rows, noise included, and that of the means of batches.
    rows : (spans,)
        The training rows behind each span.
    unevenness
        How far the shape of one example usually is from that of the others.
    """

    axes: Floats
    means: Floats
    spreads: Floats
    wanders: Floats
    rows: Ints
    examples: int
    unevenness: float

    def predict(self, age: int, rows: int) -> Prediction:
        """Return the moments over `rows` rows from `age`, along the signature's own axes."""
        spans = len(self.rows)
        shares = np.diff(np.clip([*SPAN_STARTS[:spans], np.inf], age, age + rows)) / rows
        mean, spread, course = self._blend(shares)
        spread = spread + ANY_AGE_SHARE * self.lifelong.spread
        lasting = np.minimum(WANDER_PLAY * np.array(BATCH_ROWS[:spans]) / rows, 1)
        play = (
            (1 + 1 / self.examples) * np.tensordot(shares * lasting, self.wanders, 1)
            + COURSE_PLAY * course
            + SPREAD_PLAY / rows * spread
            + SEVERITY_PLAY * np.outer(mean, mean)
        )
        return Prediction(mean, spread, play)

    @cached_property
    def lifelong(self) -> Prediction:
        return self._blend(self.rows / self.rows.sum())

    def _blend(self, shares: Floats) -> Prediction:
        """Mix the spans. The play returned is that of the mean's course from span to span."""
        mean = shares @ self.means
        course = (self.means - mean).T * shares @ (self.means - mean)
        edge = noise_edge(len(mean), 1 / (shares**2 / self.rows).sum())
        spread = above_noise(np.tensordot(shares, self.spreads, 1) + course, edge)
        return Prediction(mean, spread, course)
