"""What the labels say happened in each run."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from cofault.errors import InputError
from cofault.findings import Time
from cofault.telemetry import Telemetry


@dataclass(frozen=True)
class Truth:
    """The faults of one run, each with the time of its first labelled row."""

    onsets: dict[str, Time]

    @property
    def faults(self) -> frozenset[str]:
        return frozenset(self.onsets)


def read_truths(telemetry: Telemetry) -> list[Truth]:
    """Return the truth of each run, in order. A run without labels is an error, not healthy."""
    truths = []
    for run, chunks in groupby(telemetry.chunks(), key=lambda chunk: chunk.run):
        onsets: dict[str, Time] = {}
        for chunk in chunks:
            if chunk.labels is None:
                raise InputError(
                    f"{run.source} has no labels to score against; "
                    "add a faults column, or give --labels or --fault"
                )
            codes, first_rows = np.unique(chunk.labels.codes, return_index=True)
            for row, code in sorted(zip(first_rows, codes, strict=True)):
                for fault in chunk.labels.sets[code]:
                    onsets.setdefault(fault, run.clock.time(chunk.times[row]))
        truths.append(Truth(onsets))
    return truths
