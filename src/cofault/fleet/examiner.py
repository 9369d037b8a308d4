"""The one function that diagnoses files, in this process, on another core or on another machine."""

import os
import pickle
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING

from cofault.errors import CofaultError
from cofault.findings import Diagnosis
from cofault.fleet.outline import Outline
from cofault.fleet.reading import Part, SharedLog
from cofault.model import Model, load
from cofault.model.model import announced
from cofault.telemetry import Telemetry
from cofault.telemetry.chunks import Chunk, Run
from cofault.telemetry.forms.files import scratch_files
from cofault.telemetry.forms.table import NoTelemetryError
from cofault.telemetry.names import stem
from cofault.telemetry.sources import Source
from cofault.types import Progress, no_progress

if TYPE_CHECKING:
    from cofault.evaluation import Truth

_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Job:
    """Files to be read together. A `first_look` also outlines them, in case they have partners."""

    sources: tuple[Source, ...]
    first_look: bool = False


@dataclass
class Answer:
    """What a job found.

    Attributes
    ----------
    errors
        By source, the first thing that went wrong.
    outline
        Given by a first look that could read to the end.
    postponed
        Whether a first look left the diagnosis until the file's partners are known.
    no_telemetry
        Whether the error only says that the file holds no readings.
    matched
        The positions of the anomaly log's events that matched a row.
    """

    runs: list[tuple[Diagnosis, "Truth | None"]] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    outline: Outline | None = None
    postponed: bool = False
    no_telemetry: bool = False
    matched: frozenset[int] = frozenset()


class Examiner:
    """Holds all that the jobs share. Elsewhere, relative paths are taken from `folder`."""

    def __init__(self, model: Model, how: Part, *, scoring: bool, folder: str = "") -> None:
        self._model, self._how, self._scoring = model, how, scoring
        # No user spells a path so, which lets the prefix be taken out of names and messages again.
        self._prefix = os.sep.join([folder, ".", ".", ""]) if folder else ""  # noqa: PTH118
        self.log = None
        if how.log:
            self.log = SharedLog(Telemetry((), how.options, self._placed(how.log)))
        xtce = how.options.xtce
        self._options = replace(
            how.options, xtce=xtce and Path(folder, xtce), known=model.layout.channels
        )
        self._known = frozenset(stem(channel.name) for channel in model.layout.channels)

    @cached_property
    def parcel(self) -> bytes:
        """What `examine_elsewhere` needs to make its like. The model goes as its saved file."""
        with scratch_files() as scratch:
            self._model.save(path := scratch())
            return pickle.dumps((path.read_bytes(), self._how, str(Path.cwd()), self._scoring))

    def examine(self, job: Job, progress: Progress = no_progress) -> Answer:
        """Diagnose each run. A bad one costs no other its result."""
        sources = tuple(map(self._placed, job.sources))
        part = replace(self._how, sources=sources, options=self._options, shared_log=self.log)
        answer, chunks = Answer(), announced(part.chunks(), progress)
        outline = Outline(self._known)
        try:
            if job.first_look:
                first = next(chunks := outline.watch(chunks))
                answer.postponed, chunks = outline.partial, chain([first], chunks)
            if answer.postponed:
                deque(chunks, maxlen=0)
            for run, own in groupby(chunks, key=lambda chunk: chunk.run):
                self._examine_run(run, own, answer)
        except CofaultError as error:
            answer.errors.setdefault(job.sources[0].name, self._as_given(str(error)))
            answer.no_telemetry = isinstance(error, NoTelemetryError)
        answer.outline = outline if outline.complete else None
        answer.matched = self.log.take_matched() if self.log else frozenset()
        return answer

    def _examine_run(self, run: Run, chunks: Iterable[Chunk], answer: Answer) -> None:
        truth, source = None, self._as_given(run.source)
        if self._scoring:
            from cofault.evaluation import Truth

            chunks = _noted(chunks, truth := Truth({}))
        try:
            found = self._model.diagnose_run(run, chunks)
        except CofaultError as error:
            answer.errors.setdefault(source, self._as_given(str(error)))
        else:
            notes = tuple(map(self._as_given, found.notes))
            answer.runs.append((replace(found, source=source, notes=notes), truth))

    def _placed(self, source: Source) -> Source:
        stays = source.frame is not None or Path(source.name).is_absolute()
        return source if stays else replace(source, name=self._prefix + source.name)

    def _as_given(self, text: str) -> str:
        return text.replace(self._prefix, "")


def examine_elsewhere(parcel: bytes, jobs: Sequence[Job]) -> list[Answer]:
    """Do jobs in another process, which opens the parcel only once."""
    with _ONE_AT_A_TIME:  # The threads of a Dask worker share the examiner and its log.
        examiner = _opened(parcel)
        return [examiner.examine(job) for job in jobs]


@lru_cache(maxsize=1)
def _opened(parcel: bytes) -> Examiner:
    saved, how, folder, scoring = pickle.loads(parcel)
    with scratch_files() as scratch:
        (path := scratch()).write_bytes(saved)
        return Examiner(load(path), how, scoring=scoring, folder=folder)


def _noted(chunks: Iterable[Chunk], truth: "Truth") -> Iterator[Chunk]:
    for chunk in chunks:
        truth.note(chunk)
        yield chunk
