"""Cells to rows in a model's terms.

A file is studied whole before it is read. A stream must be studied as it comes, so a column is
looked at again for as long as its cells have been missing or of no use.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.live.batch import Batch
from cofault.phrases import listing
from cofault.telemetry.block import Block
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.columns import lookalikes, mixed
from cofault.telemetry.columns.cells import Codes
from cofault.telemetry.columns.parser import Columns, label_column, run_column
from cofault.telemetry.columns.time_column import find_time
from cofault.telemetry.forms.table import NoTelemetryError, Table, dtypes, pick
from cofault.telemetry.layout import Layout
from cofault.telemetry.matching import Match, match, pair_names
from cofault.telemetry.names import is_nameless, key, matching
from cofault.telemetry.options import Options
from cofault.telemetry.runs.long import long_columns, widen
from cofault.types import Floats, Ints

_SAMPLE = 256
_RECENT = 64
_PARTIAL = 0.02
"""Rows are partial if every channel is missing from more than this share of them."""


class Decoder:
    """Decides from the `top` of a stream what its columns mean.

    Attributes
    ----------
    notes
        By topic, what was mended or left out since they were last cleared.
    """

    def __init__(
        self, table: Table, top: pl.DataFrame, layout: Layout, options: Options, hint: str | None
    ) -> None:
        if top.is_empty():
            raise NoTelemetryError("it has no rows of data")
        self.notes: dict[str, str] = {}
        self._layout, self._options = layout, options
        self._time = find_time(table, top, options)
        if not self._time and hint in table.columns:
            self._time = find_time(table, top, replace(options, time=hint))
        self._long = long_columns(table, top, self._time, options)
        self._run = run_column(table, options)
        self._options = replace(options, run=self._run)
        self._header: list[str] = []
        self._sources: dict[int, str] = {}
        self._samples: dict[str, pl.Series] = {}
        self._doubtful: set[str] = set()
        self._units: dict[str, str] = {}
        self._columns: Columns | None = None
        self._matched: tuple[Columns, list[int], Ints, Match] | None = None
        self._sentinels = _Sentinels()
        self._rows, self._gaps = 0, np.zeros(len(layout.channels), int)

        table, top = self._widened(table, top)
        self._pair(table)
        if not self._sources:
            ours = listing([channel.name for channel in layout.channels], 4)
            raise InputError(
                f"it has none of the model's channels ({ours}), but {listing(table.columns, 4)}"
            )
        self._study(table, top)

    def decode(self, table: Table, frame: pl.DataFrame) -> tuple[list[Batch], int]:
        """Return a batch for each stretch of one run, and how many rows could not be read."""
        needed = {*(self._time.columns if self._time else ()), *(self._long or ())}
        if frame.is_empty() or not needed.issubset(frame.columns):
            return [], frame.height
        table, frame = self._widened(table, frame)
        self._pair(table)
        rows, frame = frame.height, self._timed(frame)
        if not (columns := self._study(table, frame)):
            return [], rows
        columns.runs = Codes(lambda text: text or None)
        try:
            blocks = list(columns.read([self._shaped(frame, columns)]))
        except InputError:
            self._columns = None  # It may be left with too many states.
            raise
        self.notes |= {t: note for t, note in columns.table.notes.items() if t != "foreign"}
        columns.table.notes.clear()
        batches = [batch for block in blocks for batch in self._batches(block, columns)]
        return batches, rows - sum(map(len, batches))

    def _widened(self, table: Table, frame: pl.DataFrame) -> tuple[Table, pl.DataFrame]:
        if self._long and self._time:
            table, _ = widen(table, self._time, *self._long, self._options)
            return table, table.whole("pivoted")
        return table, frame

    def _timed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Put seconds in the time column, and leave out the rows that have none."""
        if not self._time or self._long:
            return frame
        seconds = pl.Series(self._time.columns[0], self._time.seconds(frame))
        frame = frame.clone().replace_column(frame.get_column_index(seconds.name), seconds)
        timed = ~np.isnan(seconds.to_numpy())
        return frame if timed.all() else frame.filter(timed)

    def _pair(self, table: Table) -> None:
        """Find the model's channels among the columns, of which messages may bring new ones."""
        if table.columns == self._header:
            return
        self._header = table.columns
        if not self._run and (run := run_column(table, self._options)):
            self._run, self._columns = run, None
        taken = {*(self._time.columns if self._time else ()), *self._sources.values()}
        taken |= {*matching(table.columns, self._options.ignore), *table.ignored}
        new = [c for c in table.columns if c not in taken and c != self._run]
        absent = [at for at in range(len(self._layout.channels)) if at not in self._sources]
        pairs = pair_names([self._layout.channels[at].name for at in absent], new)
        self._sources |= {absent[ours]: new[theirs] for ours, theirs in pairs.items()}
        self._doubtful |= {new[theirs] for theirs in pairs.values()}
        expected = {*map(key, [*self._layout.ignored, label_column(table) or ""])}
        extra = [c for c in new if c not in self._doubtful and key(c) not in expected]
        if extra := [column for column in extra if not is_nameless(column)]:
            note = f"not in the model, and so not checked: {listing(extra, 40)}"
            self.notes.setdefault("extra", note)

    def _study(self, table: Table, frame: pl.DataFrame) -> Columns | None:
        """Return how to read the columns, or None if none of them has had a value."""
        texts = {name for name, kind in dtypes(frame).items() if isinstance(kind, pl.String)}
        unsure = self._doubtful | {name for name in texts if self._shows_a_comma(frame[name])}
        fresh = {
            name: cells.gather_every(len(cells) // _SAMPLE + 1)
            for name in frame.columns
            if name in unsure and len(cells := self._telling(frame[name].drop_nulls()))
        }
        if not fresh and (self._columns or not self._samples):
            return self._columns

        samples, units = self._samples | fresh, table.units | self._units
        keys = [*(self._time.columns[:1] if self._time else ()), *filter(None, [self._run])]
        height = max(map(len, samples.values()))
        padded = [cells.extend_constant(None, height - len(cells)) for cells in samples.values()]
        top = pl.DataFrame([*(pl.Series(name, [None] * height) for name in keys), *padded])
        own = Table.of(top, units)
        own.decimal_comma, own.pivoted = table.decimal_comma, table.pivoted
        time = self._time and replace(self._time, columns=(keys[0],), parse=pl.Series.to_numpy)
        try:
            columns = Columns(own, top, time, replace(self._options, known=self._as_named()))
        except NoTelemetryError:
            return self._columns
        self._columns, self._samples = columns, samples
        self._units = {name: units[name] for name in samples if name in units}
        self._doubtful = {
            name
            for at, name in self._sources.items()
            if name not in (columns.states if self._layout.channels[at].states else columns.numbers)
        }
        return columns

    def _as_named(self) -> tuple[Channel, ...]:
        """Return the model's channels under the names that the stream has for them."""
        return tuple(replace(self._layout.channels[at], name=n) for at, n in self._sources.items())

    def _telling(self, cells: pl.Series) -> pl.Series:
        """Return just the numbers of a numeric channel if it has any, lest a sample miss them."""
        if cells.dtype != pl.String:
            return cells
        at = next((at for at, name in self._sources.items() if name == cells.name), None)
        numeric = at is not None and not self._layout.channels[at].states
        return numerals if numeric and len(numerals := mixed.numerals_in(cells)) else cells

    def _shows_a_comma(self, cells: pl.Series) -> bool:
        """Whether a column that began with whole numbers turns out to have decimal commas."""
        sample = self._samples.get(cells.name)
        if sample is None or not sample.dtype.is_float():
            return False
        return bool(cells.str.contains(r"^-?\d+,\d+$").any() and (sample == sample.round()).all())

    def _shaped(self, frame: pl.DataFrame, columns: Columns) -> pl.DataFrame:
        """Return the frame with just the columns that were studied."""
        # A first column of text would be searched for a row of totals.
        wanted = [
            *(columns.time.columns if columns.time else ()),
            *columns.numbers,
            *columns.states,
        ]
        wanted += [columns.run] if columns.run else []
        if absent := set(wanted).difference(frame.columns):
            blank = pl.repeat(None, frame.height, dtype=pl.Float64, eager=True)
            frame = frame.hstack([blank.alias(name) for name in absent])
        return pick(frame, wanted)

    def _batches(self, block: Block, columns: Columns) -> list[Batch]:
        if not self._options.missing:
            self.notes |= self._sentinels.blank(block.values)
        values = self._in_the_models_terms(block.values, columns)
        self._rows += len(block)
        self._gaps += np.isnan(values).sum(axis=0)
        time, names = self._time, [*columns.runs.spellings, None]
        partial = bool(self._long or self._gaps.min() > _PARTIAL * self._rows)
        form = (time.clock, time.columns[0], time.period, partial) if time else (Clock("rows"),)
        block = Block(block.times, values, block.runs, block.labels)
        parts = block.by_run() if block.runs.min() < block.runs.max() else [block]
        return [Batch(part.times, part.values, names[part.runs[0]], *form) for part in parts]

    def _in_the_models_terms(self, values: Floats, columns: Columns) -> Floats:
        ours = self._layout.channels
        states = [len(codes.known) for codes in columns.states.values()]
        if not self._matched or self._matched[:2] != (columns, states):
            read = set(columns.names)
            places = np.array([at for at in sorted(self._sources) if self._sources[at] in read])
            found = match(tuple(ours[at] for at in places), columns.channels())
            self.notes |= {note: note for note in found.notes}
            self._matched = columns, states, places, found
        places, found = self._matched[2:]
        if len(places) == len(ours):
            return found.apply(values)
        converted = np.full((len(values), len(ours)), np.nan)
        converted[:, places] = found.apply(values)
        return converted


class _Sentinels:
    """Learns the values that stand for no reading, such as -9999, when they first come."""

    def __init__(self) -> None:
        self._recent: Floats = np.empty((0, 0))
        self._known: list[float] = []

    def blank(self, values: Floats) -> dict[str, str]:
        """Make them NaN in place, and return notes on the new ones."""
        recent = self._recent if self._recent.shape[1] == values.shape[1] else values[:0]
        new = []
        if (values <= -100).any():
            values[np.isin(values, self._known)] = np.nan
            self._known += (new := lookalikes.sentinels(np.vstack([recent, values])))
            values[np.isin(values, new)] = np.nan
        recent = np.vstack([recent, values[-_RECENT:]])[-_RECENT:]
        self._recent = np.where(np.isin(recent, new), np.nan, recent) if new else recent
        return {str(v): f"{v:g} stands for no reading and counts as missing" for v in new}
