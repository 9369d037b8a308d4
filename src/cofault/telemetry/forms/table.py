"""What every form of input is opened as."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits

Blocks = Callable[[Sequence[str]], Iterator[pl.DataFrame]]
CUT_SHORT = "the last line is cut short and was left out"


class NoTelemetryError(InputError):
    """A file or sheet with no readings. Among others in a folder or workbook, it is passed over."""


@dataclass
class Table:
    """Named columns of cells, which may be text.

    Attributes
    ----------
    blocks
        Yields the columns asked for, from the first row on, some thousands of rows at a time.
    block_count
        About how many blocks there are.
    units, ignored
        By column, the unit or the reason to leave it out, where the form itself states one.
    notes
        Remarks by topic, so that one met in many blocks is made once.
    decimal_comma
        Whether its top rows were found to have decimal commas.
    takes_memory
        Whether its cells stay in memory for as long as it does.
    pivoted
        Whether its rows were put together from single samples, and so are no lines of a file.
    """

    columns: list[str]
    blocks: Blocks
    block_count: int
    units: dict[str, str] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    decimal_comma: bool = False
    sheet: str | None = None
    takes_memory: bool = False
    pivoted: bool = False

    def __post_init__(self) -> None:
        limits.check_columns(len(self.columns))

    @classmethod
    def of(cls, frame: pl.DataFrame, units: dict[str, str] | None = None) -> "Table":
        """Wrap a frame that is already in memory."""

        def blocks(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
            return pick(frame, columns).iter_slices(block_rows(frame.width))

        count = frame.height // block_rows(frame.width) + 1
        return cls(frame.columns, blocks, count, units or {}, takes_memory=True)

    def whole(self, job: str) -> pl.DataFrame:
        """Return all rows at once, which `job` needs."""
        frames, values = [], 0
        for frame in self.blocks(self.columns):
            frames.append(frame)
            values += frame.height * frame.width
            limits.check_whole(values, job)
        if not frames:
            raise NoTelemetryError("it has no rows of data")
        return pl.concat(frames, how="vertical_relaxed")


def block_bytes(width: int) -> int:
    """Each block has a cost for each column, so a wide table takes larger ones."""
    return limits.BLOCK_BYTES * min(1 + width // 500, 4)


def block_rows(width: int) -> int:
    return max(block_bytes(width) // (8 * max(width, 1)), 16)


def dtypes(frame: pl.DataFrame) -> dict[str, pl.DataType]:
    """Return the type of each column, several times faster than `frame.schema` does."""
    return dict(zip(frame.columns, frame.dtypes, strict=True))


def filled(frame: pl.DataFrame) -> list[str]:
    """Return the columns that have a cell."""
    blanks = frame.null_count().row(0) if frame.width else ()
    return [name for name, count in zip(frame.columns, blanks, strict=True) if count < frame.height]


def pick(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Select columns, at no cost if they are all of them: a frame may have thousands."""
    if not columns:
        return pl.DataFrame()  # An empty list would select no rows, of every column.
    return frame if frame.columns == list(columns) else frame[list(columns)]


@contextmanager
def blaming(source: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading `source` into one line that names it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from None
    except pl.exceptions.PanicException as error:
        raise InputError(f"{source}: cannot be read: it seems to be damaged") from error
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise InputError(f"{source}: cannot be read: {cause}") from error
