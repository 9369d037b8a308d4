"""What each column of a wide table is for, and how its cells become numbers."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.phrases import listing
from cofault.telemetry import limits
from cofault.telemetry.block import Block
from cofault.telemetry.chunks import Channel
from cofault.telemetry.columns import lookalikes, mixed
from cofault.telemetry.columns.cells import (
    ENDLESS,
    Codes,
    Numerals,
    clean,
    decimal_mark,
    fault_set,
    is_plainly_states,
    state_key,
    written,
)
from cofault.telemetry.columns.stamps import shape
from cofault.telemetry.columns.times import TimeReader, keep_timed
from cofault.telemetry.forms.table import NoTelemetryError, Table, dtypes, filled, pick
from cofault.telemetry.matching import pair_names
from cofault.telemetry.names import is_nameless, matching, named, split_unit
from cofault.telemetry.options import Options
from cofault.types import Bools, Floats, Ints

_SAMPLE = 2_000
_SUMMARY = re.compile(r"(?i)\s*(grand )?(totals?|sum|mean|average|min(imum)?|max(imum)?):?\s*")
_numerals = cache(Numerals)  # Thousands of columns share a few.


def run_column(table: Table, options: Options) -> str | None:
    if options.run is None:
        ignored = matching(table.columns, options.ignore)
        return named((c for c in table.columns if c not in ignored), ("run", "runid"))
    if found := matching(table.columns, [options.run]):
        return found[0]
    raise InputError(f"it has no column {options.run!r}, only {listing(table.columns)}")


def label_column(table: Table) -> str | None:
    return named((c for c in table.columns if not split_unit(c)[1]), ("faults", "fault"))


def _is_numbers(kind: pl.DataType) -> bool:
    return kind.is_numeric() or kind == pl.Boolean


class Columns:
    """Decides from a table's `top` block how to read it, and then reads any block that way.

    Attributes
    ----------
    keys
        The columns of the time, the run and the label.
    names
        The channels, in order. Each is in `numbers` or in `states`.
    ignored
        The other columns, each with the reason.
    wanted
        The channels that the user said to keep, whatever they look like.
    """

    def __init__(
        self,
        table: Table,
        top: pl.DataFrame,
        time: TimeReader | None,
        options: Options,
        measured: Collection[str] = (),
    ) -> None:
        """The `measured` columns hold readings, whatever they begin with."""
        self.table, self.time, self._options = table, time, options
        self.run = run_column(table, options)
        self.label = label_column(table)
        self.runs = Codes(lambda text: text or None)
        self.faults = Codes(fault_set)
        self.keys = [*(time.columns if time else ()), *filter(None, (self.run, self.label))]

        others = [column for column in table.columns if column not in self.keys]
        self.wanted = set(matching(others, options.keep))
        self.ignored = lookalikes.twins(others) | table.ignored
        self.ignored = {c: reason for c, reason in self.ignored.items() if c not in self.wanted}
        self.ignored |= dict.fromkeys(matching(others, options.ignore), "left out on request")
        self.numbers: dict[str, Numerals] = {}
        self.states: dict[str, Codes[str]] = {}
        pairs = pair_names([channel.name for channel in options.known], others)
        self._known = {others[theirs]: options.known[ours] for ours, theirs in pairs.items()}
        self._measured = {*measured, *(c for c, known in self._known.items() if not known.states)}
        self._study(top, [c for c in others if c not in self.ignored])
        self.names = [c for c in others if c in self.numbers or c in self.states]
        if not self.numbers and not (time and self.states):
            raise NoTelemetryError(f"it has no column of numbers among {listing(table.columns)}")

        self._missing: list[float] | None = None
        if options.missing:
            stated = pl.Series(options.missing).str.replace(",", ".")
            self._missing = Numerals().read(stated).drop_nulls().to_list()
        self._last_run = -1

    def channels(self) -> tuple[Channel, ...]:
        """Return the channels, with the states met so far."""
        return tuple(
            Channel(name, self.numbers[name].unit)
            if name in self.numbers
            else Channel(name, states=tuple(self.states[name].spellings))
            for name in self.names
        )

    def read(self, frames: Iterable[pl.DataFrame]) -> Iterator[Block]:
        """Read blocks from the table's first row on, of whichever channels the frames hold."""
        self._last_run = -1
        return filter(len, map(self._block, frames))

    def _samples(
        self, top: pl.DataFrame, columns: list[str], *, numerals: bool = False
    ) -> dict[str, pl.Series]:
        """Return the first cells of each column that has any, however far down they are."""
        samples: dict[str, pl.Series] = {}
        frames = iter([top])
        for _ in range(2):
            for frame in frames:
                for cells in map(frame.get_column, columns):
                    if cells.name in samples:
                        continue
                    if len(sample := self._sample(mixed.numerals_in(cells) if numerals else cells)):
                        samples[cells.name] = sample
            columns = [column for column in columns if column not in samples]
            frames = self.table.blocks(columns) if columns else iter(())
        return samples

    def _sample(self, cells: pl.Series) -> pl.Series:
        cells = cells.drop_nulls() if cells.has_nulls() else cells
        if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return cells
        text = written(cells.gather_every(len(cells) // _SAMPLE + 1), self._options.missing)
        if text.has_nulls() and len(cells) > _SAMPLE:  # The stride may skip a slow channel.
            text = written(cells, self._options.missing)
        text = text.drop_nulls()
        text = text.gather_every(len(text) // _SAMPLE + 1)
        # `NONE` is a blank among numbers, but alone it is a state.
        return text if len(text) else cells.filter(cells.cast(pl.String).str.contains("(?i)none"))

    def _study(self, top: pl.DataFrame, columns: list[str]) -> None:
        """Tell each column's kind. Most are plainly numbers or states, and need no sample."""
        kinds, missing = dtypes(top), self._options.missing
        numeric = {c for c in filled(top) if _is_numbers(kinds[c])}
        unsure = [c for c in columns if c not in numeric]
        samples = self._samples(top, [c for c in unsure if c in self._measured], numerals=True)
        sure = set(samples)
        worded = {c for c in unsure if c not in samples and is_plainly_states(top[c], missing)}
        samples |= self._samples(top, [c for c in unsure if c not in samples and c not in worded])
        for name, sample in samples.items():
            if sample.dtype == pl.String and self._may_be_readings(name, sample):
                samples[name] = mixed.numerals_in(sample)
                sure.add(name)
        times = {name for name, cells in samples.items() if shape(cells)}
        texts = [c for name, c in samples.items() if c.dtype == pl.String and name not in times]
        mark: str | None = "."
        if any(cells.str.contains(r"\d,\d").any() for cells in texts):
            telling = (c for c in columns if c not in times and c not in worded)
            mark = decimal_mark(samples.get(c, top[c]) for c in telling)
        mark = "," if self.table.decimal_comma else mark
        for name in columns:
            unit = split_unit(name)[1] or self.table.units.get(name)
            cells = samples.get(name)
            if name in numeric or (cells is not None and _is_numbers(cells.dtype)):
                self.numbers[name] = _numerals("," if self.table.decimal_comma else ".", unit)
            elif name in worded:
                self.states[name] = Codes(self._state)
            elif cells is None:
                self.ignored |= {} if is_nameless(name) else {name: "empty"}
            elif name in times:
                self.ignored[name] = "a clock"
            elif cells.dtype != pl.String:
                self.ignored[name] = "neither numbers nor states"
            elif lookalikes.is_hexadecimal(cells):
                self.ignored[name] = "raw counts in hexadecimal"
            elif numerals := Numerals.of(cells, mark, unit, sure=name in sure):
                self.numbers[name] = numerals
            elif cells.n_unique() > limits.STATES // 4:
                self.ignored[name] = "free text"
            else:
                self.states[name] = Codes(self._state)

    def _may_be_readings(self, name: str, cells: pl.Series) -> bool:
        settled = name in self._known or name in self._measured
        return not settled and mixed.holds_readings(cells)

    def _state(self, text: str) -> str | None:
        return state_key(text) if text and text not in self._options.missing else None

    def _block(self, frame: pl.DataFrame) -> Block:
        while self._ends_in_total(frame):
            self.table.notes["total"] = "a row of totals was left out"
            frame = frame.head(-1)
        times = self.time.seconds(frame) if self.time else np.zeros(frame.height)
        kinds = dtypes(frame)
        readings = pick(frame, [c for c in self.names if c in kinds])
        numbers = [c for c in self.numbers if c in kinds]
        readings, unread = self._parsed(readings, [c for c in numbers if not _is_numbers(kinds[c])])
        keep = self._samples_only(frame, times, pick(readings, numbers), unread)
        for name, wrong in unread.items():
            if (wrong := wrong & keep).any():
                example = clean(frame[name][int(wrong.argmax())])[:40]
                note = (
                    f"cells of {name} that are not numbers, such as {example!r}, count as missing"
                )
                self.table.notes.setdefault(f"cells {name}", note)
        if not keep.all():
            frame, times = frame.filter(keep), times[keep]
            readings = readings.filter(keep) if readings.width else readings

        if states := self._to_states([frame[c] for c in self.states if c in kinds]):
            readings = readings.with_columns(states)
        values = self._matrix(readings) if readings.width else np.empty((len(times), 0))
        none = np.zeros(len(times), np.int32)
        labels = self.faults.encode(frame[self.label]) if self.label else none
        return Block(times, values, self._run_codes(frame[self.run]) if self.run else none, labels)

    def _ends_in_total(self, frame: pl.DataFrame) -> bool:
        """Tell a row of totals from the last row of a run or a state named `max`."""
        first = frame.to_series()
        if first.dtype != pl.String or first.name == self.label or first.is_empty():
            return False
        return bool(_SUMMARY.fullmatch(first[-1] or "")) and (first == first[-1]).sum() == 1

    def _parsed(
        self, frame: pl.DataFrame, texts: list[str]
    ) -> tuple[pl.DataFrame, dict[str, Bools]]:
        """Turn columns of text into numbers. Also return where each holds something else."""
        parsed, unread = [], {}
        for name in texts:
            text = written(frame[name], self._options.missing)
            parsed.append(self.numbers[name].read(text).alias(name))
            unread[name] = (parsed[-1].is_null() & text.is_not_null()).to_numpy()
        return frame.with_columns(parsed) if parsed else frame, unread

    def _to_states(self, columns: list[pl.Series]) -> list[pl.Series]:
        coded, late = [], []
        for cells in columns:
            name, states = cells.name, self.states[cells.name]
            before, codes = len(states.known), states.encode(cells)
            grown = len(states.known) > max(before, 3)
            if grown and self._may_be_readings(name, pl.Series(states.spellings)):
                late.append(name)
            elif len(states.known) > limits.STATES:
                raise InputError(
                    f"{name} has more than {limits.STATES:,} states; pass --ignore {name!r}"
                )
            coded.append(pl.Series(name, np.where(codes < 0, np.nan, codes)))
        if late:
            raise mixed.LateNumbersError(late)
        return coded

    def _samples_only(
        self, frame: pl.DataFrame, times: Floats, numbers: pl.DataFrame, unread: dict[str, Bools]
    ) -> Bools:
        """Return the rows to keep: not blank lines, repeated headers, footers or logged events."""
        keep = ~np.isnan(times)
        # Without times, a row is blank if it has no number, which takes a null in every column.
        unbroken = self.time or not numbers.width or not min(numbers.null_count().row(0))
        if unbroken and keep.all() and not any(map(np.any, unread.values())):
            return keep
        read = sum((cells.is_not_null().to_numpy() for cells in numbers), 0 * keep)
        worded = np.any([np.zeros_like(keep), *unread.values()], axis=0)
        foreign = worded & (4 * read < numbers.width)
        for row in np.flatnonzero(foreign)[:100].tolist():
            cells = {name: clean(frame[name][row]) for name in unread}
            if sum(cell != name and cell in self.numbers for name, cell in cells.items()) > 1:
                raise InputError("its header is repeated with other columns; split it there")
        outage = mixed.outage_rows(frame, unread) if foreign.any() else foreign
        if not self.time:
            return np.asarray((read > 0) | outage | self._in_a_state(frame, read > 0))

        foreign &= keep & ~outage & (numbers.width > 2 and not self.table.pivoted)
        if foreign.any():
            self.table.notes["foreign"] = "lines that hold text in place of readings were left out"
        return np.asarray(keep_timed(self.table, self.time, frame, times, read > 0) & ~foreign)

    def _in_a_state(self, frame: pl.DataFrame, sound: Bools) -> Bools:
        """Mark the rows with a state that `sound` rows have had too, which a footer has not."""
        marked = np.zeros_like(sound)
        for name in self.states.keys() & frame.columns:
            cells = frame[name].cast(pl.String)
            seen = [*cells.filter(sound).drop_nulls().unique(), *self.states[name].spellings]
            marked |= cells.is_in(seen).fill_null(False).to_numpy()
        return marked

    def _matrix(self, frame: pl.DataFrame) -> Floats:
        if {*map(type, frame.dtypes)} != {pl.Float64}:
            frame = frame.cast(pl.Float64)
        values = frame.to_numpy(order="c", writable=True)
        if not values.size:
            return values
        if self._missing is None:
            self._missing = lookalikes.sentinels(values)
            for value in self._missing:
                self.table.notes[str(value)] = (
                    f"{value:g} stands for no reading and counts as missing"
                )
        if self._missing:
            numeric = np.array([name in self.numbers for name in frame.columns])
            values[np.isin(values, self._missing) & numeric] = np.nan
        if np.fmax.reduce(values, None) > ENDLESS or np.fmin.reduce(values, None) < -ENDLESS:
            values[np.abs(values) > ENDLESS] = np.nan
            self.table.notes["infinite"] = "infinite values count as missing"
        return values

    def _run_codes(self, cells: pl.Series) -> Ints:
        """Give a row with no run the one above it, as under merged cells in a spreadsheet."""
        codes = self.runs.encode(cells)
        if (codes < 0).any():
            codes = np.concatenate([[self._last_run], codes])
            codes = codes[np.maximum.accumulate(np.where(codes < 0, 0, np.arange(len(codes))))][1:]
        self._last_run = int(codes[-1]) if len(codes) else self._last_run
        return codes
