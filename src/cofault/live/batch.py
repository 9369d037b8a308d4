"""Rows in a model's channels and units, in the order in which they came."""

from dataclasses import dataclass, replace

import numpy as np

from cofault.telemetry.chunks import Clock
from cofault.types import Floats, Ints


@dataclass(frozen=True)
class Batch:
    """Rows of one run.

    Attributes
    ----------
    times : (rows,)
        Seconds. They mean nothing if the clock counts rows.
    values : (rows, channels)
    run
        None if the rows name none, and so continue the run before them.
    period
        The seconds after which a time of day starts again.
    partial
        Whether a row may hold only some of the samples of its moment.
    """

    times: Floats
    values: Floats
    run: str | None
    clock: Clock
    time_column: str | None = None
    period: float | None = None
    partial: bool = False

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | Ints) -> "Batch":
        return self.holding(self.times[rows], self.values[rows])

    def holding(self, times: Floats, values: Floats) -> "Batch":
        """Return a batch of the same kind with other rows."""
        return replace(self, times=times, values=values)

    def after(self, earlier: "Batch | None") -> "Batch":
        """Return these rows with the earlier ones above them."""
        if not earlier:
            return self
        times = np.concatenate([earlier.times, self.times])
        return self.holding(times, np.concatenate([earlier.values, self.values]))
