"""The way in: files and frames to chunks of rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry.block import Block, Recording
from cofault.telemetry.chunks import Channel, Chunk, Labels, Run
from cofault.telemetry.columns.cells import clean, fault_set
from cofault.telemetry.columns.plain import plain_frame
from cofault.telemetry.columns.stamps import ORDERS
from cofault.telemetry.forms.files import scratch_files
from cofault.telemetry.forms.table import blaming
from cofault.telemetry.forms.text import Scratch
from cofault.telemetry.labels import EventLog, union
from cofault.telemetry.options import Options
from cofault.telemetry.runs.join import joined
from cofault.telemetry.runs.order import usual_step
from cofault.telemetry.sources import Source, find_sources, open_recordings, widest_table

_STEP_ROWS = 256


@dataclass(frozen=True, eq=False)
class Telemetry:
    """Runs of telemetry that can be gone through any number of times. Get one from `read`."""

    sources: tuple[Source, ...]
    options: Options
    log: Source | None = None

    def chunks(self) -> Iterator[Chunk]:
        """Yield the rows of one run after another, each run in order of time."""
        with scratch_files() as scratch:
            events = self.event_log(scratch)
            labelled = any(source.faults for source in self.sources)
            for faults, sources in groupby(self.sources, key=lambda source: source.faults):
                for recording in joined(open_recordings(sources, self.options, scratch)):
                    for chunk in _chunks(recording):
                        if labelled:
                            whole = Labels((faults,), np.zeros(len(chunk.times), np.int32))
                            chunk = replace(chunk, labels=union(chunk.labels, whole))
                        if events:
                            chunk = replace(chunk, labels=events.label(chunk, recording.shifted))
                        yield chunk
            if events:
                events.check_all_matched()

    def knowing(self, channels: tuple[Channel, ...]) -> Self:
        """Return the same telemetry, to be read for a model that has these channels."""
        return replace(self, options=replace(self.options, known=channels))

    def event_log(self, scratch: Scratch) -> EventLog | None:
        if self.log is None:
            return None
        table = widest_table(self.log, scratch)
        with blaming(self.log.name):
            return EventLog(self.log.name, table, self.options.time_format)


def read(
    sources: Any,
    *,
    labels: Any = None,
    fault_files: Mapping[str, Any] | Sequence[tuple[str, Any]] | None = None,
    time: str | None = None,
    run: str | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    missing: str | float | Sequence[str | float] = (),
    time_format: str | None = None,
    xtce: str | PathLike[str] | None = None,
) -> Telemetry:
    """Open telemetry as it was exported. The files are read when their rows are asked for.

    Parameters
    ----------
    sources
        A file, folder, glob, or pandas or Polars frame, or a list of them.
    labels
        An anomaly log, as a file or frame: `fault`, `start`, and optionally `end` and `run`.
    fault_files
        By the name of a fault, the sources that have it on every row.
    time, run
        The columns that hold them, where these are not found unaided.
    ignore, keep
        Globs of columns to leave out, and of channels that only look like counters or the like.
    missing
        Values that stand for no reading.
    time_format
        `day-first`, `month-first`, `year-first` or a strftime format.
    xtce
        The definition by which to decode CCSDS packets.
    """
    if isinstance(sources, Telemetry):
        return sources
    if time_format and time_format not in ORDERS and "%" not in time_format:
        raise InputError(
            f"a time format is {', '.join(ORDERS)} or a strftime format, not {time_format!r}"
        )
    options = Options(
        time,
        run,
        tuple(_listed(ignore)),
        tuple(_listed(keep)),
        tuple(map(str, _listed(missing))),
        time_format,
        None if xtce is None else Path(xtce),
    )
    log = None if labels is None else find_sources([labels], Options())[0]
    pairs = fault_files.items() if isinstance(fault_files, Mapping) else fault_files or ()

    # A file may be named twice, as by a glob and by a fault. The log may lie among the rest.
    unique: dict[object, Source] = {}
    for fault, given in [("", sources), *pairs]:
        for source in find_sources(_listed(given), options):
            faults = unique.get(source.identity, source).faults | fault_set(clean(fault))
            unique[source.identity] = replace(source, faults=faults)
    if log:
        unique.pop(log.identity, None)
    if not unique:
        raise InputError("there is no telemetry to read")
    return Telemetry(tuple(unique.values()), options, log)


def read_table(path: str | PathLike[str]) -> pl.DataFrame:
    """Return the table in a file, as numbers and text, giving no meaning to its columns."""
    source = find_sources([path], Options())[0]
    with scratch_files() as scratch:
        table = widest_table(source, scratch)
        with blaming(source.name):
            return plain_frame(table)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | Iterator) else [given]


def _chunks(recording: Recording) -> Iterator[Chunk]:
    sets = None if recording.faults is None else tuple(recording.faults)
    counted = recording.clock.kind == "rows"
    with blaming(recording.source):
        pieces = (piece for block in recording.blocks() for piece in block.by_run())
        for code, own in groupby(pieces, key=lambda piece: piece.runs[0]):
            # The step comes from the same rows wherever a block happens to end.
            start: list[Block] = []
            while sum(map(len, start)) < _STEP_ROWS and (piece := next(own, None)):
                start.append(piece)
            first = start[0].times if len(start) == 1 else np.concatenate([p.times for p in start])
            run = Run(
                recording.source,
                recording.runs[code],
                recording.channels,
                recording.clock,
                recording.notes.values(),
                None if counted else usual_step(first[:_STEP_ROWS], fewest=4),
                recording.time_column,
                recording.ignored,
            )
            rows = 0
            for piece in chain(start, own):
                times = np.arange(rows, rows + len(piece), dtype=float) if counted else piece.times
                yield Chunk(run, times, piece.values, Labels(sets, piece.labels) if sets else None)
                rows += len(piece)
