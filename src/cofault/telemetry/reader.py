"""Files and frames to chunks of rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cofault.telemetry.chunks import Channel, Chunk, Clock, Labels, Run


def read_table(path: str | PathLike[str]) -> pl.DataFrame:
    """Return the table in a file."""
    if str(path).endswith(".parquet"):
        return pl.read_parquet(Path(path))
    with Path(path).open() as text:
        separator = ";" if ";" in text.readline() else ","
    return pl.read_csv(
        Path(path), separator=separator, try_parse_dates=True, infer_schema_length=None
    )


def _tables(source: Any) -> Iterator[tuple[str, str, pl.DataFrame]]:
    if isinstance(source, pl.DataFrame):
        yield "frame", "frame", source
    elif not isinstance(source, str | PathLike):
        yield "frame", "frame", pl.from_pandas(source)
    elif str(source).endswith(".xlsx"):
        for name, sheet in pl.read_excel(Path(source), sheet_id=0).items():
            yield str(source), name, sheet.select(c for c in sheet.columns if "raw" not in c)
    else:
        yield str(source), Path(source).stem, read_table(source)


@dataclass(frozen=True)
class Telemetry:
    """Runs of telemetry that can be gone through any number of times."""

    sources: tuple[Any, ...]
    ignore: tuple[str, ...] = ()

    def chunks(self) -> Iterator[Chunk]:
        for source in self.sources:
            for origin, name, table in _tables(source):
                yield from _runs(origin, name, table.drop(self.ignore, strict=False))


def _runs(source: str, name: str, table: pl.DataFrame) -> Iterator[Chunk]:
    time = next((c for c in table.columns if "time" in c.lower()), None)
    clock = Clock("rows" if time is None else "seconds")
    if time and table[time].dtype.is_temporal():
        clock = Clock("local")
        table = table.with_columns(pl.col(time).dt.epoch("us") / 1e6)
    names = [c for c in table.columns if c not in (time, "run", "faults")]
    channels = tuple(Channel(c) for c in names)
    for part in table.partition_by("run") if "run" in table else [table]:
        run = Run(source, str(part["run"][0]) if "run" in part else name, channels, clock)
        times = part[time].cast(float).to_numpy() if time else np.arange(len(part), dtype=float)
        labels = None
        if "faults" in part:
            texts, codes = np.unique(part["faults"].cast(str).fill_null(""), return_inverse=True)
            sets = tuple(frozenset(filter(None, str(text).split("+"))) for text in texts)
            labels = Labels(sets, codes)
        yield Chunk(run, times, part[names].to_numpy().astype(float, order="C"), labels)


def read(
    sources: Any,
    *,
    labels: Any = None,
    fault_files: Mapping[str, Any] | Sequence[tuple[str, Any]] | None = None,
    time: str | None = None,
    run: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    time_format: str | None = None,
    xtce: str | PathLike[str] | None = None,
) -> Telemetry:
    """Open telemetry."""
    if isinstance(sources, Telemetry):
        return sources
    listed = tuple(sources) if isinstance(sources, list | tuple) else (sources,)
    return Telemetry(listed, tuple(ignore))
