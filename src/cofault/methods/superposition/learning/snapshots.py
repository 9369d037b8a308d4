"""Learns the library of states."""

import warnings
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from cofault.methods.superposition.learning.examples import Example, Examples
from cofault.methods.superposition.learning.statistics import (
    healthy_covariance,
    share_out,
)
from cofault.methods.superposition.libraries.algebra import (
    above_noise,
    fill_gaps,
    noise_edge,
    relative_axes,
    root_mean_square,
    second_moment,
    whitener,
)
from cofault.methods.superposition.libraries.snapshots import SnapshotLibrary, Tiles, take_snapshots
from cofault.types import Floats

MOST_CELLS = 32
"""Every cell read is one more chance for faults not to add."""
MOST_CLUSTERS, SNAPSHOTS_PER_CLUSTER = 8, 10
SEVERITY_PLAY = 0.3
FAINT_SEVERITY, FAINT_COST = 0.15, 0.3
"""A fault that another one masks can be far fainter than any of its examples."""
BROAD_COST = 0.5
PRECISION = 0.02
"""The share of itself by which any state may be off."""

_Gaussian: TypeAlias = tuple[Floats, Floats]


def learn_snapshots(examples: Examples, period: int | None) -> SnapshotLibrary:
    def snapshots(own: Sequence[Example]) -> Floats:
        return fill_gaps(np.vstack([take_snapshots(example, period) for example in own]))

    healthy, faulty = snapshots(examples.healthy), [snapshots(own) for own in examples.faulty]
    scales = _scales(healthy, faulty, period)
    cells = share_out(_distinctness([own / scales for own in faulty]), MOST_CELLS)
    scales = scales[cells]
    noise = healthy_covariance(healthy[:, cells] / scales)
    tiles = tuple(_tiles(own[:, cells] / scales, noise) for own in faulty)
    return SnapshotLibrary(period, cells, scales, noise, tiles)


def _scales(healthy: Floats, faulty: Sequence[Floats], period: int | None) -> Floats:
    spreads = root_mean_square(healthy)
    if period:
        # A few cycles can all agree at one phase by chance, so each borrows from the others.
        usual = np.median([own.std(axis=0) for own in [healthy, *faulty]], axis=0)
        by_phase = np.maximum(spreads, usual).reshape(period + 1, -1)
        spreads = np.hypot(by_phase, np.median(by_phase, axis=0) / 2).ravel()
    return np.maximum(spreads, 1e-2)


def _distinctness(faulty: Sequence[Floats]) -> Floats:
    """Return (patterns, cells): how far each pattern stands out from noise and from the others.

    What counts is the shift that nine snapshots in ten show. A cell that moved in only some
    examples owes that to the conditions of the day, however far it moved.
    """
    quantiles = [np.quantile(own, [0.1, 0.5, 0.9], axis=0) for own in faulty]
    low, middle, high = np.swapaxes(quantiles, 0, 1)
    sure = np.maximum(np.maximum(low, -high), 0)
    energies = middle**2 + np.array([own.var(axis=0) for own in faulty])
    return np.asarray((sure**2 + 1e-3 * middle**2) / (1 + (energies.sum(axis=0) - energies) / 10))


def _tiles(snapshots: Floats, noise: Floats) -> Tiles:
    white = whitener(noise)
    colour = np.linalg.inv(white)

    def gaussian(own: Floats) -> _Gaussian:
        mean, edge = own.mean(axis=0), noise_edge(len(noise), len(own))
        return mean, colour.T @ above_noise(second_moment((own - mean) @ white), edge) @ colour

    mean, spread = gaussian(snapshots)
    along = np.outer(mean, mean)
    whole = mean, spread + SEVERITY_PLAY**2 * along
    faint = FAINT_SEVERITY * mean, FAINT_SEVERITY**2 * (spread + along / 4)
    local = [gaussian(own) for own in _clusters(snapshots, spread, noise)]
    local += list(_between_and_beyond(local, noise + spread)) if local else []

    means, spreads = map(np.array, zip(whole, faint, *local, strict=True))
    spreads[2:] += 2e-3 * spread
    spreads += PRECISION**2 * means[:, :, None] * means[:, None] * (1 + np.eye(len(mean)))
    broad = BROAD_COST if local else 0.0
    return Tiles(means, spreads, np.array([broad, broad + FAINT_COST, *[0.0] * len(local)]))


def _clusters(snapshots: Floats, spread: Floats, noise: Floats) -> list[Floats]:
    ratios, filters = relative_axes(spread, noise)
    count = min(len(snapshots) // SNAPSHOTS_PER_CLUSTER, MOST_CLUSTERS)
    if count < 2 or ratios[-1] < 1:
        return []
    points, ratios = snapshots @ filters, np.maximum(ratios, 0)
    # Seeded on a log scale, so that the widest axis does not take all the clusters.
    evened = points * ratios / (1 + ratios) ** 1.5 * np.log(2 + ratios)
    seeds = points[kmeans_plusplus(evened, count, random_state=0)[1]]
    mixture = GaussianMixture(count, reg_covar=0.5, max_iter=20, means_init=seeds, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = mixture.fit_predict(points)
    return [snapshots[labels == label] for label in np.unique(labels)]


def _between_and_beyond(tiles: Sequence[_Gaussian], spread: Floats) -> Iterator[_Gaussian]:
    """Yield tiles for the severities between neighbouring tiles, and a little past the last."""
    places = np.array([mean for mean, _ in tiles]) @ whitener(spread)
    links = np.array(minimum_spanning_tree(squareform(pdist(places))).nonzero())
    neighbours = np.bincount(links.ravel())
    for pair in links.T.tolist():
        (one, first), (other, second) = (tiles[at] for at in pair)
        line = np.outer(one - other, one - other)
        yield (one + other) / 2, (first + second) / 2 + line / 12
        for end, inner in (pair, pair[::-1]):
            if neighbours[end] == 1:
                yield 1.5 * tiles[end][0] - tiles[inner][0] / 2, tiles[end][1] + line / 4
