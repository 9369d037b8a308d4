"""Goes through the telemetry once more, for only the runs that get plots."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from cofault.errors import InputError
from cofault.findings import Diagnosis
from cofault.telemetry import Telemetry
from cofault.telemetry.chunks import Chunk, Run
from cofault.telemetry.sources import Source


def reread(
    telemetry: Telemetry, diagnoses: Sequence[Diagnosis], wanted: Collection[int]
) -> Iterator[tuple[int, Run, Iterable[Chunk]]]:
    """Yield the wanted runs that can still be read, each with its position in `diagnoses`."""
    met: Counter[tuple[str, str]] = Counter()
    places = {}
    for place, diagnosis in enumerate(diagnoses):
        # Two sheets of one file may give their runs the same names.
        met[diagnosis.source, diagnosis.run] += 1
        if place in wanted:
            places[diagnosis.source, diagnosis.run, met[diagnosis.source, diagnosis.run]] = place
    met.clear()
    for part in _parts(telemetry, {diagnoses[place].source for place in wanted}):
        if not places:
            return
        with suppress(InputError):
            for run, chunks in groupby(part.chunks(), key=lambda chunk: chunk.run):
                met[run.source, run.name] += 1
                if (key := (run.source, run.name, met[run.source, run.name])) in places:
                    yield places.pop(key), run, chunks
                if not places:
                    return


def _parts(telemetry: Telemetry, names: set[str]) -> Iterator[Telemetry]:
    sources = [source for source in telemetry.sources if _can_be_reread(source)]
    if names <= {source.name for source in sources}:
        for source in sources:
            if source.name in names:
                yield replace(telemetry, sources=(source,), log=None)
    else:
        yield replace(telemetry, sources=tuple(sources), log=None)


def _can_be_reread(source: Source) -> bool:
    """A pipe has nothing more to give, and might never say so."""
    return source.frame is not None or Path(source.name).is_file()
