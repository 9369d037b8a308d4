"""Windows: the stretches of residuals that are matched, thinned to a bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cofault.episodes import Event, Seen
from cofault.types import Floats

MAX_ROWS = 256
BACK_DATED_ROWS = 2048


@dataclass(frozen=True)
class Window:
    """Every `stride`-th row of a stretch. Residuals are in the user's units; NaN is unchecked."""

    times: Floats
    residuals: Floats
    expected: Floats
    stride: int = 1

    @classmethod
    def of(cls, *parts: Seen) -> "Window":
        """Return all the rows of consecutive parts."""
        expected = np.concatenate([part.expected for part in parts], dtype=float)
        residuals = np.concatenate([part.observed for part in parts]) - expected
        return cls(np.concatenate([part.times for part in parts]), residuals, expected)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> "Window":
        """Return a copy, which does not keep a large chunk alive."""
        arrays = (self.times[rows], self.residuals[rows], self.expected[rows])
        times, residuals, expected = (array.copy() for array in arrays)
        return Window(times, residuals, expected, self.stride * (rows.step or 1))

    def __add__(self, later: "Window") -> "Window":
        return Window(
            np.concatenate([self.times, later.times]),
            np.concatenate([self.residuals, later.residuals]),
            np.concatenate([self.expected, later.expected]),
            self.stride,
        )

    def thinned(self) -> "Window":
        """Drop every other row until few enough are left."""
        halvings = max(0, (len(self) - 1) // MAX_ROWS).bit_length()
        return self[:: 2**halvings]

    @property
    def checked(self) -> list[int]:
        """The channels that have a residual in most rows."""
        return np.flatnonzero(2 * np.isnan(self.residuals).sum(axis=0) < len(self)).tolist()


class WindowFinder:
    """Gathers a window for as long as any episode is open, in bounded memory.

    Rows are chosen by their number in the run, so the windows do not depend on the chunks.

    Attributes
    ----------
    window, episodes
        The window that is open, if there is one, and all the episodes that it has held.
    """

    def __init__(self) -> None:
        self._recent: Window | None = None
        self.window: Window | None = None
        self._first_row = 0
        self.episodes: list[int] = []
        self._open: set[int] = set()

    def feed(self, seen: Seen) -> Iterator[tuple[Window, list[int]]]:
        """Yield each window that ends in these rows, with its episodes."""
        rows = Window.of(seen) if self._recent is None else self._recent + Window.of(seen)
        offset = seen.first_row + len(seen) - len(rows)
        for event in seen.events:
            self._extend(rows, offset, until=event.row + 1)
            if event.kind == "opened":
                self._begin(event, rows)
            else:
                self._open.discard(event.episode)
                if not self._open:
                    yield from self.finish(last_row=event.since)
        self._extend(rows, offset, until=offset + len(rows))
        self._recent = rows[-BACK_DATED_ROWS:]

    def finish(self, last_row: int | None = None) -> Iterator[tuple[Window, list[int]]]:
        """Yield the window that is still open, if there is one."""
        window, self.window = self.window, None
        if window is not None:
            if last_row is not None:
                window = window[: max(0, last_row - self._first_row) // window.stride + 1]
            yield window, self.episodes

    def _begin(self, event: Event, rows: Window) -> None:
        if self.window is None:
            self.window, self.episodes = rows[:0], []
            self._first_row = max(event.since, event.row - BACK_DATED_ROWS + 1)
        self._open.add(event.episode)
        self.episodes.append(event.episode)

    def _extend(self, rows: Window, offset: int, until: int) -> None:
        """Add the rows before `until` that fall on the stride. `rows` begins at row `offset`."""
        if (window := self.window) is not None:
            due = self._first_row + len(window) * window.stride
            self.window = (window + rows[due - offset : until - offset : window.stride]).thinned()
