"""`cofault inspect`: show how the files were read."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.terminal import JsonOption, show, show_json, table, tell
from cofault.wording import counted, duration, listed, moment

if TYPE_CHECKING:
    from cofault.telemetry.summary import ChannelSummary, RunSummary

_RUNS_SHOWN = 20


@reading_options(labelled=True)
def inspect(files: Files = None, *, json: JsonOption = False, reading: Reading) -> None:
    """Show how the files were read: runs, times, channels, and what was left out."""
    telemetry = reading.read(files)
    from cofault.telemetry.summary import summarise

    runs = list(summarise(telemetry))
    if json:
        show_json({"runs": [run.to_dict() for run in runs]})
        return
    for number, (_, alike) in enumerate(groupby(runs, key=_columns)):
        show(*([""] if number else []), *_describe(list(alike)))
    tell(*dict.fromkeys(f"note: {run.source}: {note}" for run in runs for note in run.notes))


def _columns(run: "RunSummary") -> object:
    return run.source, run.time, [(channel.name, channel.unit) for channel in run.channels]


def _describe(runs: Sequence["RunSummary"]) -> list[str]:
    """Describe runs of one file that have the same columns."""
    first = runs[0]
    size = f"{counted(len(runs), 'run')}, {counted(len(first.channels), 'channel')}"
    time = f"time from {first.time}" if first.time else "no time column, so rows are counted"
    lines = [f"{first.source}: {size}, {time}", ""]

    heading = ("run", "rows", "start", "end", "step", "gaps", "faults")
    lines += table([heading, *map(_run, runs[:_RUNS_SHOWN])], indent=2)
    if len(runs) > _RUNS_SHOWN:
        lines.append(f"  and {len(runs) - _RUNS_SHOWN} more, which --json lists")

    channels = map(_channel, zip(*(run.channels for run in runs), strict=True))
    lines += ["", *table([("channel", "unit", "missing", "values"), *channels], indent=2)]
    if first.ignored:
        lines += ["", *table([("ignored", "reason"), *first.ignored.items()], indent=2)]
    return lines


def _run(run: "RunSummary") -> tuple[str, ...]:
    return (
        run.run,
        str(run.rows),
        moment(run.start),
        moment(run.end),
        duration(run.step) if run.step else "-",
        f"{run.gaps}, up to {duration(run.longest_gap)}" if run.longest_gap else "none",
        listed(list(run.faults)) or "-",
    )


def _channel(in_runs: Sequence["ChannelSummary"]) -> tuple[str, ...]:
    ends = [end for channel in in_runs for end in (channel.min, channel.max) if end is not None]
    states = list(dict.fromkeys(state for channel in in_runs for state in channel.states))
    return (
        in_runs[0].name,
        in_runs[0].unit or "-",
        str(sum(channel.missing for channel in in_runs)),
        f"{min(ends):.6g} to {max(ends):.6g}" if ends else listed(states) or "-",
    )
