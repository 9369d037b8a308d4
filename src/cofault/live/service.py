"""The monitor's loop: gather, check, save, tell."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from cofault.errors import InputError
from cofault.findings import Time
from cofault.live.checkpoint import Checkpoint
from cofault.live.journal import Event
from cofault.live.ledger import Ledger
from cofault.live.reading import Reader
from cofault.live.runs import Runs
from cofault.live.silence import Silence
from cofault.live.sources.mqtt import Address, Broker, new_session
from cofault.live.sources.pipe import Pipe
from cofault.live.sources.source import Ending, Source
from cofault.live.sources.topics import Topics
from cofault.model import Model
from cofault.telemetry.options import Options

_SAVE_SECONDS = 2.0
_PROBE_SECONDS = 3.0
_TALLY_SECONDS = 60.0


@dataclass(frozen=True)
class Settings:
    """Rows come from the `topics` of a `broker`, or else from the file `descriptor`."""

    options: Options
    descriptor: int = 0
    broker: Address | None = None
    topics: tuple[str, ...] = ()
    publish: str | None = None
    stamp: bool = False
    state: Path | None = None
    silence: float | None = None


@dataclass(frozen=True)
class Status:
    """How things stand.

    Attributes
    ----------
    conclusive
        Whether enough of the run has been checked to call it healthy if it has no findings.
    silent_for
        The seconds since the latest row, if there are too many.
    dark
        The channels that have no values at present.
    """

    run: str | None
    latest: Time | None
    findings: Sequence[Event]
    conclusive: bool
    silent_for: float | None
    connected: bool
    dark: Sequence[str]
    tally: str


class Output(Protocol):
    def spell(self, event: Event) -> str: ...

    def print(self, lines: Sequence[str]) -> None: ...

    def note(self, notes: Sequence[str]) -> None: ...

    def status(self, status: Status) -> None: ...


class Service:
    """Runs until its source ends or `stop` is set."""

    def __init__(self, model: Model, settings: Settings, output: Output) -> None:
        self._model, self._settings, self._output = model, settings, output
        self._ledger = ledger = Ledger()
        self._checkpoint = settings.state and Checkpoint(settings.state, model, ledger)
        saved, self._unprinted = (self._checkpoint and self._checkpoint.load()) or ({}, [])
        self._name = settings.topics[0] if settings.topics else "stdin"
        self._runs: Runs = saved.get("runs") or Runs(model, self._name, ledger)
        self._session: str = saved.get("session") or new_session()
        self._unpublished: list[str] = saved.get("unpublished", [])
        self._broker = settings.broker and Broker(
            settings.broker, settings.topics, settings.publish, self._session, ledger
        )
        self._silence = Silence(model.layout.step, settings.silence, time.monotonic(), ledger)
        self._saving, self._probing = _Chore(_SAVE_SECONDS), _Chore(_PROBE_SECONDS)
        self._tallying = _Chore(_TALLY_SECONDS)
        self._conclusive_run: str | None = None

    def run(self, stop: threading.Event) -> None:
        if self._broker:
            self._broker.connect()
        try:
            self._resume()
            source = self._source()
            while not (stop.is_set() or source.inbox.exhausted):
                arrivals, pressing = source.inbox.gather()
                self._check(source, arrivals)
                # Under pressure only fixed rows are looked at, so equal input gives equal lines.
                if not pressing:
                    self._runs.look()
                self._tell()
                self._do_chores()
            self._end(source, "stopped" if stop.is_set() else "exhausted")
        finally:
            if self._broker:
                self._broker.close(keep_session=bool(self._checkpoint))

    def _source(self) -> Source:
        settings, layout, ledger = self._settings, self._model.layout, self._ledger
        open_reader = partial(
            Reader,
            source=self._name,
            layout=layout,
            options=settings.options,
            ledger=ledger,
            time_column=self._runs.time_column,
        )
        if not (self._broker and settings.topics):
            return Pipe(settings.descriptor, open_reader, ledger)
        several = len(settings.topics) > 1 or not {"+", "#"}.isdisjoint(settings.topics[0])
        inbox = self._broker.inbox
        return Topics(inbox, open_reader, layout, ledger, several=several, stamp=settings.stamp)

    def _resume(self) -> None:
        """Send what a crash held back. Saving at once shows whether the file can be written."""
        if self._broker:
            self._broker.publish(self._unpublished)
        self._save(self._unprinted, publishing=False)
        self._print(self._unprinted)
        if watcher := self._runs.watcher:
            lasting = [e for e in self._runs.journal.said.values() if e.finding.end is None]
            names = ", ".join(f"{e.id} ({e.finding.fault or 'unknown'})" for e in lasting)
            self._ledger.note(f"resuming run {watcher.name}; open findings: {names or 'none'}")

    def _check(self, source: Source, arrivals: list[Any], ending: Ending | None = None) -> None:
        for batch in source.read(arrivals, ending):
            self._runs.take(batch)
            self._ledger.raise_refusal(patient=source.patient or ending == "stopped")
        self._ledger.raise_refusal(patient=source.patient or ending == "stopped")

    def _tell(self) -> None:
        """Lines are saved before they are printed, so that no crash can lose one."""
        if lines := list(map(self._output.spell, self._runs.journal.take_events())):
            self._save(lines, publishing=True)
            self._print(lines)
            if self._broker:
                self._broker.publish(lines)
        self._output.note(self._ledger.take_notes())

    def _print(self, lines: list[str]) -> None:
        if lines:
            self._output.print(lines)
            if self._checkpoint:
                self._checkpoint.mark_printed()

    def _save(self, unprinted: Sequence[str] = (), *, publishing: bool = False) -> None:
        if self._broker and self._settings.publish:
            self._unpublished = [*self._broker.unconfirmed(), *(unprinted if publishing else ())]
        if self._checkpoint:
            state = {"runs": self._runs, "session": self._session, "unpublished": self._unpublished}
            self._checkpoint.save(state, unprinted)

    def _do_chores(self) -> None:
        now, ledger, runs = time.monotonic(), self._ledger, self._runs
        confirmed = self._broker and self._settings.publish and not self._broker.unconfirmed()
        if self._saving.is_due(now, ledger.rows) or (confirmed and self._unpublished):
            self._save()
        run = runs.watcher.name if runs.watcher else None
        if self._probing.is_due(now, ledger.checked):
            self._conclusive_run = run if runs.probe() else None
        if self._tallying.is_due(now, ledger.losses.total()):
            ledger.note(ledger.summary())
        silent_for = self._silence.see(ledger.accepted, now)
        self._output.note(ledger.take_notes())
        self._output.status(
            Status(
                run,
                runs.watcher.latest if runs.watcher else None,
                list(runs.journal.said.values()),
                run is not None and run == self._conclusive_run,
                silent_for,
                not self._broker or self._broker.connected,
                runs.darkness.dark,
                ledger.summary(),
            )
        )

    def _end(self, source: Source, ending: Ending) -> None:
        if self._broker and self._settings.topics:
            self._broker.stop_listening()
        self._check(source, source.inbox.gather()[0], ending)
        if not self._checkpoint:
            self._runs.end()
        elif ending == "exhausted":
            self._runs.pause()
        else:
            self._runs.look()
        self._ledger.raise_refusal(patient=source.patient or ending == "stopped")
        self._tell()
        if self._broker:
            self._broker.drain()
        self._save()
        if ending == "exhausted" and not (self._ledger.rows or self._runs.watcher):
            raise InputError(f"{self._name}: it has no rows of data")
        if self._broker and self._unpublished:
            self._ledger.note(f"{len(self._unpublished):,} lines have not been published")
        self._output.note([*self._ledger.take_notes(), self._ledger.summary()])


class _Chore:
    """Something to do every so many seconds, but only if a count has changed."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._done, self._count = seconds, time.monotonic(), 0

    def is_due(self, now: float, count: int) -> bool:
        if count == self._count or now - self._done < self._seconds:
            return False
        self._done, self._count = now, count
        return True
