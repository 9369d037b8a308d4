"""Takes one run's rows as they come to its tracker, by the way that `diagnose` takes them."""

from dataclasses import replace

import numpy as np

from cofault.errors import InputError
from cofault.findings import Time
from cofault.healthy.tuning import TICK
from cofault.live.batch import Batch
from cofault.live.darkness import Darkness
from cofault.live.journal import Standing
from cofault.live.ledger import Ledger
from cofault.live.merging import Merger
from cofault.live.ordering import Sequencer
from cofault.methods.base import Outcome
from cofault.model import Model
from cofault.telemetry.chunks import Channel, Chunk, Run
from cofault.telemetry.intake import Intake
from cofault.telemetry.runs.order import usual_step

STRIDE = 1024
"""However fast rows come, the tracker is asked at each multiple of this many."""

_RATE_ROWS = 256
"""The most rows from which a run's rate is told, as in a file."""


class Watcher:
    """Follows one run.

    Attributes
    ----------
    rows
        How many the tracker has been fed.
    blank
        A batch of this run's kind, with no rows.
    """

    def __init__(
        self, model: Model, source: str, name: str, first: Batch, darkness: Darkness, ledger: Ledger
    ) -> None:
        self.name, self.rows = name, 0
        self.blank = first[np.empty(0, int)]
        self.sequencer = Sequencer(model.layout.step or 0.0, ledger)
        self._layout, self._source = model.layout, source
        self._darkness, self._ledger = darkness, ledger
        self._tracker = model.method.track(model.layout.channels, first.clock)
        self._merger: Merger | None = None
        self._intake: tuple[Intake, Run] | None = None
        self._waiting: Batch | None = None
        self._counted, self._time_of_day = 0, float(first.times[0])

    @property
    def due(self) -> int:
        """How many more rows it takes until the tracker can have news."""
        return 1 if self._waiting or self.sequencer.held else TICK - self.rows % TICK

    @property
    def latest(self) -> Time | None:
        seconds = self._counted - 1 if self._counted else self.sequencer.last
        return self.blank.clock.time(seconds) if seconds > -np.inf else None

    def take(self, batch: Batch) -> tuple[list[Standing], Batch | None]:
        """Return how the run stood on the way, and any rows that belong to a new one."""
        rows, rest = self._in_order(batch, last=False)
        return self._check(rows, last=False), rest

    def standing(self) -> Standing:
        return Standing(self._tracker.take_settled(), self._tracker.so_far(), self.rows)

    def finish(self) -> Outcome:
        """End the run. The outcome has all the findings that have not been given as settled."""
        standings = self._check(self._in_order(self.blank, last=True)[0], last=True)
        outcome = self._tracker.finish()
        settled = (finding for standing in standings for finding in standing.settled)
        return replace(outcome, findings=(*settled, *outcome.findings))

    def _in_order(self, batch: Batch, last: bool) -> tuple[Batch, Batch | None]:
        if batch.clock.kind == "rows":
            first, self._counted = self._counted, self._counted + len(batch)
            return batch.holding(np.arange(first, self._counted, dtype=float), batch.values), None
        if period := batch.period:
            times = np.append(self._time_of_day, batch.times)
            times = np.unwrap(times, period=period, discont=0.8 * period)
            batch, self._time_of_day = batch.holding(times[1:], batch.values), float(times[-1])
        if batch.partial and not self._merger:
            self._merger = Merger(len(self._layout.channels), self._layout.step, self._ledger)
        if self._merger:
            batch = self._merger.merge(batch, last=last)
        return self.sequencer.sort(batch, last=last)

    def _check(self, batch: Batch, last: bool) -> list[Standing]:
        if not self._intake:
            batch, self._waiting = batch.after(self._waiting), None
            self._intake = self._begin(batch, last)
        if not self._intake or not batch:
            return []
        intake, run = self._intake
        rows, standings = intake.convert(Chunk(run, batch.times, batch.values)), []
        self._ledger.checked += len(batch)
        while rows:
            room = STRIDE - self.rows % STRIDE
            part, rows = rows[:room], rows[room:]
            self._tracker.feed(part)
            self._darkness.see(part)
            self.rows += len(part)
            if len(part) == room:
                standings.append(self.standing())
        return standings

    def _begin(self, batch: Batch, last: bool) -> tuple[Intake, Run] | None:
        """Tell the run's rate, or keep its first rows waiting until they show it."""
        times, layout = batch.times[:_RATE_ROWS], self._layout
        step = None if batch.clock.kind == "rows" else usual_step(times, fewest=4)
        enough = last or len(times) == _RATE_ROWS
        plain = len(times) >= TICK and (
            step is None
            or layout.step is None
            or 1 / layout.leeway <= step / layout.step <= layout.leeway
            or bool(np.ptp(np.diff(times)) < 0.1 * step)
        )
        if enough or plain:
            # The values are in the model's terms already, which leaves the holds and the rate.
            channels = tuple(Channel(channel.name) for channel in layout.channels)
            run = Run(self._source, self.name, channels, batch.clock, step=step)
            try:
                intake = Intake(replace(layout, channels=channels), run)
            except InputError as error:
                if enough:
                    self._ledger.refuse(error, len(batch))
                    return None
                self._ledger.note_once(f"not checked so far: {error}", f"rate of {self.name}")
            else:
                for note in intake.notes:
                    self._ledger.note_once(note)
                self.sequencer.step = layout.step or step or 0.0
                return intake, run
        self._waiting = batch
        return None
