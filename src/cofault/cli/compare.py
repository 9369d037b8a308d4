"""`cofault compare`: every method and baseline on the same split."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cofault
from cofault.cli.fit import InputsOption, parse_groups
from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.report import ReportOption, check_report, files_of, then_report
from cofault.cli.terminal import JsonOption, progress_bar, show, show_json, table
from cofault.errors import InputError
from cofault.methods import METHODS
from cofault.wording import scores as words

if TYPE_CHECKING:
    from cofault.evaluation import Comparison

_CHOICES = (*METHODS, "baselines")


@reading_options(labelled=True)
def compare(
    train: Files = None,
    *,
    test: Annotated[
        list[str], typer.Option(metavar="FILE", help="Labelled telemetry to score on. Takes globs.")
    ],
    test_labels: Annotated[
        Path | None, typer.Option(metavar="EVENTS", help="An anomaly log for the test files.")
    ] = None,
    inputs: InputsOption = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=GLOB", help="An agent, or sensors that measure the same thing."),
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="M", help=f"Compare only these, of: {', '.join(_CHOICES)}."),
    ] = None,
    json: JsonOption = False,
    report: ReportOption = None,
    reading: Reading,
) -> None:
    """Fit and score every method and baseline on one split."""
    groups, chosen = parse_groups(group or []), method or _CHOICES
    if wrong := [name for name in chosen if name not in _CHOICES]:
        raise InputError(f"there is no method {wrong[0]!r}; choose from {', '.join(_CHOICES)}")
    from cofault import evaluation

    training = reading.read(train)
    unseen = replace(reading, labels=test_labels, fault=None).read(test)
    check_report(report, training, unseen)
    with progress_bar() as progress:
        scores = evaluation.compare(
            training,
            unseen,
            methods=[name for name in chosen if name in METHODS],
            baselines="baselines" in chosen,
            inputs=inputs or (),
            groups=groups,
            progress=progress,
        )
    subject = f"fitted on {files_of(training)} and scored on {files_of(unseen)}"
    with then_report(report, lambda _: cofault.report.of_comparison(scores, subject=subject)):
        if json:
            scored = [{"method": name, **one.to_dict()} for name, one in scores.items()]
            unusable = [{"method": name, "reason": why} for name, why in scores.unusable.items()]
            show_json({"methods": scored, "unusable": unusable})
        else:
            show(*describe_comparison(scores))


def describe_comparison(scores: "Comparison") -> list[str]:
    unusable = words.unusable(scores.unusable)
    return table(words.comparison_table(scores)) + (["", *unusable] if unusable else [])
