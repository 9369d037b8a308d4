"""`cofault compare`: every method and baseline on the same split."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cofault.cli.fit import InputsOption
from cofault.cli.reading import Files, Reading, reading_options
from cofault.cli.terminal import JsonOption, progress_bar, show, show_json, table
from cofault.cli.wording import counted, decimal, percent

if TYPE_CHECKING:
    from cofault.evaluation import Evaluation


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
    json: JsonOption = False,
    reading: Reading,
) -> None:
    """Fit and score every method and baseline on one split."""
    from cofault import evaluation

    with progress_bar() as progress:
        scores = evaluation.compare(
            reading.read(train),
            replace(reading, labels=test_labels, fault=None).read(test),
            inputs=inputs or (),
            progress=progress,
        )
    if json:
        show_json({"methods": [{"method": name, **one.to_dict()} for name, one in scores.items()]})
    else:
        show(*describe_comparison(scores))


def describe_comparison(scores: dict[str, "Evaluation"]) -> list[str]:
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
    return table([heading, *rows])
