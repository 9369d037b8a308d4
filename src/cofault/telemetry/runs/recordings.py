"""One table to one recording: surveyed first, then streamed if it is in order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry.block import Block, Recording, stack
from cofault.telemetry.chunks import Clock
from cofault.telemetry.columns import lookalikes
from cofault.telemetry.columns.parser import Columns
from cofault.telemetry.columns.time_column import find_time
from cofault.telemetry.forms.table import NoTelemetryError, Table
from cofault.telemetry.options import Options
from cofault.telemetry.runs import order
from cofault.telemetry.runs.long import long_columns, widen


def open_recording(source: str, name: str, table: Table, options: Options, room: int) -> Recording:
    """Make sense of a table. Up to `room` values are kept; more are parsed again when asked for."""
    frames: Iterator[pl.DataFrame] = filter(len, table.blocks(table.columns))
    if (top := next(frames, None)) is None:
        raise NoTelemetryError("it has no rows of data")
    time = find_time(table, top, options)
    if (long := long_columns(table, top, time, options)) and time:
        table, time = widen(table, time, *long, options)
        frames = table.blocks(table.columns)
        top = next(frames)
    columns = Columns(table, top, time, options)
    blocks = iter(columns.read(chain([top], frames)))
    kept = list(islice(blocks, 1))
    if not kept:
        raise NoTelemetryError("it has no rows of data")
    suspects = lookalikes.judge(columns.channels(), kept[0], timed=time is not None)
    if "foreign" in table.notes and table.columns[0] in columns.states:
        suspects[table.columns[0]] = "the kind of each line"
    suspects = {column: why for column, why in suspects.items() if column not in columns.kept}
    measured = np.array([column not in suspects for column in columns.names])
    if not columns.numbers and not measured.any():
        raise NoTelemetryError("it has times but no readings")
    partial = time is not None and bool(
        (np.isnan(kept[0].values).mean(axis=0) > 0.02)[measured].all()
    )

    kept = [*kept, *blocks] if kept[0].values.size * table.block_count <= room else []

    def rows() -> Iterator[Block]:
        return iter(kept or columns.read(table.blocks(table.columns)))

    # Order, runs, faults and states must be known before the first chunk is handed out.
    survey = order.Survey()
    outline = [*columns.keys, *columns.states]
    for block in kept or (columns.read(table.blocks(outline)) if outline else ()):
        survey.see(block)
    runs = columns.runs.spellings if columns.run else [name]
    crowded = time is not None and survey.repeats > order.MANY_REPEATS * survey.rows
    if not survey.in_order or (crowded and (kept or not partial)):
        whole, runs = _arranged(stack(rows(), "sorted"), runs, columns, suspects, partial)
        kept = [whole]
        survey.span = (whole.times.min(), whole.times.max())

    def merged() -> Iterator[Block]:
        return (order.aligned(run, measured) for block in rows() for run in block.by_run())

    channels = columns.channels()
    return Recording(
        source=source,
        runs=[*runs, name],  # The last is for rows above the first name in a run column.
        channels=channels,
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


def _arranged(
    block: Block, runs: list[str], columns: Columns, suspects: dict[str, str], partial: bool
) -> tuple[Block, list[str]]:
    """Sort the rows. Where times collide, find the runs or the rate that are left unsaid."""
    notes, time = columns.table.notes, columns.time
    if time is None:
        return order.by_time(block), runs
    if period := time.period:
        days = [np.unwrap(run.times, period=period, discont=0.8 * period) for run in block.by_run()]
        block = replace(block, times=np.concatenate(days))
    measured = np.array([column not in suspects for column in columns.names])
    ordered = order.by_time(block)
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
        return order.by_time(replace(block, runs=codes)), names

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
        ordered = order.by_time(block[::-1]) if falls.any() else ordered
        ordered = stack(map(order.spread, ordered.by_run()), "sorted")
        notes["coarse"] = "the stamps are coarser than the rate, so rows were spaced out evenly"
    if falls.any():
        notes["order"] = "rows out of order were sorted by time"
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
