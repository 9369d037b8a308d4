"""What comes back from many files, and the table that it makes."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from cofault.errors import InputError
from cofault.findings import Diagnoses
from cofault.frames import as_text, runs_frame
from cofault.storage import check_table_name, replacing

if TYPE_CHECKING:
    from cofault.evaluation import Truth

_WORST_FIRST = ("faulty", "unreadable", "inconclusive", "healthy")
# Where commas do not separate cells, a spreadsheet may begin one after any of these marks.
_FORMULA = r"(^|[;\t\r\n])([\s\x22]*[=+\-@])"


@dataclass(frozen=True)
class Unreadable:
    """A file that could not be diagnosed, or not to its end. `error` names it, and the cause."""

    source: str
    error: str


@dataclass(frozen=True)
class Results:
    """The diagnoses in the order of the files, and each run's truth if labels were asked for."""

    diagnoses: Diagnoses
    unreadable: tuple[Unreadable, ...] = ()
    truths: tuple["Truth", ...] = ()

    def table(self) -> pl.DataFrame:
        """Return a row for each run and each unreadable file, the worst first.

        Among faulty runs, more findings are worse, and then a surer one.
        """
        runs = runs_frame(self.diagnoses)
        if self.truths:
            labels = [as_text("+".join(sorted(truth.faults))) for truth in self.truths]
            runs = runs.insert_column(runs.columns.index("faults"), pl.Series("truth", labels))
        lost = pl.DataFrame(
            [(as_text(file.source), "unreadable", as_text(file.error)) for file in self.unreadable],
            schema=dict.fromkeys(("source", "verdict", "notes"), pl.String),
            orient="row",
        )
        return pl.concat([runs, lost], how="diagonal").sort(
            pl.col("verdict").cast(pl.Enum(_WORST_FIRST)),
            "findings",
            "confidence",
            descending=[False, True, True],
            maintain_order=True,
        )

    def save_table(self, path: str | PathLike[str]) -> None:
        """Write the table as CSV or Parquet, as the file's name says."""
        check_table_name(Path(path))
        with replacing(Path(path), InputError) as file:
            if Path(path).suffix.lower() == ".parquet":
                self.table().write_parquet(file)
            else:
                file.write(_for_spreadsheets(self.table()))


def is_table(path: Path) -> bool:
    """Say whether a file is a table of runs, as saved earlier."""
    try:
        scan = pl.scan_parquet if path.suffix.lower() == ".parquet" else pl.scan_csv
        return scan(path, glob=False).collect_schema().names()[:3] == ["source", "run", "verdict"]
    except (OSError, pl.exceptions.PolarsError):
        return False


def _for_spreadsheets(table: pl.DataFrame) -> bytes:
    """Return CSV in which an apostrophe stands before whatever could be taken for a formula."""
    quoted = pl.col(pl.String).str.replace_all(_FORMULA, "${1}'${2}")
    text = table.with_columns(quoted).write_csv()
    # Excel reads UTF-8 only after a byte-order mark, which some programs would trip over.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
