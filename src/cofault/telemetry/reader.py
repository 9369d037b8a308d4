"""The way in: files and frames to chunks of rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, groupby
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.block import Block, Recording
from cofault.telemetry.cells import clean
from cofault.telemetry.chunks import Chunk, Labels, Run
from cofault.telemetry.forms.files import find_files, open_tables, run_name, scratch_files, unpack
from cofault.telemetry.forms.frames import open_frame
from cofault.telemetry.forms.table import NoTelemetryError, Table, blaming
from cofault.telemetry.forms.text import Scratch
from cofault.telemetry.join import joined
from cofault.telemetry.labels import EventLog, fault_set, union
from cofault.telemetry.options import Options
from cofault.telemetry.order import usual_step
from cofault.telemetry.plain import plain_frame
from cofault.telemetry.recordings import open_recording
from cofault.telemetry.stamps import ORDERS

_STEP_ROWS = 256


@dataclass(frozen=True, eq=False)
class Source:
    """A file or a frame, and the faults that hold on all its rows.

    A `stray` file was found in a folder, so it may be no telemetry at all.
    """

    name: str
    frame: Any = None
    faults: frozenset[str] = frozenset()
    stray: bool = False


@dataclass(frozen=True, eq=False)
class Telemetry:
    """Runs of telemetry that can be gone through any number of times. Get one from `read`."""

    sources: tuple[Source, ...]
    options: Options
    log: Source | None = None

    def chunks(self) -> Iterator[Chunk]:
        """Yield the rows of one run after another, each run in order of time."""
        with scratch_files() as scratch:
            events = None
            if self.log:
                with blaming(self.log.name):
                    table = _only_table(self.log, scratch)
                    events = EventLog(self.log.name, table, self.options.time_format)
            labelled = any(source.faults for source in self.sources)
            for faults, sources in groupby(self.sources, key=lambda source: source.faults):
                for recording in joined(self._recordings(sources, scratch)):
                    for chunk in _chunks(recording):
                        if labelled:
                            whole = Labels((faults,), np.zeros(len(chunk.times), np.int32))
                            chunk = replace(chunk, labels=union(chunk.labels, whole))
                        if events:
                            chunk = replace(chunk, labels=events.label(chunk, recording.shifted))
                        yield chunk
            if events:
                events.check_all_matched()

    def _recordings(self, sources: Iterable[Source], scratch: Scratch) -> list[Recording]:
        found: list[Recording] = []
        passed: list[NoTelemetryError] = []
        room = limits.KEPT_VALUES
        for source in sources:
            own: list[Recording] = []
            for name, path in _files(source, self.options, scratch):
                tables = []
                with _passing_over(name, passed):
                    tables = (
                        [open_frame(source.frame)]
                        if path is None
                        else open_tables(path, self.options, scratch)
                    )
                for table in tables:
                    where = f"{name}, sheet {table.sheet}" if len(tables) > 1 else name
                    with _passing_over(where, passed):
                        own.append(
                            open_recording(
                                name, table.sheet or run_name(name), table, self.options, room
                            )
                        )
                        room -= own[-1].kept
            if not own and not source.stray:
                raise passed[-1]
            timed = [recording for recording in own if recording.clock.kind != "rows"] or own
            for recording in own:
                if recording.clock.kind == "rows" and timed is not own and len(timed) < len(own):
                    passed.append(
                        NoTelemetryError(
                            f"{recording.source}, {recording.runs[0]}: it has no time column"
                        )
                    )
            found += timed
        if not found:
            raise passed[0]
        found[0].notes |= {str(error): f"passed over {error}" for error in passed}
        return found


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
    log = None if labels is None else _sources(labels, Options())[0]
    pairs = fault_files.items() if isinstance(fault_files, Mapping) else fault_files or ()

    # A file may be named twice, as by a glob and by a fault. The log may lie among the rest.
    unique: dict[Any, Source] = {}
    for fault, given in [("", sources), *pairs]:
        for source in _sources(given, options):
            twin = unique.get(_identity(source), source)
            unique[_identity(source)] = replace(
                source, faults=twin.faults | fault_set(clean(fault))
            )
    unique.pop(log and _identity(log), None)
    if not unique:
        raise InputError("there is no telemetry to read")
    return Telemetry(tuple(unique.values()), options, log)


def read_table(path: str | PathLike[str]) -> pl.DataFrame:
    """Return the table in a file, as numbers and text, giving no meaning to its columns."""
    source = _sources(path, Options())[0]
    with scratch_files() as scratch, blaming(source.name):
        return plain_frame(_only_table(source, scratch))


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | set | Iterator) else [given]


def _sources(given: Any, options: Options) -> list[Source]:
    sources = []
    items = _listed(given)
    for number, item in enumerate(items, 1):
        if isinstance(item, str | PathLike):
            sources += [
                Source(name, stray=stray) for name, stray in find_files(fspath(item), options)
            ]
        elif isinstance(item, pl.DataFrame | pl.LazyFrame) or (
            hasattr(item, "iloc") and item.ndim == 2
        ):
            sources.append(Source(f"frame {number}" if len(items) > 1 else "frame", item))
        else:
            raise InputError(f"telemetry is a path or a data frame, not a {type(item).__name__}")
    return sources


def _identity(source: Source) -> Any:
    return Path(source.name).resolve() if source.frame is None else id(source.frame)


def _files(source: Source, options: Options, scratch: Scratch) -> Sequence[tuple[str, Path | None]]:
    return unpack(source.name, options, scratch) if source.frame is None else [(source.name, None)]


def _only_table(source: Source, scratch: Scratch) -> Table:
    """Return the largest table in a source: a workbook may have a sheet of notes besides."""
    if source.frame is not None:
        return open_frame(source.frame)
    _, path = unpack(source.name, Options(), scratch)[0]
    return max(open_tables(path, Options(), scratch), key=lambda table: len(table.columns))


@contextmanager
def _passing_over(source: str, passed: list[NoTelemetryError]) -> Iterator[None]:
    try:
        with blaming(source):
            yield
    except NoTelemetryError as error:
        passed.append(error)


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
