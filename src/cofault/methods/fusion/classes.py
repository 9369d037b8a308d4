"""Which known fault an abnormal row belongs to, by its statistics and by its channels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from cofault.evidence import Mass
from cofault.methods.arithmetic import product
from cofault.methods.fusion.statistics import ALPHA
from cofault.types import Bools, Floats

_RELIABILITY = 0.9
_GRID = 128
_MOST_SAMPLES = 1000
_LEAST_BANDWIDTH = 0.1
_CONCENTRATION = 30
"""How fast support for a class falls with the cosine between a row's profile and its own."""
_LEEWAY = 0.1
"""How far that cosine may lie below those of the class's own rows."""


class Features(NamedTuple):
    """Rows as the classes see them.

    Attributes
    ----------
    logs : (rows, 4)
        Of the statistics.
    profiles : (rows, 2 · channels)
        Unit vectors: the root of each channel's contribution, kept apart for high and low readings.
    """

    logs: Floats
    profiles: Floats

    @classmethod
    def of(cls, logs: Floats, residuals: Floats, contributions: Floats) -> Self:
        roots = np.sqrt(contributions)
        return cls(logs, np.hstack([roots * (residuals > 0), roots * (residuals < 0)]))


@dataclass(frozen=True)
class Classes:
    """Kernel densities of each class's log statistics, as tables, and its mean profile.

    Attributes
    ----------
    grids, densities, tails : (4, classes, points)
        A tail is two-sided.
    profiles : (2 · channels, classes)
    least_cosines : (classes,)
    """

    grids: Floats
    densities: Floats
    tails: Floats
    profiles: Floats
    least_cosines: Floats

    @classmethod
    def learn(cls, classes: Sequence[Features]) -> Self:
        tables = np.array([[_tabulated(logs) for logs in own.logs.T] for own in classes])
        means = np.array([own.profiles.mean(axis=0) for own in classes])
        means /= np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-12)
        least = [np.quantile(c.profiles @ m, 0.05) for c, m in zip(classes, means, strict=True)]
        grids, densities, tails = np.ascontiguousarray(tables.transpose(2, 1, 0, 3))
        return cls(grids, densities, tails, means.T.copy(), np.array(least) - _LEEWAY)

    def by_statistics(self, logs: Floats) -> list[Mass]:
        """Return each statistic's evidence. One that fits no class is ignorant."""

        def looked_up(tables: Floats, at: int) -> Floats:
            pairs = zip(self.grids[at], tables[at], strict=True)
            return np.array([np.interp(logs[:, at], *pair, left=0, right=0) for pair in pairs])

        return [
            mass_of(looked_up(self.densities, at), looked_up(self.tails, at).max(axis=0) / ALPHA)
            for at in range(logs.shape[1])
        ]

    def by_channels(self, profiles: Floats) -> tuple[Mass, Bools]:
        """Return the profiles' evidence, and (classes, rows): which classes they resemble."""
        cosines = np.ascontiguousarray(product(profiles, self.profiles).T)
        alike = cosines >= self.least_cosines[:, None]
        return mass_of(np.exp(_CONCENTRATION * cosines), alike.any(axis=0).astype(float)), alike

    def votes(self, rows: Features, rule: Callable[..., Mass]) -> Floats:
        """Return (rows, classes + 1) shares of the vote.

        The last is for no class. It gets the share of each class whose profile the row lacks, and
        everything if none of the statistics fits any class.
        """
        by_channels, alike = self.by_channels(rows.profiles)
        sources = self.by_statistics(rows.logs)
        strange = np.min([source.ignorance for source in sources], axis=0) > 0.5
        shares = rule(*sources, by_channels).prbp()[:, :-1] * (alike & ~strange).T
        named = np.ascontiguousarray(shares).sum(axis=1)
        return np.column_stack([shares, np.maximum(1 - named, 0)])


def mass_of(densities: Floats, familiarity: Floats) -> Mass:
    """Share belief by (classes, rows) densities. Below a familiarity of 1, commit less of it.

    The frame numbers the classes, and ends with a hypothesis for any other.
    """
    total = densities.sum(axis=0)
    committed = _RELIABILITY * np.minimum(familiarity, 1) * (total > 0)
    shares = committed * (densities / np.where(total > 0, total, 1))
    frame = [str(at) for at in range(len(densities))]
    return Mass([*frame, "another"], {**dict(zip(frame, shares, strict=True)), ...: 1 - committed})


def _tabulated(samples: Floats) -> Floats:
    """Return a grid, and the kernel density and the two-sided tail at its points."""
    from scipy.special import ndtr

    few = samples[:: -(-len(samples) // _MOST_SAMPLES)]
    width = max(few.std() * len(few) ** -0.2, _LEAST_BANDWIDTH)
    grid = np.linspace(few.min() - 4 * width, few.max() + 4 * width, _GRID)
    apart = (grid[:, None] - few) / width
    density = np.exp(-(apart**2) / 2).mean(axis=1) / (width * np.sqrt(2 * np.pi))
    below = ndtr(apart).mean(axis=1)
    return np.array([grid, density, 2 * np.minimum(below, 1 - below)])
