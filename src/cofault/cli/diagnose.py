"""`cofault diagnose`: name the faults in each run."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cofault.cli import fleet as many
from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.terminal import JsonOption, progress_bar, show, show_json, table, tell
from cofault.cli.wording import bare, counted, listed, moment, quantity
from cofault.findings import ChannelEvidence, Diagnosis, Finding

if TYPE_CHECKING:
    from cofault.model import Model
    from cofault.telemetry.chunks import Channel

ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by fit.")]


@reading_options()
def diagnose(
    model_file: ModelArgument,
    files: Files = None,
    *,
    json: JsonOption = False,
    table_file: many.TableOption = None,
    jobs: many.JobsOption = None,
    scheduler: many.SchedulerOption = None,
    reading: Reading,
) -> None:
    """Name the faults in each run."""
    from cofault import fleet
    from cofault.model import load

    with progress_bar() as progress:
        model = load(model_file)
        telemetry, absent = many.read_present(reading, files)
        many.check_table(table_file, telemetry, model_file)
        results = fleet.diagnose(
            model, telemetry, jobs=jobs, scheduler=scheduler, progress=progress
        )
    results = many.with_absent(results, absent)
    if json:
        show_json(as_document(results.diagnoses) | many.unreadable_entry(results))
    else:
        show(*describe_diagnoses(results.diagnoses, model), *many.unreadable_lines(results))
        tell(*_notes(results.diagnoses))
    many.conclude(results, table_file)


def as_document(diagnoses: Sequence[Diagnosis]) -> dict[str, Any]:
    return {"runs": [diagnosis.to_dict() for diagnosis in diagnoses]}


def describe_diagnoses(diagnoses: Sequence[Diagnosis], model: "Model") -> list[str]:
    """Give a line to each run and to each of its findings, and a tally if there are several."""
    channels = {channel.name: channel for channel in model.layout.channels}
    lines = []
    for title, diagnosis in zip(_titles(diagnoses), diagnoses, strict=True):
        found = diagnosis.findings
        lines.append(f"{title}: {counted(len(found), 'fault') if found else diagnosis.verdict}")
        lines += table((_finding(finding, channels) for finding in found), indent=2)
        if diagnosis.verdict == "inconclusive":
            lines += [f"  {note}" for note in diagnosis.notes]
    if len(diagnoses) > 1:
        tally = sorted(Counter(diagnosis.verdict for diagnosis in diagnoses).items())
        lines += ["", f"{len(diagnoses)} runs: " + ", ".join(f"{n} {kind}" for kind, n in tally)]
    return lines


def _titles(diagnoses: Sequence[Diagnosis]) -> list[str]:
    runs = Counter(diagnosis.source for diagnosis in diagnoses)
    return [d.source if runs[d.source] == 1 else f"{d.source}, run {d.run}" for d in diagnoses]


def _notes(diagnoses: Sequence[Diagnosis]) -> list[str]:
    """Give each note once, with the runs that it concerns."""
    concerns: dict[str, list[str]] = {}
    for title, diagnosis in zip(_titles(diagnoses), diagnoses, strict=True):
        if diagnosis.verdict != "inconclusive":
            for note in diagnosis.notes:
                concerns.setdefault(note, []).append(title)
    return [f"note: {listed(titles, at_most=1)}: {note}" for note, titles in concerns.items()]


def _finding(finding: Finding, channels: dict[str, "Channel"]) -> tuple[str, ...]:
    start, end = moment(finding.start), finding.end
    details = [_evidence(first, channels.get(first.name)) for first in finding.channels[:1]]
    if finding.fault is None and len(finding.channels) > 1:
        others = [bare(other.name) for other in finding.channels[1:]]
        details.append(f"also {listed(others, at_most=3)}")
    if finding.alternatives:
        details.append(f"could be {listed(finding.alternatives)}")
    return (
        finding.fault or "unknown fault",
        f"since {start}" if end is None else f"{start} to {moment(end)}",
        f"confidence {finding.confidence:.2f}",
        "; ".join(details),
    )


def _evidence(evidence: ChannelEvidence, channel: "Channel | None") -> str:
    values = evidence.observed, evidence.expected
    unit, states = (channel.unit, channel.states) if channel else (None, ())
    observed, expected = (quantity(value, unit, digits=_digits(*values)) for value in values)
    if evidence.symptom in ("noisy", "flat"):
        return f"{bare(evidence.name)} {evidence.symptom}: spread {observed}, expected {expected}"
    if states:
        observed, expected = (_state(value, states) for value in values)
    source = " from other channels" if evidence.symptom == "inconsistent" else ""
    return f"{bare(evidence.name)} {observed}, expected {expected}{source}"


def _digits(observed: float, expected: float) -> int:
    """Return enough digits to show two of the difference."""
    size, gap = max(abs(observed), abs(expected)), abs(observed - expected)
    if not 0 < gap < math.inf:
        return 3
    return min(max(3, 2 + math.floor(math.log10(size)) - math.floor(math.log10(gap))), 15)


def _state(position: float, states: tuple[str, ...]) -> str:
    return states[round(position)] if -0.5 < position < len(states) - 0.5 else "in a new state"
