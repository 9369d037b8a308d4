"""Follows one run in bounded memory, and keeps the rows that its plots need."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from cofault.episodes import Baseline, Seen
from cofault.episodes.baseline import Reference, WatchedBaseline, usual
from cofault.errors import InputError
from cofault.findings import Diagnosis, Finding
from cofault.model import Model
from cofault.report.closeup import Closeup, Plot, seconds
from cofault.report.selection import CHANNELS_OF_QUIET_RUN, Choice
from cofault.report.survey import Survey
from cofault.report.thinning import Lines, Sieve, merged
from cofault.telemetry.chunks import Chunk, Clock, Run
from cofault.telemetry.intake import Intake
from cofault.types import Ints

_BATCH_CELLS = 2**18
_SURVEYED_POINTS = 2**20


@dataclass(frozen=True)
class Trace:
    """What is kept of a run. `plots` is by finding; under None are those of a run without any."""

    clock: Clock
    step: float
    survey: Survey
    plots: dict[int | None, list[Plot]]
    thinned: bool


def trace(
    model: Model, run: Run, chunks: Iterable[Chunk], diagnosis: Diagnosis, choice: Choice
) -> Trace:
    """Keep the rows for the plots of the chosen findings, or else of the run as a whole."""
    tracer = _Tracer(model, run, chunks, choice)
    if not diagnosis.findings:
        return tracer.of_quiet_run()
    kept = tracer.of_findings({at: diagnosis.findings[at] for at in choice.plotted})
    first, last = kept.survey.first - kept.step, kept.survey.last + kept.step
    if not all(first <= seconds(one.start, run.clock) <= last for one in diagnosis.findings):
        raise InputError(f"{run.source} is not the telemetry that was diagnosed")
    return kept


class _Tracer:
    def __init__(self, model: Model, run: Run, chunks: Iterable[Chunk], choice: Choice) -> None:
        self._model, self._channels, self._choice = model, model.layout.channels, choice
        self._clock = run.clock
        self._step = 1.0 if run.clock.kind == "rows" else model.layout.step or run.step or 1.0
        self._baseline = model.method.baseline(self._channels, run.clock)
        size = _BATCH_CELLS // len(self._channels) + 1
        self._batches = _batches(self._baseline, Intake(model.layout, run), chunks, size)

    def of_quiet_run(self) -> Trace:
        """Which channels stray most is known only at the end, so all are thinned."""
        columns = np.arange(len(self._channels))
        survey = Survey(len(columns))
        sieve = Sieve(min(self._choice.points, _SURVEYED_POINTS // len(columns)))
        for seen in self._batches:
            reference = usual(self._baseline, seen, columns)
            survey.add(seen.times, seen.observed, reference)
            sieve.add(_lines(seen, columns, [reference]))
        astray = survey.most_astray()[:CHANNELS_OF_QUIET_RUN]
        plots = [Plot(self._channels[at], merged([(sieve, at)])) for at in astray]
        return Trace(self._clock, self._step, survey, {None: plots}, sieve.thinned)

    def of_findings(self, findings: dict[int, Finding]) -> Trace:
        baseline, points = self._baseline, self._choice.points
        watched = baseline if isinstance(baseline, WatchedBaseline) else None
        places = {channel.name: at for at, channel in enumerate(self._channels)}
        shown = [
            (at, evidence, places[evidence.name])
            for at, finding in findings.items()
            for evidence in finding.channels[: self._choice.channels]
            if evidence.name in places
        ]
        columns, order = np.unique(np.array([c for *_, c in shown], int), return_inverse=True)
        kinds = 2 if watched else 1
        closeups = [
            Closeup(findings[at], self._clock, self._step, slice(first, first + kinds), points)
            for (at, *_), first in zip(shown, kinds * order, strict=True)
        ]

        survey, whole = Survey(len(columns)), Sieve(points * 2 // 5, whole=points)
        for seen in self._batches:
            references = [usual(baseline, seen, columns)]
            references += [watched.from_others(seen, columns)] if watched else []
            survey.add(seen.times, seen.observed[:, columns], references[0])
            if closeups:
                whole.add(lines := _lines(seen, columns, references))
                for closeup in closeups:
                    closeup.add(lines)

        plots: dict[int | None, list[Plot]] = {}
        for (at, evidence, column), closeup in zip(shown, closeups, strict=True):
            fault, switches = findings[at].fault, bool(watched and watched.switches[column])
            misreads = fault not in (None, *self._model.faults)
            others_first = (
                evidence.symptom == "inconsistent" or misreads or (switches and not fault)
            )
            if whole.rows:
                plot = closeup.plot(whole, self._channels[column], evidence, others_first)
                plots.setdefault(at, []).append(plot)
        return Trace(self._clock, self._step, survey, plots, whole.thinned)


def _batches(
    baseline: Baseline, intake: Intake, chunks: Iterable[Chunk], size: int
) -> Iterator[Seen]:
    for chunk in chunks:
        rows = intake.convert(chunk)
        parts = (rows[start : start + size] for start in range(0, len(rows), size))
        yield from filter(len, map(baseline.feed, parts))
    yield from filter(len, [baseline.finish()])


def _lines(seen: Seen, columns: Ints, references: list[Reference]) -> Lines:
    """Return a line for each channel against each reference, channel by channel."""
    observed = seen.observed.T[np.repeat(columns, len(references))]
    rows = seen.first_row + np.arange(len(seen))
    healthy = (
        np.stack([part.T for part in parts], axis=1).reshape(observed.shape)
        for parts in zip(*references, strict=True)
    )
    places = (np.broadcast_to(field, observed.shape) for field in (rows, seen.times))
    return Lines._make((*places, observed, *healthy))
