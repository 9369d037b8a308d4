"""Follows one run after another. This is all that a restart needs to go on."""

import re
from copy import deepcopy
from dataclasses import replace
from itertools import filterfalse

from cofault.live.batch import Batch
from cofault.live.darkness import Darkness
from cofault.live.journal import Journal, Standing
from cofault.live.ledger import Ledger
from cofault.live.snapshot import parts_of
from cofault.live.watcher import Watcher
from cofault.methods.base import Outcome
from cofault.model import Model
from cofault.wording.notes import is_routine

_ROWS_TO_SWITCH = 3
"""A stray message from another run, or with its name garbled, must not end this one."""
_MOST_ENDED = 10_000
_CATCHING_UP_ROWS = 64
_FIGURE = re.compile(r"\b\d[\w.:+-]*")


class Runs:
    """`source` names the run of rows that name none."""

    def __init__(self, model: Model, source: str, ledger: Ledger) -> None:
        self.journal, self.darkness = Journal(), Darkness(model.layout, ledger)
        self.watcher: Watcher | None = None
        self._model, self._source, self._ledger = model, source, ledger
        self._name, self._resets, self._patient_until = source, 0, 0
        self._newcomer: Batch | None = None
        self._ended: dict[str, float] = {}

    @property
    def due(self) -> int:
        """How many more rows it takes until there can be news."""
        return self.watcher.due if self.watcher and not self._newcomer else 1

    @property
    def time_column(self) -> str | None:
        return self.watcher.blank.time_column if self.watcher else None

    def take(self, batch: Batch) -> None:
        self._ledger.rows += len(batch)
        newcomer = self._newcomer
        name = batch.run or (newcomer and newcomer.run) or self._name
        if self.watcher and name == self._name and batch.clock == self.watcher.blank.clock:
            if newcomer:
                self._newcomer = None
                self._ledger.lose("late", len(newcomer), f"a stray row of run {newcomer.run}")
            self._follow(batch)
        elif batch := self._without_replay(name, batch):
            if newcomer and name != newcomer.run:
                self._switch()
            self._newcomer = replace(batch.after(self._newcomer), run=name)
            if len(self._newcomer) >= _ROWS_TO_SWITCH:
                self._switch()

    def look(self) -> None:
        """Enter the findings as they stand after the latest row."""
        if self.watcher:
            self._enter(self.watcher.name, self.watcher.standing())

    def end(self) -> None:
        """End the run, and enter its findings as `diagnose` gives them."""
        self._switch()
        self._end_run()

    def pause(self) -> None:
        """Enter the findings as if the run ended here, but leave it able to go on."""
        self._switch()
        if self.watcher:
            ledger = Ledger()
            outcome = self._rehearse(self.watcher, ledger)
            self.journal.enter(self.watcher.name, Standing((), outcome.findings), exact=True)
            self._patient_until = self.watcher.rows + _CATCHING_UP_ROWS
            self._report(self.watcher.name, outcome)

    def probe(self) -> bool:
        """Note what has gone unchecked, which a tracker tells only at the end of a run.

        Return whether enough has been checked to call the run healthy if it is quiet.
        """
        if not self.watcher:
            return False
        outcome = self._rehearse(self.watcher, Ledger())
        for note in filterfalse(is_routine, outcome.notes):
            topic = f"{self.watcher.name}: {_FIGURE.sub('', note)}"
            self._ledger.note_once(f"run {self.watcher.name} so far: {note}", topic)
        return outcome.conclusive

    def _rehearse(self, watcher: Watcher, ledger: Ledger) -> Outcome:
        shared = {id(part): part for part in parts_of(self._model)} | {id(self._ledger): ledger}
        return deepcopy(watcher, shared).finish()

    def _without_replay(self, name: str, batch: Batch) -> Batch:
        """Leave out the rows that a run already had when it ended."""
        if name not in self._ended:
            return batch
        new = batch[(batch.times > self._ended[name]).nonzero()[0]]
        self._ledger.lose("repeated", len(batch) - len(new), f"a row of run {name}, which is over")
        return new

    def _switch(self) -> None:
        batch, self._newcomer = self._newcomer, None
        if batch and batch.run:
            self._end_run()
            self._name, self._resets = batch.run, 0
            self._follow(batch)

    def _follow(self, rows: Batch | None) -> None:
        while rows:
            if not self.watcher:
                name = f"{self._name} {self._resets + 1}" if self._resets else self._name
                self.watcher = Watcher(
                    self._model, self._source, name, rows, self.darkness, self._ledger
                )
            standings, rows = self.watcher.take(rows)
            for standing in standings:
                self._enter(self.watcher.name, standing)
            if rows:
                since = rows.clock.time(rows.times[0])
                self._ledger.note(f"time starts again at {since}, so a new run begins")
                self._end_run()
                self._resets += 1

    def _enter(self, run: str, standing: Standing) -> None:
        self.journal.enter(run, standing, patient=standing.rows < self._patient_until)

    def _end_run(self) -> None:
        watcher, self.watcher, self._patient_until = self.watcher, None, 0
        if not watcher:
            return
        outcome = watcher.finish()
        self.journal.enter(watcher.name, Standing(outcome.findings, ()), exact=True)
        self._report(watcher.name, outcome)
        self._ended[self._name] = watcher.sequencer.last
        if len(self._ended) > _MOST_ENDED:
            del self._ended[next(iter(self._ended))]

    def _report(self, run: str, outcome: Outcome) -> None:
        notes = filterfalse(is_routine, outcome.notes)
        if outcome.conclusive:
            for note in notes:
                self._ledger.note_once(f"run {run}: {note}", note)
        else:
            self._ledger.note(f"run {run} is inconclusive: {'; '.join(notes)}")
