"""The library of states, for systems in which a few rows, or one cycle, show what is wrong.

Such faults saturate and switch, and so do not add in straight lines. Each pattern is a set of small
Gaussians that tile its states, and a claim is the best sum of one tile from each of its patterns.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cofault.methods.superposition.libraries.algebra import (
    distances,
    fill_gaps,
    outlier_odds,
    whitener,
)
from cofault.methods.superposition.libraries.base import Claim, Leftover, Part, Stretch
from cofault.types import Floats, Ints

ROWS_AVERAGED = 4
SNAPSHOTS_JUDGED = 8
MOST_TRIED = 5
"""Of many patterns, only so many are fitted tile by tile: those whose broad tiles help most."""
PRICE = 1.5
"""What a name must gain for each snapshot, in twice the log likelihood."""
TAIL = 6.0
SLACK, SLACK_COST = 0.3, 0.4
"""Where no sum fits closely, each cell may miss by this share of itself, at a cost per cell."""
PLAIN_SHIFT = 3.0
LEAST_SEVERITY, MOST_MISFIT = 0.25, 0.25
"""On the cells that it plainly moves, a name must show this share of its tile, and miss no more."""
USUAL_LEFTOVER, NOTHING_LEFT = 4.0, 2.0
"""The worst squared score that noise gives among the cells, and a harmless multiple of it."""


def take_snapshots(stretch: Stretch, period: int | None) -> Floats:
    """Return (snapshots, cells): means of a few rows, or whole cycles laid out by phase."""
    if period is None:
        rows = stretch.filled[len(stretch.before) :]
        starts = np.arange(0, max(len(rows) - ROWS_AVERAGED, 0) + 1, ROWS_AVERAGED)
        means = np.add.reduceat(rows, starts) / np.diff(starts, append=len(rows))[:, None]
        return np.where(stretch.missing, np.nan, means)
    # A stretch shorter than a cycle is made whole from its lead-in.
    borrowed = max(period - len(stretch.rows), 0)
    rows = np.vstack([stretch.before[len(stretch.before) - borrowed :], stretch.rows])
    cycles = rows[: len(rows) // period * period].reshape(-1, period, rows.shape[1])
    cycles = np.roll(cycles, stretch.phase - borrowed, axis=1)
    # Level and shape are kept apart, since what warms or cools a plant moves mostly the level.
    counts = (~np.isnan(cycles)).sum(axis=1, keepdims=True)
    medians = np.take_along_axis(np.sort(cycles, axis=1), counts // 2, axis=1)
    return np.concatenate([cycles - medians, medians], axis=1).reshape(len(cycles), -1)


@dataclass(frozen=True)
class Tiles:
    """One pattern's states as Gaussians, less the healthy noise.

    The first covers them all, the second is a faint copy of it, and any others are local.

    Attributes
    ----------
    means : (tiles, cells)
    spreads : (tiles, cells, cells)
    costs : (tiles,)
        What it costs to explain a snapshot by each, for every cell read.
    """

    means: Floats
    spreads: Floats
    costs: Floats

    @property
    def broad(self) -> "Tiles":
        return Tiles(self.means[:2], self.spreads[:2], self.costs[:2])


@dataclass(frozen=True)
class SnapshotLibrary:
    """The tiles of all patterns.

    Attributes
    ----------
    period
        The rows in a cycle if a snapshot is a whole cycle, else None.
    cells, scales : (cells,)
        The places in a snapshot that are read, and the healthy spread of each.
    noise : (cells, cells)
        The covariance of healthy snapshots.
    """

    period: int | None
    cells: Ints
    scales: Floats
    noise: Floats
    tiles: tuple[Tiles, ...]

    @property
    def lead_in(self) -> int:
        return self.period or 0

    @property
    def shortest(self) -> int:
        return self.period or 2 * ROWS_AVERAGED

    @property
    def longest(self) -> int:
        return self.period or SNAPSHOTS_JUDGED * ROWS_AVERAGED

    def examine(self, stretch: Stretch, ages: Mapping[int, int]) -> "SnapshotEvidence | None":
        snapshots = take_snapshots(stretch, self.period)[:, self.cells] / self.scales
        known = ~np.isnan(snapshots).any(axis=0)
        if not known.any():
            return None
        library = self if known.all() else self._on(np.flatnonzero(known))
        return SnapshotEvidence(library, stretch, snapshots[:, known])

    def _on(self, cells: Ints) -> "SnapshotLibrary":
        rows = cells[:, None]
        tiles = (Tiles(t.means[:, cells], t.spreads[:, rows, cells], t.costs) for t in self.tiles)
        return replace(
            self,
            cells=self.cells[cells],
            scales=self.scales[cells],
            noise=self.noise[rows, cells],
            tiles=tuple(tiles),
        )


class _Fit(NamedTuple):
    """For each snapshot, the sum of tiles that explains it best, and the noise assumed."""

    losses: Floats
    means: Floats
    spreads: Floats
    chosen: Ints
    noises: Floats


class SnapshotEvidence:
    severities = (1.0,)
    entry = 1.0
    has_echoes = False
    patience = 4

    def __init__(self, library: SnapshotLibrary, stretch: Stretch, snapshots: Floats) -> None:
        self._library, self._stretch, self._snapshots = library, stretch, snapshots
        self._size = snapshots.shape[1]
        self._noise = stretch.noise * library.noise
        self._fits: dict[Claim, _Fit] = {}

    def losses(self, claims: Sequence[Claim]) -> Floats:
        return np.array([self._fit(claim).losses.mean() / PRICE for claim in claims])

    def _tiles(self, claim: Claim) -> list[Tiles]:
        return [self._library.tiles[part.pattern] for part in sorted(claim)]

    def _fit(self, claim: Claim) -> _Fit:
        if claim not in self._fits:
            tiles = self._tiles(claim)
            slack = np.diag(SLACK**2 * (self._snapshots**2).mean(axis=0))
            close = self._best_sums(tiles, self._noise, 0.0, sweeps=min(len(tiles), 2))
            broad = [one.broad for one in tiles]
            loose = self._best_sums(broad, self._noise + slack, SLACK_COST, sweeps=1)
            better = close.losses <= loose.losses
            choices = (np.where(better, a.T, b.T).T for a, b in zip(close, loose, strict=True))
            self._fits[claim] = _Fit(*choices)
        return self._fits[claim]

    def _best_sums(self, tiles: list[Tiles], noise: Floats, cost: float, sweeps: int) -> _Fit:
        """Choose each pattern's tile in turn, given the others, for every snapshot at once.

        For as long as all snapshots choose alike, they share one sum.
        """
        count = len(self._snapshots)
        chosen = [np.zeros(1, int)] * len(tiles)
        means = sum((one.means[0] for one in tiles), np.zeros((1, self._size)))
        spreads = sum((one.spreads[0] for one in tiles), noise[None])
        costs = sum((one.costs[0] for one in tiles), np.full(1, cost))
        losses = None if tiles else self._losses(means[None], spreads[None], costs)
        for at in np.argsort([-np.trace(one.spreads[0]) for one in tiles]).tolist() * sweeps:
            one, now = tiles[at], chosen[at]
            all_means = means - one.means[now] + one.means[:, None]
            all_spreads = spreads - one.spreads[now] + one.spreads[:, None]
            all_costs = costs - one.costs[now] + one.costs[:, None]
            losses = self._losses(all_means, all_spreads, all_costs)
            now = losses.argmin(axis=0)
            chosen[at] = now[:1] if len(means) == 1 and (now == now[0]).all() else now
            best = chosen[at], np.arange(len(means))
            means, spreads, costs = all_means[best], all_spreads[best], all_costs[best]
        assert losses is not None
        choices = np.array([np.resize(own, count) for own in chosen], int).reshape(-1, count).T
        sums = (own.repeat(count // len(own), axis=0) for own in (means, spreads, noise[None]))
        means, spreads, noises = sums
        return _Fit(losses.min(axis=0), means, spreads, choices, noises)

    def _losses(self, means: Floats, spreads: Floats, costs: Floats) -> Floats:
        """Take (options, sums, ...), with one sum for all snapshots or for each."""
        errors = (self._snapshots - means).reshape(*means.shape[:2], -1, self._size)
        misses, volumes = distances(errors, spreads)
        return np.asarray(
            volumes + self._tails(misses).reshape(len(means), -1) + self._size * costs
        )

    def promising(self, claim: Claim, patterns: Sequence[int]) -> Sequence[int]:
        if len(patterns) <= MOST_TRIED:
            return patterns
        tiles, others = [self._library.tiles[at].broad for at in patterns], self._tiles(claim)
        means = np.concatenate([one.means for one in tiles]) + sum(o.means[0] for o in others)
        spreads = np.concatenate([one.spreads for one in tiles]) + sum(o.spreads[0] for o in others)
        losses = self._losses(means[:, None], (spreads + self._noise)[:, None], np.zeros(1))
        best = losses.reshape(len(tiles), 2, -1).min(axis=1).mean(axis=1).argsort(kind="stable")
        return [patterns[at] for at in sorted(best[:MOST_TRIED])]

    def _tails(self, misses: Floats) -> Floats:
        return np.asarray((TAIL + self._size) * np.log1p(misses / TAIL))

    def doubt(self, claim: Claim, part: Part, gain: float) -> float:
        """Share each snapshot out between this fault, the others and noise; then see its cells."""
        fit, tiles = self._fit(claim), self._library.tiles[part.pattern]
        chosen, scale = fit.chosen[:, sorted(claim).index(part)], np.sqrt(self._noise.diagonal())
        pull = np.linalg.solve(fit.spreads, (self._snapshots - fit.means)[..., None])
        own = (tiles.means[chosen] + (tiles.spreads[chosen] @ pull)[..., 0]) / scale
        left, usual = (fit.noises @ pull)[..., 0] / scale, tiles.means[chosen] / scale + 1e-9
        # Cells count as far as the tile is sure that they move.
        play = 1 + tiles.spreads[chosen].diagonal(axis1=1, axis2=2) / scale**2
        weights = usual**2 / (usual**2 + PLAIN_SHIFT**2 * play)
        severity = np.average(np.clip(own / usual, -2, 2), axis=1, weights=weights)
        misfit = np.average(np.minimum(left**2 / (own**2 + PLAIN_SHIFT**2), 1), 1, weights)
        if self.leftover(claim).size < NOTHING_LEFT:
            # With no sign of anything unknown, a poor fit is only that faults do not quite add.
            misfit /= 3
        # Alone, a fault has nothing to mask it, so it may not be faint.
        severity *= np.where((chosen == 1) & (len(claim) == 1), LEAST_SEVERITY, 1)
        presence = np.minimum(severity / LEAST_SEVERITY, np.linalg.norm(own, axis=1) / PLAIN_SHIFT)
        doubts = np.maximum(1 / np.maximum(presence, 1e-9), misfit / MOST_MISFIT)
        return float(np.sort(doubts)[(len(doubts) - 1) // 2])

    def leftover(self, claim: Claim) -> Leftover:
        spread = self._noise.copy()
        for tiles in self._tiles(claim):
            spread += tiles.spreads[0] + np.diag((SLACK * tiles.means[0]) ** 2)
        precision = np.linalg.inv(spread)
        scores = (
            (self._snapshots - self._fit(claim).means) @ precision
        ) ** 2 / precision.diagonal()
        by_cell = np.sort(scores, axis=0)[len(scores) // 2]
        by_channel = np.zeros(self._stretch.rows.shape[1])
        np.maximum.at(by_channel, self._library.cells % len(by_channel), by_cell)
        gains = self._by_row(outlier_odds(scores[:, by_cell.argmax()], by_cell.max()))
        return Leftover(float(by_cell.max()) / USUAL_LEFTOVER, by_channel, gains)

    def _by_row(self, by_snapshot: Floats) -> Floats:
        snapshots = np.arange(len(self._stretch.rows)) // (self._library.period or ROWS_AVERAGED)
        return by_snapshot[np.minimum(snapshots, len(by_snapshot) - 1)]

    def row_gains(self, claim: Claim, part: Part) -> Floats:
        library, rows = self._library, self._stretch.rows
        without, within = self._fit(claim - {part}), self._fit(claim)
        if library.period:
            return self._by_row((without.losses - within.losses) / 2)
        cells = fill_gaps(rows)[:, library.cells] / library.scales
        return (self._row_losses(cells, without) - self._row_losses(cells, within)) / 2

    def _row_losses(self, cells: Floats, fit: _Fit) -> Floats:
        """Hold each row against whichever of the sums chosen for the snapshots suits it best."""
        some = np.linspace(0, len(fit.means) - 1, min(len(fit.means), 64)).astype(int)
        white = whitener(fit.spreads[some])
        misses = (((cells - fit.means[some, None]) @ white) ** 2).sum(axis=2)
        volumes = -2 * np.log(white.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        return np.asarray((volumes + self._tails(misses)).min(axis=0))

    def novelty(self, claim: Claim) -> None:
        return None
