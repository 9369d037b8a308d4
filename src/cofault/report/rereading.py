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
    telemetry: Telemetry,
    diagnoses: Sequence[Diagnosis],
    wanted: Collection[int],
    unreadable: Collection[str],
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
    for sources in _read_together(telemetry.sources, diagnoses, wanted, unreadable):
        part = replace(telemetry, sources=sources, log=None)
        with suppress(InputError):
            for run, chunks in groupby(part.chunks(), key=lambda chunk: chunk.run):
                met[run.source, run.name] += 1
                if (key := (run.source, run.name, met[run.source, run.name])) in places:
                    yield places.pop(key), run, chunks
                if not places:
                    return


def _read_together(
    sources: Sequence[Source],
    diagnoses: Sequence[Diagnosis],
    wanted: Collection[int],
    unreadable: Collection[str],
) -> Iterator[tuple[Source, ...]]:
    """Yield each wanted file alone, and then all those that may have been joined into runs."""
    names = {source.name for source in sources}
    homes = [_home(diagnosis.source, names) for diagnosis in diagnoses]
    needed, sources = {homes[place] for place in wanted}, list(filter(_can_be_reread, sources))
    yield from ((source,) for source in sources if source.name in needed)
    if None in needed:
        apart = {*homes, *(_home(name, names) for name in unreadable)}
        yield tuple(source for source in sources if source.name not in apart)


def _home(source: str, names: set[str]) -> str | None:
    """Return the one file that a run came from, which may be an archive with the run inside."""
    while source and source not in names:
        source = source.rpartition("/")[0]
    return source or None


def _can_be_reread(source: Source) -> bool:
    """A pipe has nothing more to give, and might never say so."""
    return source.frame is not None or Path(source.name).is_file()
