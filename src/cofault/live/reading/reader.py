"""Waits for enough of a stream to make sense of it, and then reads whatever has arrived."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import polars as pl

from cofault.errors import InputError
from cofault.healthy.tuning import TICK
from cofault.live.batch import Batch
from cofault.live.ledger import Ledger
from cofault.live.reading.decoder import Decoder
from cofault.telemetry import read
from cofault.telemetry.forms.grid import TOP_ROWS
from cofault.telemetry.forms.table import Table, blaming
from cofault.telemetry.layout import Layout
from cofault.telemetry.options import Options

_MOST_STUDIED = 2_000


class Parsed(NamedTuple):
    """The cells of some lines or messages, and how many of those gave none."""

    frame: pl.DataFrame
    table: Table
    lost: int


class Form(Protocol):
    def open(self, top: list[Any], options: Options) -> int:
        """Study the first lines or messages, and return how many of them lie above the data."""
        ...

    def parse(self, items: list[Any]) -> Parsed: ...


def stream_options(
    time: str | None,
    run: str | None,
    ignore: Sequence[str],
    keep: Sequence[str],
    missing: Sequence[str | float],
    time_format: str | None,
) -> Options:
    """Have the options checked and spelt as they are for a file."""
    return read(
        pl.DataFrame(),
        time=time,
        run=run,
        ignore=ignore,
        keep=keep,
        missing=missing,
        time_format=time_format,
    ).options


class Reader:
    """`time_column` is the one that the source had before a restart.

    Attributes
    ----------
    waiting
        The first lines or messages, until they show how all are to be read.
    """

    def __init__(
        self,
        form: Form,
        source: str,
        layout: Layout,
        options: Options,
        ledger: Ledger,
        time_column: str | None = None,
    ) -> None:
        self.waiting: list[Any] = []
        self._form, self._source, self._layout, self.options = form, source, layout, options
        self._ledger, self._time_column = ledger, time_column
        self._decoder: Decoder | None = None

    def read(self, items: list[Any], *, last: bool = False) -> Iterator[Batch]:
        """Read further lines or messages. If they are the `last`, none is kept waiting."""
        if not self._decoder and (items or last):
            items = self._open(self.waiting + items, last)
        if self._decoder and items:
            yield from self._convert(self._decoder, items)
            for topic, note in self._decoder.notes.items():
                self._ledger.note_once(note, topic)
            self._decoder.notes.clear()

    def _open(self, items: list[Any], last: bool) -> list[Any]:
        self.waiting, patient = items, not last and len(items) < TOP_ROWS
        if not items or (patient and len(items) < TICK):
            return []
        try:
            with blaming(self._source):
                above = self._form.open(items[:TOP_ROWS], self.options)
                if above >= len(items) and len(items) < TOP_ROWS:
                    return []
                frame, table, _ = self._form.parse(items[above:_MOST_STUDIED])
                if patient and frame.height < TICK:
                    return []
                decoder = self._study(table, frame)
        except InputError as error:
            if not patient:
                self.waiting = []
                self._ledger.refuse(error, len(items))
            elif len(items) >= 3 * TICK:  # Fewer may all be titles.
                self._ledger.note_once(f"not checked so far: {error}", "top")
            return []
        self._decoder, self.waiting = decoder, []
        return items[above:]

    def _study(self, table: Table, top: pl.DataFrame) -> Decoder:
        try:
            return Decoder(table, top, self._layout, self.options, self._time_column)
        except InputError:
            # One garbled row among the first must not condemn the stream.
            with suppress(InputError):
                return Decoder(table, top.tail(TICK), self._layout, self.options, self._time_column)
            raise

    def _convert(self, decoder: Decoder, items: list[Any]) -> Iterator[Batch]:
        """Halve what cannot be read, until the blame falls on single lines or messages."""
        try:
            with blaming(self._source):
                frame, table, unparsed = self._form.parse(items)
                batches, unread = decoder.decode(table, frame)
        except InputError as error:
            if len(items) == 1:
                self._ledger.lose("malformed", 1, str(error))
            else:
                yield from self._convert(decoder, items[: len(items) // 2])
                yield from self._convert(decoder, items[len(items) // 2 :])
            return
        self._ledger.lose("malformed", unparsed, "input that is not a row")
        self._ledger.lose("malformed", unread, "a row with no readable time, or no reading")
        yield from batches
