"""Some files of a fleet, read as they would be among all the others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cofault.telemetry import Telemetry
from cofault.telemetry.chunks import Chunk, Labels
from cofault.telemetry.forms.files import scratch_files
from cofault.telemetry.forms.text import Scratch
from cofault.telemetry.labels import EventLog

_HEALTH = (frozenset[str](),)


class SharedLog(EventLog):
    """An anomaly log that is parsed once and labels file after file.

    An event that matches no row of one file may belong to another, so that is checked at the end.
    """

    def __init__(self, telemetry: Telemetry) -> None:
        with scratch_files() as scratch:
            vars(self).update(vars(telemetry.event_log(scratch)))
        self._all = self.events

    def check_all_matched(self) -> None:
        pass

    def take_matched(self) -> frozenset[int]:
        """Return the positions of the events that have matched a row since the last call."""
        matched = frozenset(at for at, event in enumerate(self._all) if event.matched)
        for at in matched:
            self._all[at].matched = False
        return matched

    def check(self, matched: set[int]) -> None:
        """Refuse the log if it has events besides these."""
        for at in matched:
            self._all[at].matched = True
        super().check_all_matched()


@dataclass(frozen=True, eq=False)
class Part(Telemetry):
    """If the fleet is `labelled` by naming files with faults, its other files are healthy."""

    shared_log: SharedLog | None = None
    labelled: bool = False

    def chunks(self) -> Iterator[Chunk]:
        for chunk in super().chunks():
            if self.labelled and chunk.labels is None:
                chunk = replace(chunk, labels=Labels(_HEALTH, np.zeros(len(chunk.times), np.int32)))
            yield chunk

    def event_log(self, scratch: Scratch) -> EventLog | None:
        return self.shared_log
