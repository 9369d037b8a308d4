"""A bounded queue from the thread that listens to the one that checks."""

import threading
import time
from typing import Generic, TypeVar

T = TypeVar("T")

_LULL_SECONDS = 0.03
_LONGEST_SECONDS = 0.25


class Inbox(Generic[T]):
    """Holds up to `room` bytes.

    Attributes
    ----------
    closed
        Set once nothing more will be put in.
    """

    def __init__(self, room: int) -> None:
        self.closed = False
        self._room, self._size = room, 0
        self._items: list[T] = []
        self._changed = threading.Condition()

    def put(self, item: T, size: int, *, wait: bool) -> bool:
        """Return whether the item was taken. A full inbox refuses it, unless told to `wait`."""
        with self._changed:
            if not self._changed.wait_for(self._has_room, None if wait else 0):
                return False
            self._items.append(item)
            self._size += size
            if len(self._items) == 1 or not self._has_room():
                self._changed.notify_all()
            return True

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def gather(self) -> tuple[list[T], bool]:
        """Wait a moment, and return all that has come and whether more is pressing behind it.

        A fast source fills the inbox, and is read in large batches. A slow one is read at its lull.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._items or self.closed, _LONGEST_SECONDS)
            deadline, count = time.monotonic() + _LONGEST_SECONDS, 0
            while count < len(self._items) and time.monotonic() < deadline:
                count = len(self._items)
                self._changed.wait_for(lambda: self.closed or not self._has_room(), _LULL_SECONDS)
            items, pressing = self._items, self.closed or not self._has_room()
            self._items, self._size = [], 0
            self._changed.notify_all()
            return items, pressing

    @property
    def exhausted(self) -> bool:
        return self.closed and not self._items

    def _has_room(self) -> bool:
        return self._size < self._room
