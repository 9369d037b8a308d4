"""One table to one recording: surveyed first, then streamed if it is in order."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.block import Block, Recording, stack
from cofault.telemetry.chunks import Clock
from cofault.telemetry.columns import lookalikes
from cofault.telemetry.columns.mixed import LateNumbersError
from cofault.telemetry.columns.parser import Columns
from cofault.telemetry.columns.time_column import find_time
from cofault.telemetry.forms.table import NoTelemetryError, Table
from cofault.telemetry.options import Options
from cofault.telemetry.runs import late, order
from cofault.telemetry.runs.long import long_columns, widen

_SORTED = "rows out of order were sorted by time"


def open_recording(source: str, name: str, table: Table, options: Options, room: int) -> Recording:
    """Make sense of a table. Up to `room` values are kept; more are parsed again when asked for."""
    measured: list[str] = []
    while True:
        try:
            return _open(source, name, table, options, room, measured)
        except LateNumbersError as late_numbers:
            measured += late_numbers.columns


def _open(
    source: str, name: str, table: Table, options: Options, room: int, readings: list[str]
) -> Recording:
    frames: Iterator[pl.DataFrame] = filter(len, table.blocks(table.columns))
    if (top := next(frames, None)) is None:
        raise NoTelemetryError("it has no rows of data")
    time = find_time(table, top, options)
    if (long := long_columns(table, top, time, options)) and time:
        table, time = widen(table, time, *long, options)
        frames = table.blocks(table.columns)
        top = next(frames)
    columns = Columns(table, top, time, options, readings)
    blocks = columns.read(chain([top], frames))
    if (first := next(blocks, None)) is None:
        raise NoTelemetryError("it has no rows of data")
    suspects = _suspects(columns, first)
    measured = np.array([column not in suspects for column in columns.names])
    if not columns.numbers and not measured.any():
        raise NoTelemetryError("it has times but no readings")
    # Packets on rows of their own leave holes in every column.
    partial = time is not None and bool(
        (np.isnan(first.values).mean(axis=0) > 0.02)[measured].all()
    )

    fits = table.takes_memory or first.values.size * table.block_count <= room
    kept = [first, *blocks] if fits else []
    # Order, runs, faults and states must be known before the first chunk is handed out.
    survey = order.Survey()
    for block in kept or (chain([first], blocks) if table.block_count == 1 else _outline(columns)):
        survey.see(block)
    runs = columns.runs.spellings if columns.run else [name]
    crowded = time is not None and survey.repeats > order.MANY_REPEATS * survey.rows
    delay = None if kept or survey.in_order or crowded else _delay(columns)
    if delay is None and (not survey.in_order or (crowded and (kept or not partial))):
        limits.check_whole(survey.rows * len(columns.names), "sorted")
        whole = stack(kept or _reread(columns)(), "sorted")
        whole, runs = _arranged(whole, runs, columns, suspects, partial)
        kept = [whole]
        survey.span = (whole.times.min(), whole.times.max())

    # Rows that are kept do not need the table, which is then let go.
    rows = kept.__iter__ if kept else _reread(columns, delay)

    def merged() -> Iterator[Block]:
        return (order.aligned(run, measured) for block in rows() for run in block.by_run())

    return Recording(
        source=source,
        runs=[*runs, name],  # The last is for rows above the first name in a run column.
        channels=columns.channels(),
        ignored=columns.ignored | suspects,
        faults=list(columns.faults.known) if columns.label else None,
        clock=time.clock if time else Clock("rows"),
        time_column=" + ".join(time.columns) if time else None,
        shifted=bool(time and time.shifted),
        span=survey.span,
        notes=table.notes,
        blocks=merged if partial else rows,
        kept=sum(block.values.size for block in kept),
        has_runs=len(runs) > 1 or columns.run is not None,
    )


def _suspects(columns: Columns, first: Block) -> dict[str, str]:
    """Return, with the reason, the channels that seem to measure nothing."""
    suspects = lookalikes.judge(columns.channels(), first, timed=columns.time is not None)
    leftmost = columns.table.columns[0]
    if "foreign" in columns.table.notes and leftmost in columns.states:
        suspects[leftmost] = "the kind of each line"
    return {column: why for column, why in suspects.items() if column not in columns.wanted}


def _outline(columns: Columns) -> Iterator[Block]:
    """Read all but the numbers, which are most of the work."""
    wanted = [*columns.keys, *columns.states]
    return columns.read(columns.table.blocks(wanted) if wanted else ())


def _delay(columns: Columns) -> float | None:
    """Return how late any row comes, if it is so little that the table can still be streamed."""
    if columns.time is None or columns.time.period:
        return None
    return late.longest_delay(_outline(columns), limits.LATE_VALUES // len(columns.names))


def _reread(columns: Columns, delay: float | None = None) -> Callable[[], Iterator[Block]]:
    def rows() -> Iterator[Block]:
        blocks = columns.read(columns.table.blocks(columns.table.columns))
        return blocks if delay is None else late.in_order(blocks, delay)

    if delay is not None:
        columns.table.notes["order"] = _SORTED
    return rows


def _arranged(
    block: Block, runs: list[str], columns: Columns, suspects: dict[str, str], partial: bool
) -> tuple[Block, list[str]]:
    """Sort the rows. Where times collide, find the runs or the rate that are left unsaid."""
    notes, time = columns.table.notes, columns.time
    if time is None:
        return block.by_time(), runs
    if period := time.period:
        days = [np.unwrap(run.times, period=period, discont=0.8 * period) for run in block.by_run()]
        block = replace(block, times=np.concatenate(days))
    measured = np.array([column not in suspects for column in columns.names])
    ordered = block.by_time()
    clashing = order.clashes(ordered, measured) > order.MANY_REPEATS

    if clashing and (owner := _owner(ordered, columns)):
        if columns.run or (owner not in columns.states and owner not in suspects):
            raise InputError(
                f"each time occurs once for each {owner}; pass --run {owner!r} if these are"
                f" separate recordings, or else --ignore {owner!r}"
            )
        values, codes = np.unique(block.values[:, columns.names.index(owner)], return_inverse=True)
        states = columns.states[owner].spellings if owner in columns.states else None
        suspects[owner] = "names the runs"
        names = [states[int(value)] if states else f"{value:g}" for value in values]
        return replace(block, runs=codes).by_time(), names

    copies = not clashing and order.repeated(ordered).mean() > order.MANY_REPEATS / 3
    copies &= order.clashes(ordered, measured) == 0
    pasted = not columns.run and (
        clashing or (time.clock.kind == "seconds" and not (partial or copies))
    )
    if pasted and (parts := order.restarts(block)) is not None:
        notes["order"] = "time starts again, so each stretch is a run of its own"
        return replace(block, runs=parts), [f"{runs[0]} {n + 1}" for n in range(parts[-1] + 1)]

    falls = (np.diff(block.times) < 0) & (np.diff(block.runs) == 0)
    if clashing:
        if (falls.any() and (np.diff(block.times) > 0).any()) or not np.ptp(block.times):
            raise InputError(
                f"many rows give other readings for the same {time.columns[0]};"
                " pass --time with a finer column, or --run with one that tells recordings apart"
            )
        ordered = block[::-1].by_time() if falls.any() else ordered
        ordered = stack(map(order.spread, ordered.by_run()), "sorted")
        notes["coarse"] = "the stamps are coarser than the rate, so rows were spaced out evenly"
    if falls.any():
        notes["order"] = _SORTED
    return ordered, runs


def _owner(ordered: Block, columns: Columns) -> str | None:
    """Return a column of a few whole numbers or states that tells apart the rows of each time."""
    same = order.repeated(ordered)
    stamps = np.concatenate([[0], np.cumsum(~same)])
    most = np.bincount(stamps).max()
    for name, values in zip(columns.names, ordered.values.T, strict=True):
        differs = (values == np.round(values)).all() and (np.diff(values)[same] != 0).mean() > 0.99
        if differs and len(np.unique(values)) <= 2 * most:
            return name
    return None
