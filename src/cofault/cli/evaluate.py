"""`cofault evaluate`: score a model against labels."""

from typing import TYPE_CHECKING

from cofault.cli import fleet as many
from cofault.cli.diagnose import ModelArgument
from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.terminal import JsonOption, progress_bar, show, show_json, table, tell
from cofault.cli.wording import counted, decimal, duration, listed, percent

if TYPE_CHECKING:
    from cofault.evaluation.scoring import Delay, Evaluation
    from cofault.metrics import Share

_MISSES_SHOWN = 10


@reading_options(labelled=True)
def evaluate(
    model_file: ModelArgument,
    files: Files = None,
    *,
    json: JsonOption = False,
    table_file: many.TableOption = None,
    jobs: many.JobsOption = None,
    scheduler: many.SchedulerOption = None,
    reading: Reading,
) -> None:
    """Score a model against labelled telemetry."""
    from cofault import fleet
    from cofault.model import load

    with progress_bar() as progress:
        model = load(model_file)
        telemetry, absent = many.read_present(reading, files)
        many.check_table(table_file, telemetry, model_file)
        scores, results = fleet.evaluate(
            model, telemetry, jobs=jobs, scheduler=scheduler, progress=progress
        )
    results = many.with_absent(results, absent)
    if json:
        show_json(scores.to_dict() | many.unreadable_entry(results))
    else:
        sections = [part(scores) for part in (_matches, _alarms, _faults, _calibration, _misses)]
        sections.append(many.unreadable_lines(results))
        show(*[line for lines in sections if lines for line in ("", *lines)][1:])
    if unlearnt := [name for name, fault in scores.faults.items() if not fault.learnt]:
        tell(f"note: the model never learnt {listed(unlearnt)}, and can only say unknown")
    many.conclude(results, table_file)


def _row(title: str, share: "Share") -> tuple[str, str, str]:
    return title, percent(share.rate), f"{share.count} of {counted(share.total, 'run')}"


def _wait(delay: "Delay | None") -> str:
    return f"{duration(delay.median)}, at worst {duration(delay.worst)}" if delay else "-"


def _matches(scores: "Evaluation") -> list[str]:
    names = scores.names
    return table(
        [
            _row("exact match", scores.exact_match),
            *(
                _row(f"  {counted(count, 'fault')}" if count else "  healthy", share)
                for count, share in scores.exact_match_by_count.items()
            ),
            ("Hamming loss", decimal(names.hamming_loss), ""),
            ("precision", decimal(names.precision), ""),
            ("recall", decimal(names.recall), ""),
            ("F1 score", decimal(names.f1), ""),
        ]
    )


def _alarms(scores: "Evaluation") -> list[str]:
    shares = {
        "false alarm in a healthy run": scores.false_alarms,
        "alarm before the first onset": scores.early_alarms,
        "faulty run detected": scores.detected,
        "inconclusive": scores.inconclusive,
        "a wrong name": scores.wrong_names,
        "unknown finding for an unlearnt fault": scores.unknown_raised,
        "needless unknown finding": scores.needless_unknown,
    }
    lines = table(_row(title, share) for title, share in shares.items() if share.total)
    return [*lines, f"median detection delay: {_wait(scores.delay)}"] if scores.delay else lines


def _faults(scores: "Evaluation") -> list[str]:
    heading = ("fault", "recall", "", "wrongly named", "median delay", "taken for")
    rows = [
        (
            *_row(name, fault.recall),
            str(fault.wrongly_named.count),
            _wait(fault.delay),
            listed([f"{other} ({runs})" for other, runs in fault.confused_with.items()]),
        )
        for name, fault in scores.faults.items()
    ]
    return table([heading, *rows]) if rows else []


def _calibration(scores: "Evaluation") -> list[str]:
    calibration = scores.calibration
    rows = [
        (
            f"{b.low:g} to {b.high:g}",
            str(b.right.total),
            *map(percent, (b.confidence, b.right.rate)),
        )
        for b in calibration.bins
    ]
    summary = f"calibration error {decimal(calibration.error)}, Brier {decimal(calibration.brier)}"
    heading = ("confidence", "findings", "claimed", "right")
    return [*table([heading, *rows]), summary] if rows else []


def _misses(scores: "Evaluation") -> list[str]:
    rows = [
        (
            miss.run,
            "+".join(miss.truth) or "healthy",
            "+".join(miss.named) or ("unknown fault" if miss.verdict == "faulty" else miss.verdict),
        )
        for miss in scores.misses[:_MISSES_SHOWN]
    ]
    rest = len(scores.misses) - len(rows)
    more = [f"and {rest} more, listed by --json"] if rest else []
    return [*table([("missed run", "truth", "diagnosis"), *rows]), *more] if rows else []
