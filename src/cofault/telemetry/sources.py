"""What the user hands over, files or frames, opened as recordings."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.block import Recording
from cofault.telemetry.forms.files import open_tables, unpack
from cofault.telemetry.forms.frames import open_frame
from cofault.telemetry.forms.paths import find_files, run_name
from cofault.telemetry.forms.table import NoTelemetryError, Table, blaming
from cofault.telemetry.forms.text import Scratch
from cofault.telemetry.options import Options
from cofault.telemetry.runs.recordings import open_recording


@dataclass(frozen=True, eq=False)
class Source:
    """A file or a frame, and the faults that hold on all its rows.

    A `stray` file was found in a folder, so it may be no telemetry at all.
    """

    name: str
    frame: Any = None
    faults: frozenset[str] = frozenset()
    stray: bool = False

    @property
    def identity(self) -> object:
        return Path(self.name).resolve() if self.frame is None else id(self.frame)


def find_sources(items: list[Any], options: Options) -> list[Source]:
    sources = []
    for number, item in enumerate(items, 1):
        if isinstance(item, str | PathLike):
            sources += [Source(name, stray=stray) for name, stray in find_files(item, options)]
        elif isinstance(item, pl.DataFrame | pl.LazyFrame) or hasattr(item, "itertuples"):
            sources.append(Source(f"frame {number}" if len(items) > 1 else "frame", item))
        else:
            raise InputError(f"telemetry is a path or a data frame, not {type(item).__name__}")
    return sources


def widest_table(source: Source, scratch: Scratch) -> Table:
    """Return the one table of a source, which may have a sheet of remarks besides."""
    passed: list[NoTelemetryError] = []
    tables = [table for _, table in _tables(source, Options(), scratch, passed)]
    if not tables:
        raise passed[0]
    return max(tables, key=lambda table: len(table.columns))


def open_recordings(
    sources: Iterable[Source], options: Options, scratch: Scratch
) -> list[Recording]:
    """Open every table that holds telemetry, and note each that is passed over."""
    opened: list[tuple[Recording, bool]] = []
    passed: list[NoTelemetryError] = []
    room = limits.KEPT_VALUES
    for source in sources:
        tables, before = _tables(source, options, scratch, passed), len(opened)
        for name, table in tables:
            with _passing_over(f"{name}, sheet {table.sheet}" if table.sheet else name, passed):
                recording = open_recording(
                    name, table.sheet or run_name(name), table, options, room
                )
                if room < 0 and recording.kept:
                    recording = recording.moved_to_disk(scratch)
                opened.append((recording, source.stray or len(tables) > 1))
                room -= recording.kept
        if len(opened) == before and not source.stray:
            raise passed[-1]

    # Beside tables with times, one without that nobody asked for holds limits or settings.
    timed = any(recording.time_column for recording, _ in opened)
    found = []
    for recording, unasked in opened:
        if unasked and timed and not recording.time_column:
            passed.append(NoTelemetryError(f"{recording.runs[0]}: it has no time column"))
        else:
            found.append(recording)
    if not found:
        raise passed[0]
    found[0].notes.update({str(error): f"passed over {error}" for error in passed})
    return found


def _tables(
    source: Source, options: Options, scratch: Scratch, passed: list[NoTelemetryError]
) -> list[tuple[str, Table]]:
    if source.frame is not None:
        with blaming(source.name):
            return [(source.name, open_frame(source.frame))]
    tables = []
    for name, path in unpack(source.name, options, scratch):
        with _passing_over(name, passed):
            tables += [(name, table) for table in open_tables(path, options, scratch)]
    return tables


@contextmanager
def _passing_over(source: str, passed: list[NoTelemetryError]) -> Iterator[None]:
    try:
        with blaming(source):
            yield
    except NoTelemetryError as error:
        passed.append(error)
