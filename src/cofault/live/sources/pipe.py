"""CSV or JSON Lines from an open file, such as standard input."""

import os
import threading
from collections.abc import Iterator

from cofault.live.batch import Batch
from cofault.live.ledger import Ledger
from cofault.live.reading import Lines, Splitter
from cofault.live.sources.inbox import Inbox
from cofault.live.sources.source import Ending, OpenReader

_BATCH_BYTES = 4 * 2**20


class Pipe:
    """Loses nothing: when the monitor falls behind, the writer has to wait."""

    patient = False

    def __init__(self, descriptor: int, open_reader: OpenReader, ledger: Ledger) -> None:
        self.inbox = Inbox[bytes](_BATCH_BYTES)
        self._lines, self._splitter, self._ledger = Lines(), Splitter(ledger), ledger
        self._reader = open_reader(self._lines)
        threading.Thread(target=self._listen, args=[descriptor], daemon=True).start()

    def read(self, arrivals: list[bytes], ending: Ending | None = None) -> Iterator[Batch]:
        lines = self._splitter.split(b"".join(arrivals))
        yield from self._reader.read(lines)
        # When the monitor is stopped, the rest of an unfinished line is still to come.
        rest = self._splitter.rest() if ending == "exhausted" else []
        if rest and self._lines.is_cut_short(rest[0]):
            self._ledger.lose("malformed", 1, "the last line, which is cut short")
            rest = []
        if ending:
            yield from self._reader.read(rest, last=True)

    def _listen(self, descriptor: int) -> None:
        # A buffered file would keep a lock in this thread, which Python needs in order to exit.
        try:
            while data := os.read(descriptor, _BATCH_BYTES // 4):
                self.inbox.put(data, len(data), wait=True)
        except OSError as error:
            self._ledger.note(f"the input cannot be read any further: {error.strerror}")
        finally:
            self.inbox.close()
