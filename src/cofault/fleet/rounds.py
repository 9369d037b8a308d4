"""Many files in two rounds: each on its own, and then together those that may form one run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cofault.errors import InputError
from cofault.findings import Diagnoses
from cofault.fleet.cores import Cores
from cofault.fleet.examiner import Answer, Examiner, Job
from cofault.fleet.outline import partners
from cofault.fleet.reading import Part
from cofault.fleet.results import Results, Unreadable
from cofault.model import Model
from cofault.telemetry import Telemetry, read
from cofault.telemetry.sources import Source
from cofault.types import Progress, no_progress

if TYPE_CHECKING:
    from cofault.evaluation import Evaluation

Workers = Callable[[list[list[Job]]], list[list[Answer]]]
"""Answers batches of jobs, in order."""

# Enough batches to share out evenly, each large enough to outweigh its journey.
_FEWEST_BATCHES, _LARGEST_BATCH = 64, 16


def diagnose(
    model: Model,
    data: Any,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Results:
    """Diagnose many files side by side. One that cannot be read is listed, and the rest go on.

    Parameters
    ----------
    data
        Anything that `cofault.read` takes.
    jobs
        The processes to use on this machine. By default, more join in as the work proves long.
    scheduler
        The address of a Dask scheduler, whose workers see the files at the same paths.
    """
    return _examine(model, read(data), jobs, scheduler, progress, scoring=False)


def evaluate(
    model: Model,
    data: Any,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> tuple["Evaluation", Results]:
    """Diagnose labelled files as `diagnose` does, and score those that could be read."""
    from cofault.evaluation import score

    results = _examine(model, read(data), jobs, scheduler, progress, scoring=True)
    return score(results.diagnoses, results.truths, model.faults), results


def _examine(
    model: Model,
    telemetry: Telemetry,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
    *,
    scoring: bool,
) -> Results:
    sources = telemetry.sources
    pipe = next(filter(_is_pipe, [*sources, *filter(None, [telemetry.log])]), None)
    if scheduler is not None and jobs is not None:
        raise InputError("give either --jobs or --scheduler; a cluster sets its own size")
    if scheduler is not None and pipe:
        raise InputError(f"{pipe.name} is no plain file, so the cluster's workers cannot read it")
    if jobs is not None and jobs < 1:
        raise InputError(f"the number of jobs must be at least 1, not {jobs}")

    labelled = any(source.faults for source in sources)
    how = Part((), telemetry.options, telemetry.log, labelled=labelled)
    examiner = Examiner(model, how, scoring=scoring)
    if scheduler is None and (len(sources) == 1 or pipe):
        answers = [(range(len(sources)), examiner.examine(Job(sources), progress))]
        return _collected(answers, sources, examiner)
    with _workers(examiner, jobs, scheduler, progress) as workers:
        return _collected(_in_two_rounds(sources, workers), sources, examiner)


def _is_pipe(source: Source) -> bool:
    """Say whether a source can be read only once, or only by this process."""
    if source.frame is not None:
        return False
    path = Path(source.name)
    return path.is_fifo() or path.is_char_device() or path.parent.name in ("dev", "fd")


def _workers(
    examiner: Examiner, jobs: int | None, scheduler: str | None, progress: Progress
) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return Cores(examiner, jobs, progress)
    from cofault.fleet.cluster import cluster

    return cluster(examiner, scheduler, progress)


def _in_two_rounds(
    sources: Sequence[Source], workers: Workers
) -> list[tuple[Sequence[int], Answer]]:
    """Return each answer that stands, with the positions of the files that it is about."""
    looks = [Job((source,), first_look=len(sources) > 1) for source in sources]
    alone = dict(enumerate(_in_batches(looks, workers)))
    remarks: list[str] = []
    again: list[list[int]] = []
    # As in the reader, only files that were given the same faults are set side by side.
    for _, members in groupby(range(len(sources)), key=lambda at: sources[at].faults):
        group = {at: alone[at] for at in members}
        for at, remark in _passed_over(group, sources):
            del alone[at], group[at]
            remarks.append(f"passed over {remark}")
        again += partners({at: one.outline for at, one in group.items() if one.outline})

    joined = {at for files in again for at in files}
    again += [[at] for at, one in alone.items() if one.postponed and at not in joined]
    for at in (at for files in again for at in files):
        del alone[at]
    second = _in_batches([Job(tuple(sources[at] for at in files)) for files in again], workers)
    answers: list[tuple[Sequence[int], Answer]] = [([at], one) for at, one in alone.items()]
    answers = sorted([*answers, *zip(again, second, strict=True)], key=lambda pair: pair[0][0])
    if first := next((answer for _, answer in answers if answer.runs), None):
        first.runs = [(replace(d, notes=(*remarks, *d.notes)), truth) for d, truth in first.runs]
    return answers


def _in_batches(jobs: list[Job], workers: Workers) -> list[Answer]:
    size = min(max(len(jobs) // _FEWEST_BATCHES, 1), _LARGEST_BATCH)
    batches = [jobs[at : at + size] for at in range(0, len(jobs), size)]
    return [answer for answers in workers(batches) for answer in answers]


def _passed_over(answers: dict[int, Answer], sources: Sequence[Source]) -> list[tuple[int, str]]:
    """Return the files from a folder that prove to be no telemetry, each with the reason."""
    outlines = [answer.outline for answer in answers.values() if answer.outline]
    timed = any(not outline.untimed for outline in outlines)
    passed = []
    for at, answer in answers.items():
        if sources[at].stray and outlines and answer.no_telemetry:
            passed.append((at, answer.errors[sources[at].name]))
        elif sources[at].stray and timed and answer.outline and answer.outline.untimed:
            passed.append((at, f"{answer.outline.untimed}: it has no time column"))
    return passed


def _collected(
    answers: Sequence[tuple[Sequence[int], Answer]], sources: Sequence[Source], examiner: Examiner
) -> Results:
    placed = [
        pair
        for files, answer in answers
        for pair in zip(_positions(answer, files, sources), answer.runs, strict=True)
    ]
    runs = [run for _, run in sorted(placed, key=lambda pair: pair[0])]
    lost = tuple(Unreadable(*pair) for _, answer in answers for pair in answer.errors.items())
    # An event that matched no row may belong to a file that could not be read.
    if examiner.log and not lost:
        examiner.log.check({at for _, answer in answers for at in answer.matched})
    truths = tuple(truth for _, truth in runs if truth)
    return Results(Diagnoses(found for found, _ in runs), lost, truths)


def _positions(answer: Answer, files: Sequence[int], sources: Sequence[Source]) -> Iterator[int]:
    """Yield the position of each run's first file. It may be an archive, or one of several."""
    at = 0
    for found, _ in answer.runs:
        for later in range(at, len(files)):
            name = sources[files[later]].name
            if found.source == name or found.source.startswith((f"{name}/", f"{name} + ")):
                at = later
                break
        yield files[at]
