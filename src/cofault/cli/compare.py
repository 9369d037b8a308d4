"""`cofault compare`: every method and baseline on the same split."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cofault.cli.fit import InputsOption, _groups
from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.terminal import JsonOption, progress_bar, show, show_json, table
from cofault.cli.wording import counted, decimal, percent
from cofault.errors import InputError
from cofault.methods import METHODS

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
    reading: Reading,
) -> None:
    """Fit and score every method and baseline on one split."""
    groups, chosen = _groups(group or []), method or _CHOICES
    if wrong := [name for name in chosen if name not in _CHOICES]:
        raise InputError(f"there is no method {wrong[0]!r}; choose from {', '.join(_CHOICES)}")
    from cofault import evaluation

    with progress_bar() as progress:
        scores = evaluation.compare(
            reading.read(train),
            replace(reading, labels=test_labels, fault=None).read(test),
            methods=[name for name in chosen if name in METHODS],
            baselines="baselines" in chosen,
            inputs=inputs or (),
            groups=groups,
            progress=progress,
        )
    if json:
        scored = [{"method": name, **one.to_dict()} for name, one in scores.items()]
        unusable = [{"method": name, "reason": why} for name, why in scores.unusable.items()]
        show_json({"methods": scored, "unusable": unusable})
    else:
        show(*describe_comparison(scores))


def describe_comparison(scores: "Comparison") -> list[str]:
    counts = next(iter(scores.values())).exact_match_by_count
    by_count = [counted(count, "fault") if count else "healthy" for count in counts]
    heading = ("method", "exact match", *by_count, "Hamming", "precision", "recall", "F1")
    rows = [
        (
            name,
            *(
                percent(share.rate)
                for share in (one.exact_match, *one.exact_match_by_count.values())
            ),
            *map(decimal, vars(one.names).values()),
        )
        for name, one in scores.items()
    ]
    unusable = [f"{name} cannot use this data: {why}" for name, why in scores.unusable.items()]
    return table([heading, *rows]) + (["", *unusable] if unusable else [])
