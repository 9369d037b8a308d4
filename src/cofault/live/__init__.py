"""Streams: rows as they arrive, to findings as they open, change and close."""

from cofault.live.journal import Event
from cofault.live.monitor import Monitor

__all__ = ["Event", "Monitor"]
