"""`cofault evaluate`: score a model against labels."""

from typing import TYPE_CHECKING

import cofault
from cofault.cli import fleet as many
from cofault.cli.model_argument import ModelArgument, load_model
from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.report import ReportOption, check_report, files_of, then_report
from cofault.cli.terminal import JsonOption, progress_bar, show, show_json, table, tell
from cofault.wording import scores as words

if TYPE_CHECKING:
    from cofault.evaluation import Evaluation

_MISSES_SHOWN = 10


@reading_options(labelled=True)
def evaluate(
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
    """Score a model against labelled telemetry."""
    from cofault import fleet

    with progress_bar() as progress:
        model = load_model(model_file, files)
        telemetry, absent = many.read_present(reading, files)
        many.check_table(table_file, telemetry, model_file)
        check_report(report, telemetry, model_file)
        scores, results = fleet.evaluate(
            model, telemetry, jobs=jobs, scheduler=scheduler, progress=progress
        )
    results = many.with_absent(results, absent)
    subject, unreadable = f"{model_file} on {files_of(telemetry)}", results.unreadable
    with then_report(
        report,
        lambda _: cofault.report.of_evaluation(scores, subject=subject, unreadable=unreadable),
    ):
        if json:
            show_json(scores.to_dict() | many.unreadable_entry(results))
        else:
            sections = [*_sections(scores), many.unreadable_lines(results)]
            show(*[line for lines in sections if lines for line in ("", *lines)][1:])
        if unlearnt := words.unlearnt(scores):
            tell(f"note: {unlearnt}")
        many.conclude(results, table_file)


def _sections(scores: "Evaluation") -> list[list[str]]:
    matches = [
        words.share_row("exact match", scores.exact_match),
        *(words.share_row(f"  {kind}", share) for kind, share in words.matches(scores).items()),
        *((title, score, "") for title, score in words.names(scores).items()),
    ]
    alarms = table(words.share_row(*pair) for pair in words.alarms(scores).items())
    if scores.delay:
        alarms.append(f"median detection delay: {words.wait(scores.delay)}")
    if calibration := table(words.calibration_table(scores)):
        calibration.append(words.calibration(scores))
    misses = table(words.misses_table(scores, _MISSES_SHOWN))
    misses += words.more_misses(scores, _MISSES_SHOWN)
    return [table(matches), alarms, table(words.faults_table(scores)), calibration, misses]
