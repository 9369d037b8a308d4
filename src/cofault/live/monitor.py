"""Rows one at a time, from Python."""

import logging
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from cofault.errors import InputError
from cofault.live.checkpoint import Checkpoint
from cofault.live.journal import Event
from cofault.live.ledger import Ledger
from cofault.live.reading import Reader, Records, plain, stream_options
from cofault.live.runs import Runs
from cofault.model import Model

_LOG = logging.getLogger("cofault.live")


class Monitor:
    """Follows telemetry row by row, and tells when a finding opens, changes or closes.

    Parameters
    ----------
    name
        The run of rows that have no `run` of their own.
    state
        A file for `save`. If it exists, the monitor goes on from there.
    notify
        Is told whatever goes unchecked. By default that is logged as a warning.
    time, run, ignore, missing, time_format
        As for `cofault.read`.

    Examples
    --------
    >>> monitor = Monitor(cofault.load("sat.cofault"))  # doctest: +SKIP
    >>> for event in monitor.feed({"time": 60, "bus_voltage": 28.1}):  # doctest: +SKIP
    ...     print(event.kind, event.id, event.finding.fault)
    """

    def __init__(
        self,
        model: Model,
        *,
        name: str = "live",
        state: str | PathLike[str] | None = None,
        notify: Callable[[str], object] = _LOG.warning,
        time: str | None = None,
        run: str | None = None,
        ignore: Sequence[str] = (),
        missing: Sequence[str | float] = (),
        time_format: str | None = None,
    ) -> None:
        self._ledger, self._notify = Ledger(), notify
        self._checkpoint = None if state is None else Checkpoint(Path(state), model, self._ledger)
        saved: dict[str, Any] = ((self._checkpoint and self._checkpoint.load()) or ({},))[0]
        self._runs: Runs = saved.get("runs") or Runs(model, name, self._ledger)
        self._rows: list[Any] = saved.get("rows", [])
        options = stream_options(time, run, ignore, (), missing, time_format)
        self._reader = Reader(
            Records(), name, model.layout, options, self._ledger, self._runs.time_column
        )

    @property
    def left_out(self) -> dict[str, int]:
        """How many rows were `late`, `repeated`, `malformed` or otherwise `unchecked`."""
        return {loss: count for loss, count in self._ledger.losses.items() if count}

    def feed(self, row: Mapping[str, Any]) -> list[Event]:
        """Take a row, by column, and return the events that it brings.

        Rows are judged eight at a time. A bad row is counted and left out, but if no row has been
        of any use, as when all channels have other names, an InputError says why.
        """
        if not isinstance(row, Mapping):
            raise InputError(f"a row maps columns to values, and is not a {type(row).__name__}")
        self._rows.append(dict(row))
        if len(self._rows) < self._runs.due:
            return []
        self._read()
        self._runs.look()
        return self._news()

    def finish(self) -> list[Event]:
        """End the run, and return the events that bring its findings to those of `diagnose`."""
        self._read(last=True)
        self._runs.end()
        return self._news()

    def save(self) -> None:
        """Write all that has been fed to the state file, whole or not at all."""
        if not self._checkpoint:
            raise InputError("this monitor has no state file; pass state=PATH")
        rows = list(map(plain, self._reader.waiting + self._rows))
        self._checkpoint.save({"runs": self._runs, "rows": rows})

    def _read(self, last: bool = False) -> None:
        rows, self._rows = self._rows, []
        for batch in self._reader.read(rows, last=last):
            self._runs.take(batch)

    def _news(self) -> list[Event]:
        self._ledger.raise_refusal()
        for note in self._ledger.take_notes():
            self._notify(note)
        return self._runs.journal.take_events()
