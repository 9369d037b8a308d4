"""`cofault diagnose`: name the faults in each run."""

from collections.abc import Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

import cofault
from cofault.cli import fleet as many
from cofault.cli.model_argument import ModelArgument, load_model
from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.report import ReportOption, check_report, then_report
from cofault.cli.terminal import JsonOption, progress_bar, show, show_json, table, tell
from cofault.findings import Diagnosis, Finding
from cofault.wording import diagnoses as words
from cofault.wording import listed
from cofault.wording.notes import is_routine

if TYPE_CHECKING:
    from cofault.model import Model
    from cofault.telemetry.chunks import Channel


@reading_options()
def diagnose(
    model_file: ModelArgument,
    files: Files = None,
    *,
    json: JsonOption = False,
    report: ReportOption = None,
    table_file: many.TableOption = None,
    jobs: many.JobsOption = None,
    scheduler: many.SchedulerOption = None,
    reading: Reading,
) -> None:
    """Name the faults in each run."""
    from cofault import fleet

    with progress_bar() as progress:
        model = load_model(model_file, files)
        telemetry, absent = many.read_present(reading, files)
        many.check_table(table_file, telemetry, model_file)
        check_report(report, telemetry, model_file)
        results = fleet.diagnose(
            model, telemetry, jobs=jobs, scheduler=scheduler, progress=progress
        )
    results = many.with_absent(results, absent)
    diagnoses, unreadable = results.diagnoses, results.unreadable
    with then_report(
        report,
        lambda progress: cofault.report.of_diagnosis(
            model, telemetry, diagnoses, unreadable=unreadable, progress=progress
        ),
    ):
        if json:
            show_json(as_document(diagnoses) | many.unreadable_entry(results))
        else:
            show(*describe_diagnoses(diagnoses, model), *many.unreadable_lines(results))
            tell(*_notes(diagnoses))
        many.conclude(results, table_file)


def as_document(diagnoses: Sequence[Diagnosis]) -> dict[str, Any]:
    return {"runs": [diagnosis.to_dict() for diagnosis in diagnoses]}


def describe_diagnoses(diagnoses: Sequence[Diagnosis], model: "Model") -> list[str]:
    """Give a line to each run and to each of its causes, and a tally if there are several."""
    channels = {channel.name: channel for channel in model.layout.channels}
    lines = []
    for title, diagnosis in zip(words.titles(diagnoses), diagnoses, strict=True):
        lines.append(f"{title}: {words.verdict(diagnosis)}")
        lines += table(
            (_cause(own, channels) for own in words.folded(diagnosis.findings)), indent=2
        )
        if diagnosis.verdict == "inconclusive":
            lines += [f"  {note}" for note in diagnosis.notes if not is_routine(note)]
    return [*lines, "", words.tally(diagnoses)] if len(diagnoses) > 1 else lines


def _notes(diagnoses: Sequence[Diagnosis]) -> list[str]:
    """Give each note once, with the runs that it concerns."""
    concerns: dict[str, list[str]] = {}
    for title, diagnosis in zip(words.titles(diagnoses), diagnoses, strict=True):
        if diagnosis.verdict != "inconclusive":
            for note in filterfalse(is_routine, diagnosis.notes):
                concerns.setdefault(note, []).append(title)
    return [f"note: {listed(titles, at_most=1)}: {note}" for note, titles in concerns.items()]


def _cause(findings: list[Finding], channels: dict[str, "Channel"]) -> tuple[str, ...]:
    finding = max(findings, key=lambda finding: finding.confidence)
    confidence = f"confidence {finding.confidence:.2f}"
    return (
        words.name(finding),
        words.how_often(findings),
        confidence,
        words.grounds(finding, channels),
    )
