"""What the monitor prints: findings, notes, and on a terminal a view that stays current."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING

from cofault.cli.terminal import as_json, is_terminal, show, table, tell
from cofault.live.journal import Event
from cofault.live.service import Status
from cofault.model import Model
from cofault.wording import counted, diagnoses, duration, listed, moment, printable

if TYPE_CHECKING:
    from rich.live import Live

_MOST_FINDINGS = 12


@contextmanager
def monitor_output(model: Model) -> Iterator["_Plain"]:
    # The view would write over what a program such as `jq` prints of the lines.
    if not is_terminal(sys.stderr) or _feeds_a_pipe():
        yield _Plain()
        return
    from rich.console import Console
    from rich.live import Live

    live = Live(
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with live:
        yield _Viewed(live, model)


def _feeds_a_pipe() -> bool:
    return not (sys.stdout is None or sys.stdout.isatty() or sys.stdout.seekable())


class _Plain:
    def spell(self, event: Event) -> str:
        return as_json(event.to_dict(), indent=None)

    def print(self, lines: Sequence[str]) -> None:
        show(*lines)

    def note(self, notes: Sequence[str]) -> None:
        if notes:
            tell(*(f"note: {note}" for note in notes))

    def status(self, status: Status) -> None:
        pass


class _Viewed(_Plain):
    """Keeps the view below whatever else is printed."""

    def __init__(self, live: "Live", model: Model) -> None:
        self._live, self._model = live, model
        self._shown: list[tuple[str, str]] = []

    def print(self, lines: Sequence[str]) -> None:
        self._draw([])
        super().print(lines)

    def note(self, notes: Sequence[str]) -> None:
        if notes:
            self._draw([])
            tell(*(f"{datetime.now():%H:%M:%S} {note}" for note in notes))

    def status(self, status: Status) -> None:
        self._draw(view(status, self._model))

    def _draw(self, lines: list[tuple[str, str]]) -> None:
        from rich.text import Text

        if lines != self._shown:
            texts = (Text(printable(line), style) for line, style in lines)
            joined = Text("\n", no_wrap=True, overflow="ellipsis").join(texts)
            with suppress(OSError):
                self._live.update(joined, refresh=True)
            self._shown = lines


def view(status: Status, model: Model) -> list[tuple[str, str]]:
    """Return each line with its style. The words say all that the colours do."""
    channels = {channel.name: channel for channel in model.layout.channels}
    lasting = [event for event in status.findings if event.finding.end is None]
    if lasting:
        verdict, style = counted(len(lasting), "fault").upper(), "bold red"
    elif status.silent_for or not status.connected or not status.run:
        verdict, style = "NO DATA", "bold yellow"
    elif status.conclusive and not status.dark:
        verdict, style = "NO OPEN FINDING", "bold green"
    else:
        verdict, style = "INCONCLUSIVE SO FAR", "bold yellow"
    place = f"  run {status.run}" if status.run else ""
    place += "" if status.latest is None else f", {moment(status.latest)}"

    rows = (
        (
            f"#{event.id}",
            diagnoses.name(event.finding),
            diagnoses.when(event.finding),
            f"{event.finding.confidence:.2f}",
            diagnoses.grounds(event.finding, channels),
        )
        for event in lasting[:_MOST_FINDINGS]
    )
    warnings = []
    if not status.connected:
        warnings.append("the broker is not connected")
    if status.silent_for:
        warnings.append(f"no new data for {duration(round(status.silent_for))}")
    if status.dark:
        warnings.append(f"without values: {listed(status.dark)}")
    return [
        ("", ""),
        (verdict + place, style),
        *((line, "") for line in table(rows, indent=2)),
        *((f"  {warning}", "yellow") for warning in warnings),
        (f"  {status.tally}", "dim"),
    ]
