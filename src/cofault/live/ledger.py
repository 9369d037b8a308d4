"""Keeps account of what went unchecked, so that no loss passes for health."""

from collections import Counter, deque
from typing import Literal, TypeAlias, get_args

from cofault.errors import InputError

Loss: TypeAlias = Literal["late", "repeated", "malformed", "dropped", "unchecked"]

_MOST_REMEMBERED = 10_000


class Ledger:
    """A listening thread may make notes and count losses too.

    Attributes
    ----------
    rows, checked
        How many rows have been read, and how many of them reached a tracker.
    losses
        By cause, the rows or messages that were left out.
    refusal
        Why rows could not be used at all, until someone takes it.
    """

    def __init__(self) -> None:
        self.rows = self.checked = 0
        self.losses: Counter[Loss] = Counter(dict.fromkeys(get_args(Loss), 0))
        self.refusal: InputError | None = None
        self._notes: deque[str] = deque()
        self._topics: set[str] = set()

    @property
    def accepted(self) -> int:
        """The rows that were read and not found to be old."""
        return self.rows - self.losses["late"] - self.losses["repeated"]

    def note(self, text: str) -> None:
        self._notes.append(text)

    def note_once(self, text: str, topic: str | None = None) -> None:
        """Make a note, unless there has been one on this topic, or with this text."""
        if len(self._topics) >= _MOST_REMEMBERED:
            self._topics.clear()
        if (topic := topic or text) not in self._topics:
            self._topics.add(topic)
            self.note(text)

    def take_notes(self) -> list[str]:
        return [self._notes.popleft() for _ in range(len(self._notes))]

    def lose(self, loss: Loss, count: int, example: str) -> None:
        """Count rows or messages that are left out, and say so of the first."""
        if count:
            self.losses[loss] += count
            self.note_once(f"{loss}, and left out: {example}; any more are only counted", loss)

    def refuse(self, error: InputError, rows: int) -> None:
        self.losses["unchecked"] += rows
        self.refusal = error

    def raise_refusal(self, *, patient: bool = False) -> None:
        """A source that has given nothing usable is bad input. A lapse in another is a note."""
        refusal, self.refusal = self.refusal, None
        if refusal and not (patient or self.checked):
            raise refusal
        if refusal:
            self.note_once(f"not checked: {refusal}")

    def summary(self) -> str:
        losses = ", ".join(f"{count:,} {loss}" for loss, count in sorted((+self.losses).items()))
        return f"{self.rows:,} rows read" + (f"; left out: {losses}" if losses else "")
