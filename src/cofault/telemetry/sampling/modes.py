"""What a sample must show, however rare it is: each state, setting and extreme of an input."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from cofault.telemetry.chunks import Channel, Chunk
from cofault.telemetry.names import matching
from cofault.telemetry.sampling.tiles import Pool, Tile
from cofault.types import Floats, Ints

_SIGHTINGS = 4
"""The tiles kept of each mode."""
_MOST_LEVELS = 16
"""A channel of numbers has modes until it has shown more values than this."""


class Modes:
    """Keeps the first healthy tiles in which each mode shows."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self._globs = inputs
        self._pool = Pool()
        self._sightings: Counter[Hashable] = Counter()
        self._levels: dict[str, set[float]] = defaultdict(set)
        self._extremes: dict[tuple[str, int], tuple[float, Sequence[Tile]]] = {}
        self._channels: tuple[Channel, ...] = ()

    def see(self, tiles: Sequence[Tile], room: int) -> None:
        """Look at the last of `tiles`. The others lead up to it."""
        rows = tiles[-1].rows
        if rows.run.channels is not self._channels:
            self._adopt(rows.run.channels)
        alone, mixes = set(self._single_modes(rows)), self._mixes(rows.values)
        # Inputs may mix in countless ways, which must not crowd out a mode that comes late.
        rank = min(
            (self._sightings[mode] + 0.5 * (mode in mixes) for mode in alone | mixes),
            default=_SIGHTINGS,
        )
        if rank < _SIGHTINGS and self._pool.offer((rank,), tiles, sum(map(len, tiles)), room):
            self._sightings.update(alone | mixes)
        self._see_extremes(tiles)

    def __iter__(self) -> Iterator[Tile]:
        yield from self._pool
        yield from (tile for _, tiles in self._extremes.values() for tile in tiles)

    def _adopt(self, channels: tuple[Channel, ...]) -> None:
        self._channels = channels
        self._names = np.array([channel.name for channel in channels], object)
        self._is_input = np.isin(self._names, matching(self._names.tolist(), self._globs))
        self._has_modes = np.array([len(self._levels[n]) <= _MOST_LEVELS for n in self._names])

    def _single_modes(self, rows: Chunk) -> Iterator[Hashable]:
        """To have a sample at all is a mode too, so that no channel is lost."""
        yield from self._names[~np.isnan(rows.values).all(axis=0)]
        columns = np.flatnonzero(self._has_modes)
        values = rows.values[:, columns]
        new = ~np.isnan(values) & (np.diff(values, axis=0, prepend=np.nan) != 0)
        for at, value in zip(columns[np.nonzero(new)[1]], values[new].tolist(), strict=True):
            channel = self._channels[at]
            if channel.states:
                yield channel.name, channel.states[int(value)]
            elif self._has_modes[at]:
                self._levels[channel.name].add(value)
                self._has_modes[at] = len(self._levels[channel.name]) <= _MOST_LEVELS
                yield channel.name, value

    def _mixes(self, values: Floats) -> set[Hashable]:
        """Return each combination of the settings of the inputs."""
        columns = np.flatnonzero(self._is_input & self._has_modes)
        if len(columns) < 2:
            return set()
        settings = values[:, columns]
        settings = settings[~np.isnan(settings).any(axis=1)]
        changes = (np.diff(settings, axis=0, prepend=np.nan) != 0).any(axis=1)
        return {self._spelt(columns, row) for row in settings[changes].tolist()}

    def _spelt(self, columns: Ints, row: list[float]) -> Hashable:
        pairs = zip((self._channels[at] for at in columns), row, strict=True)
        return frozenset((c.name, c.states[int(v)] if c.states else v) for c, v in pairs)

    def _see_extremes(self, tiles: Sequence[Tile]) -> None:
        """An input is trusted only over the range that training shows."""
        for at in np.flatnonzero(self._is_input & ~self._has_modes):
            for sign in (-1, 1):
                end = self._names[at], sign
                furthest = np.fmax.reduce(sign * tiles[-1].rows.values[:, at])
                if furthest > self._extremes.get(end, (-np.inf,))[0]:
                    self._extremes[end] = furthest, tiles[-1:]
