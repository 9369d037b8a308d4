"""Printing: results to standard output; notes and progress to standard error.

Names come from users' files, so every line is made printable before a terminal sees it.
"""

import json
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from cofault.errors import CofaultError
from cofault.wording import printable

if TYPE_CHECKING:
    import rich.progress

    from cofault.types import Progress

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]

_SECONDS_BEFORE_A_BAR = 1.0


def show(*lines: str) -> None:
    """Print lines of a result."""
    if sys.stdout is None:
        raise CofaultError("cannot write to standard output: it is closed")
    try:
        _write(lines, sys.stdout)
    except BrokenPipeError:
        raise  # The reader has had enough, and Typer ends quietly.
    except OSError as error:
        raise CofaultError(f"cannot write to standard output: {error.strerror}") from error


def tell(*lines: str) -> None:
    """Print lines that are no part of the result. If they cannot be printed, the work goes on."""
    if sys.stderr is not None:
        with suppress(OSError):
            _write(lines, sys.stderr)


def show_json(document: dict[str, Any]) -> None:
    show(*as_json(document).split("\n"))


def as_json(document: dict[str, Any], indent: int | None = 2) -> str:
    """JSON has no NaN or infinity, so those become null."""
    try:
        return json.dumps(document, indent=indent, allow_nan=False)
    except ValueError:
        return as_json(json.loads(json.dumps(document), parse_constant=lambda _: None), indent)


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def table(rows: Iterable[Sequence[str]], *, indent: int = 0) -> list[str]:
    """Lay out equally long rows of cells in columns."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(" " * indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]


def _write(lines: Iterable[str], stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    text = "".join(printable(line) + "\n" for line in lines)
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Show progress on a terminal once the work has proved long. Short work never loads Rich."""
    bar = _LateBar()
    if not is_terminal(sys.stderr):
        yield bar.update
        return
    timer = threading.Timer(_SECONDS_BEFORE_A_BAR, bar.appear)
    timer.start()
    try:
        yield bar.update
    finally:
        timer.cancel()
        timer.join()
        bar.vanish()


class _LateBar:
    def __init__(self) -> None:
        self._stage = "working"
        self._done: float | None = None
        self._bar: rich.progress.Progress | None = None

    def update(self, stage: str, done: float | None) -> None:
        self._stage, self._done = stage, done
        if self._bar is not None:
            task, total = self._bar.task_ids[0], None if done is None else 1
            self._bar.update(task, description=printable(stage), completed=done, total=total)

    def appear(self) -> None:
        from rich import console, progress

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task("", total=None)
        self._bar = bar
        self.update(self._stage, self._done)
        bar.start()

    def vanish(self) -> None:
        if self._bar is not None:
            self._bar.stop()
