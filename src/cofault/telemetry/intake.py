"""A run as it was read, put into a model's terms."""

import numpy as np

from cofault.errors import InputError
from cofault.telemetry.chunks import Chunk, Rows, Run
from cofault.telemetry.layout import Layout


class Intake:
    """Converts the chunks of one run, in order."""

    def __init__(self, layout: Layout, run: Run) -> None:
        found = {channel.name: at for at, channel in enumerate(run.channels)}
        self._sources = np.array([found.get(channel.name, -1) for channel in layout.channels])
        if (self._sources < 0).all():
            raise InputError(f"{run.source} has none of the model's channels")
        self.notes = [f"{c.name} is missing" for c in layout.channels if c.name not in found]
        self._holds = np.array(layout.holds)
        self._last = np.full(len(layout.channels), np.nan)
        self._since = np.full(len(layout.channels), -np.inf)

    def convert(self, chunk: Chunk) -> Rows:
        values = np.take(chunk.values, self._sources, axis=1)
        values[:, self._sources < 0] = np.nan
        fresh = ~np.isnan(values)
        if fresh.all():
            self._last, self._since = values[-1], np.full(values.shape[1], chunk.times[-1])
            return Rows(chunk.times, values, fresh)
        latest = np.maximum.accumulate(fresh * np.arange(1, len(values) + 1)[:, None], axis=0)
        held = np.take_along_axis(np.vstack([self._last, values]), latest, axis=0)
        since = np.where(latest > 0, chunk.times[latest - 1], self._since)
        self._last, self._since = held[-1].copy(), since[-1]
        held[chunk.times[:, None] - since > self._holds] = np.nan
        return Rows(chunk.times, held, fresh)
