"""What MQTT messages mean: a row each, or one sample of the channel that the topic names."""

import re
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from cofault.live.batch import Batch
from cofault.live.ledger import Ledger
from cofault.live.reading import Records, decoded, records_in
from cofault.live.sources.inbox import Inbox
from cofault.live.sources.source import Ending, OpenReader
from cofault.telemetry import limits
from cofault.telemetry.layout import Layout
from cofault.telemetry.matching import pair_names

_TIME_FIELD = re.compile(r"(?i)time|date|epoch|utc|^ts?$")
_NUMBER = re.compile(r"(?i)\s*([-+]?[.,]?\d|nan$|true$|false$)")
_DEEPEST = 8
_LONGEST_TEXT = 200


class Message(NamedTuple):
    """`arrived` is in Unix seconds. A `retained` message was stored, and may be old."""

    topic: str
    payload: bytes
    arrived: float
    retained: bool = False


class Topics:
    """Makes rows of the messages in `inbox`.

    Samples with times are put into rows later, by those times. Samples without make a row here,
    which ends when a channel comes again or the source pauses for half a step.

    Parameters
    ----------
    several
        Whether the messages can be of several topics, so that each may be some channel's.
    stamp
        Whether a row without a time gets that of its arrival.
    """

    patient = True

    def __init__(
        self,
        inbox: Inbox[Message],
        open_reader: OpenReader,
        layout: Layout,
        ledger: Ledger,
        *,
        several: bool,
        stamp: bool,
    ) -> None:
        self.inbox, self._reader = inbox, open_reader(Records())
        self._layout, self._ledger, self._several, self._stamp = layout, ledger, several, stamp
        self._lull = (layout.step or float("inf")) / 2
        self._channel_of = lru_cache(limits.COLUMNS)(self._find_channel)
        self._names = [channel.name for channel in layout.channels]
        self._owners: dict[int, str] = {}
        self._row: dict[str, Any] = {}
        self._row_began = self._latest = 0.0

    def read(self, arrivals: list[Message], ending: Ending | None = None) -> Iterator[Batch]:
        records = [record for message in arrivals for record in self._records(message)]
        if ending or (not arrivals and time.time() - self._latest > self._lull):
            records += self._end_row()
        return self._reader.read(records, last=bool(ending))

    def _records(self, message: Message) -> list[dict[str, Any]]:
        document = decoded(message.payload)
        rows, channel = records_in(document), self._channel_of(message.topic)
        if rows is None or (isinstance(document, dict) and "value" in document):
            if channel:
                return self._sample(message, *channel, document)
            if self._several and (rows or isinstance(document, int | float)):
                note = (
                    f"the topic {message.topic} names no channel of the model, and is not checked"
                )
                self._ledger.note_once(note, "other topics")
                return []
        if rows is None:
            self._ledger.lose("malformed", 1, f"a message on {message.topic} that is not a row")
            return []
        return [row for given in rows for row in self._timed(given, message)]

    def _sample(self, message: Message, name: str, at: int, document: Any) -> list[dict[str, Any]]:
        if not isinstance(document, dict):
            text = message.payload[: _LONGEST_TEXT + 1].decode(errors="replace")
            document = {"value": text if document is None else document}
        value, has_states = document.get("value"), self._layout.channels[at].states
        if isinstance(value, str):
            sound = 0 < len(value) <= _LONGEST_TEXT and bool(has_states or _NUMBER.match(value))
        else:
            sound = isinstance(value, int | float)
        if not sound:
            self._ledger.lose("malformed", 1, f"a message on {message.topic} that is no reading")
            return []
        cell = {"value": value, "unit": document["unit"]} if "unit" in document else value
        sample = {k: v for k, v in document.items() if k not in ("value", "unit")} | {name: cell}
        if self._has_time(document):
            return [sample]
        if message.retained:
            return self._timed(sample, message)
        paused = message.arrived - self._latest > self._lull
        done = self._end_row() if paused or name in self._row else []
        self._row_began = self._row_began if self._row else message.arrived
        self._row, self._latest = self._row | sample, message.arrived
        return done

    def _end_row(self) -> list[dict[str, Any]]:
        row, self._row = self._row, {}
        return self._timed(row, Message("", b"", self._row_began)) if row else []

    def _timed(self, row: dict[str, Any], message: Message) -> list[dict[str, Any]]:
        if not (message.retained or self._stamp) or self._has_time(row):
            return [row]
        if message.retained:
            self._ledger.lose("late", 1, f"a retained message on {message.topic}, of unknown age")
            return []
        return [{"time": message.arrived, **row}]

    def _has_time(self, record: dict[str, Any]) -> bool:
        if asked := self._reader.options.time:
            return asked in record
        return any(_TIME_FIELD.search(field) and field not in self._names for field in record)

    def _find_channel(self, topic: str) -> tuple[str, int] | None:
        """Return the longest part of a topic that names a channel, and which channel that is."""
        levels = topic.split("/")[-_DEEPEST:]
        tails = (mark.join(levels[at:]) for at in range(len(levels)) for mark in "/._")
        names = self._names
        for name in dict.fromkeys([*tails, *reversed(levels)]):
            for at in pair_names(names, [name]):
                # Two topics that end alike are two sensors, and must not be taken for one.
                if (owner := self._owners.setdefault(at, topic)) == topic:
                    return name, at
                note = f"{owner} and {topic} both name {names[at]}; only the first is checked"
                self._ledger.note_once(note, f"owner of {at}")
        return None
