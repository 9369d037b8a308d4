"""The option `--report`, shared by `diagnose`, `evaluate` and `compare`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cofault.cli.terminal import progress_bar, tell
from cofault.wording import listed

if TYPE_CHECKING:
    from cofault.report import Report
    from cofault.telemetry import Telemetry
    from cofault.types import Progress

ReportOption = Annotated[
    Path | None,
    typer.Option("--report", metavar="PAGE.html", help="Also write a page that opens offline."),
]


def check_report(path: Path | None, *inputs: "Telemetry | Path") -> None:
    """Refuse a bad path before the long work."""
    if path:
        from cofault.report import check_target, inputs_of

        files = ([given] if isinstance(given, Path) else inputs_of(given) for given in inputs)
        check_target(path, [file for some in files for file in some])


@contextmanager
def then_report(path: Path | None, make: Callable[["Progress"], "Report"]) -> Iterator[None]:
    """Write the page once the results are printed. A failure of either does not cost the other."""
    try:
        yield
    finally:
        if path:
            with progress_bar() as progress:
                make(progress).save(path)
            tell(f"wrote {path}")


def files_of(telemetry: "Telemetry") -> str:
    return listed([source.name for source in telemetry.sources], at_most=2)
