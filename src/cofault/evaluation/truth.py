"""What the labels say happened in each run."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from itertools import groupby

import numpy as np

from cofault.errors import InputError
from cofault.findings import Time
from cofault.telemetry import Telemetry
from cofault.telemetry.chunks import Chunk


@dataclass(frozen=True)
class Truth:
    """The faults of one run, each with the time of its first labelled row."""

    onsets: dict[str, Time]

    @property
    def faults(self) -> frozenset[str]:
        return frozenset(self.onsets)

    def note(self, chunk: Chunk) -> None:
        """Add the faults that begin in the run's next chunk."""
        if chunk.labels is None:
            raise InputError(
                f"{chunk.run.source} has no labels to score against; "
                "add a faults column, or give --labels or --fault"
            )
        codes = chunk.labels.codes
        for row in np.flatnonzero(np.diff(codes, prepend=-1)):
            for fault in sorted(chunk.labels.sets[codes[row]] - self.onsets.keys()):
                self.onsets[fault] = chunk.run.clock.time(chunk.times[row])


@dataclass(frozen=True, eq=False)
class Witnessed(Telemetry):
    """Telemetry that notes each run's truth as it is read, which spares a second reading."""

    truths: list[Truth] = field(default_factory=list)

    @classmethod
    def of(cls, telemetry: Telemetry) -> "Witnessed":
        return cls(**{part.name: getattr(telemetry, part.name) for part in fields(Telemetry)})

    def chunks(self) -> Iterator[Chunk]:
        self.truths.clear()
        for _, chunks in groupby(super().chunks(), key=lambda chunk: chunk.run):
            self.truths.append(Truth({}))
            for chunk in chunks:
                self.truths[-1].note(chunk)
                yield chunk


def read_truths(telemetry: Telemetry) -> list[Truth]:
    """Return the truth of each run, in order. A run without labels is an error, not healthy."""
    witnessed = Witnessed.of(telemetry)
    for _ in witnessed.chunks():
        pass
    return witnessed.truths
