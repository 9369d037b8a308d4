"""Bytes and messages to batches of rows, with the meaning that they would have in a file."""

from cofault.live.reading.lines import Lines, Splitter
from cofault.live.reading.reader import Form, Reader, stream_options
from cofault.live.reading.records import Records, decoded, plain, records_in

__all__ = [
    "Form",
    "Lines",
    "Reader",
    "Records",
    "Splitter",
    "decoded",
    "plain",
    "records_in",
    "stream_options",
]
