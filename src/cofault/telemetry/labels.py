"""Which faults hold at each row: from a `faults` column, or from the operators' anomaly log."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.phrases import listing
from cofault.telemetry.chunks import Chunk, Labels, Run
from cofault.telemetry.columns.cells import clean, fault_set, written
from cofault.telemetry.columns.times import TimeReader, time_reader
from cofault.telemetry.forms.table import Table
from cofault.telemetry.names import key, named
from cofault.types import Floats

_STILL_OPEN = ("ongoing", "open")
# Stamps are floats of about 2e9 seconds, so two spellings of one moment differ by this much.
_ROUNDING = 1e-6


def union(a: Labels | None, b: Labels) -> Labels:
    """Return the faults that either of two labellings gives each row."""
    if a is None:
        return b
    pairs, codes = np.unique(a.codes.astype(np.int64) * len(b.sets) + b.codes, return_inverse=True)
    return Labels(tuple(a.sets[p // len(b.sets)] | b.sets[p % len(b.sets)] for p in pairs), codes)


@dataclass
class Event:
    """One line of an anomaly log. It holds from `start` to `end`, both included."""

    faults: frozenset[str]
    start: float
    end: float
    run: str
    description: str
    matched: bool = False


class EventLog:
    """Labels the chunks of one pass over the telemetry."""

    def __init__(self, source: str, table: Table, time_format: str | None) -> None:
        self._source = source
        frame = table.whole("used as labels")
        fault = named(table.columns, ("fault", "faults", "faultname", "anomaly", "event", "label"))
        start = named(table.columns, ("start", "starttime", "onset", "from", "begin", "time"))
        end = named(table.columns, ("end", "endtime", "stop", "stoptime", "to", "until"))
        run = named(table.columns, ("run", "runid"))
        if fault is None or start is None:
            raise InputError(f"it needs the columns fault and start, not {listing(table.columns)}")
        texts = {c: [clean(cell) for cell in frame[c]] for c in (fault, start, end, run) if c}
        frame = frame.filter(used := [any(row) for row in zip(*texts.values(), strict=True)])
        texts = {
            c: [t for t, u in zip(cells, used, strict=True) if u] for c, cells in texts.items()
        }

        self._time, starts, ends = _times(frame, start, end, time_format)
        self._by_run: dict[str, list[Event]] = {}
        for at, name in enumerate(texts[fault]):
            where = texts[run][at] if run else ""
            description = f"{name!r} from {texts[start][at] or 'the start'}"
            description += f" in run {where!r}" if where else ""
            if not name or not (where or texts[start][at]):
                raise InputError(f"the event {description} needs both a fault and a start")
            if ends[at] < starts[at]:
                raise InputError(f"the event {description} ends before it starts")
            event = Event(fault_set(name), starts[at], ends[at], where, description)
            self._by_run.setdefault(key(where), []).append(event)

    def label(self, chunk: Chunk, shifted: bool) -> Labels:
        """Return the chunk's labels with the events added. `shifted` times had an offset."""
        run, times = chunk.run, chunk.times
        names = dict.fromkeys(
            ("", key(run.name), key(Path(run.source).name), key(Path(run.source).stem))
        )
        edges, stretches = {0}, []
        for event in (event for name in names for event in self._by_run.get(name, ())):
            self._check_clock(run, shifted)
            first = int(times.searchsorted(event.start - _ROUNDING))
            stop = int(times.searchsorted(event.end + _ROUNDING, "right"))
            if first < stop:
                event.matched = True
                edges.update((first, stop))
                stretches.append((first, stop, event.faults))
        starts = sorted(edges - {len(times)})
        sets = (frozenset().union(*(f for a, b, f in stretches if a <= at < b)) for at in starts)
        codes = np.repeat(np.arange(len(starts)), np.diff([*starts, len(times)]))
        return union(chunk.labels, Labels(tuple(sets), codes))

    @property
    def events(self) -> list[Event]:
        return [event for events in self._by_run.values() for event in events]

    def check_all_matched(self) -> None:
        lost = [event for event in self.events if not event.matched]
        if lost:
            others = f", nor do {len(lost) - 1} more" if len(lost) > 1 else ""
            raise InputError(
                f"{self._source}: the event {lost[0].description} matches no row{others};"
                " `cofault inspect` shows the runs and their times"
            )

    def _check_clock(self, run: Run, shifted: bool) -> None:
        if self._time is None:
            return
        theirs, ours = self._time.clock.kind, run.clock.kind
        if (theirs in ("local", "utc")) != (ours in ("local", "utc")):
            kinds = ("numbers", "dates") if theirs == "seconds" else ("dates", "numbers")
            problem = "its times are {} but those of {{}} are {}".format(*kinds)
        elif theirs != ours and (shifted or self._time.shifted):
            problem = "its times and those of {} must both state a time zone, or neither"
        else:
            return
        raise InputError(f"{self._source}: {problem.format(run.source)}")


def _times(
    frame: pl.DataFrame, start: str, end: str | None, asked: str | None
) -> tuple[TimeReader | None, Floats, Floats]:
    """Read starts and ends as one column, so that either may tell day from month."""
    cells = pl.concat([written(frame[c], _STILL_OPEN).alias(start) for c in (start, end) if c])
    seconds = np.full(2 * frame.height, np.nan)
    reader = None
    if cells.null_count() < len(cells):
        both = cells.to_frame()
        reader = time_reader(Table.of(both), both, start, asked)
        seconds[: len(cells)] = reader.seconds(both)
        if len(wrong := cells.filter(np.isnan(seconds[: len(cells)])).drop_nulls()):
            raise InputError(f"{wrong[0]!r} is not a time in the form of the others")
    starts, ends = seconds.reshape(2, -1)
    return reader, np.nan_to_num(starts, nan=-np.inf), np.nan_to_num(ends, nan=np.inf)
