"""Follows one run in bounded memory, and keeps the rows that its plots need."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from cofault.episodes import Baseline, Seen
from cofault.episodes.baseline import Reference, WatchedBaseline, usual
from cofault.findings import ChannelEvidence, Finding, Time
from cofault.model import Model
from cofault.report.selection import CHANNELS_OF_FINDING, CHANNELS_OF_QUIET_RUN
from cofault.report.survey import Survey
from cofault.report.thinning import Lines, Sieve
from cofault.telemetry.chunks import Channel, Chunk, Clock, Run
from cofault.telemetry.intake import Intake
from cofault.types import Ints
from cofault.wording.diagnoses import is_spread

_BATCH_CELLS = 2**19
_SURVEYED_POINTS = 2**20
_CONTEXT_ROWS = 100
_NEAR = 30
"""Round an onset every row is kept, and so many times as far they are thinned only lightly."""
_AGREEMENT = 0.25
"""A line agrees with a finding if its average is off by no more than this share of the gap."""


@dataclass(frozen=True)
class Plot:
    """One channel beside its healthy values.

    Attributes
    ----------
    line
        One line, in order of time.
    from_others
        Whether the expected values are those that other channels imply.
    agrees
        Whether they average to what `evidence` expects.
    outside
        The share of the finding's rows that lie outside the band.
    """

    channel: Channel
    line: Lines
    evidence: ChannelEvidence | None = None
    from_others: bool = False
    agrees: bool = True
    outside: float = 1.0


@dataclass(frozen=True)
class Trace:
    """What is kept of a run. `plots` is by finding; under None are those of a run without any."""

    clock: Clock
    step: float
    survey: Survey
    plots: dict[int | None, list[Plot]]
    thinned: bool


def seconds(time: Time, clock: Clock) -> float:
    """Undo `clock.time`."""
    zero = clock.time(0)
    if isinstance(time, datetime):
        return (time - zero).total_seconds() if isinstance(zero, datetime) else math.nan
    return time


def context(start: float, end: float, step: float) -> tuple[float, float]:
    """Return a stretch with enough on both sides to see how it differs."""
    margin = max(end - start, _CONTEXT_ROWS * step)
    return start - margin, end + margin


def trace(
    model: Model, run: Run, chunks: Iterable[Chunk], findings: dict[int, Finding], points: int
) -> Trace:
    """Keep at most `points` rows for each plot of the findings, or else of the run as a whole."""
    channels = model.layout.channels
    baseline = model.method.baseline(channels, run.clock)
    step = 1.0 if run.clock.kind == "rows" else model.layout.step or run.step or 1.0
    batches = _batches(baseline, Intake(model.layout, run), chunks, _BATCH_CELLS // len(channels))
    if not findings:
        return _trace_quiet(baseline, batches, channels, run.clock, step, points)

    places = {channel.name: at for at, channel in enumerate(channels)}
    shown = {
        at: [one for one in finding.channels if one.name in places][:CHANNELS_OF_FINDING]
        for at, finding in findings.items()
    }
    names = list(dict.fromkeys(one.name for evidence in shown.values() for one in evidence))
    columns = np.array([places[name] for name in names], int)
    # Each channel has a line against its usual values and, where known, one against the others.
    kinds = 2 if isinstance(baseline, WatchedBaseline) else 1
    closeups = {}
    for at, evidence in shown.items():
        own = [
            names.index(one.name) + kind * len(names) for one in evidence for kind in range(kinds)
        ]
        if own:
            closeups[at] = _Closeup(findings[at], run.clock, step, np.array(own), points)

    survey, whole = Survey(len(columns)), Sieve(points * 2 // 5, whole=points)
    for seen in batches:
        references = [usual(baseline, seen, columns)]
        survey.add(seen.times, seen.observed[:, columns], references[0])
        if isinstance(baseline, WatchedBaseline):
            references.append(baseline.from_others(seen, columns))
        lines = _lines(seen, columns, references)
        whole.add(lines)
        for closeup in closeups.values():
            closeup.add(lines)

    plots: dict[int | None, list[Plot]] = {}
    for at, closeup in closeups.items() if whole.kept else ():
        misreads = findings[at].fault not in (None, *model.faults)
        plots[at] = [
            closeup.plot(
                whole, range(k * kinds, (k + 1) * kinds), one, channels[places[one.name]], misreads
            )
            for k, one in enumerate(shown[at])
        ]
    return Trace(run.clock, step, survey, plots, whole.thinned)


def _trace_quiet(
    baseline: Baseline,
    batches: Iterable[Seen],
    channels: Sequence[Channel],
    clock: Clock,
    step: float,
    points: int,
) -> Trace:
    """Which channels stray most is known only at the end, so all are thinned."""
    columns = np.arange(len(channels))
    survey, sieve = Survey(len(columns)), Sieve(min(points, _SURVEYED_POINTS // len(columns)))
    for seen in batches:
        reference = usual(baseline, seen, columns)
        survey.add(seen.times, seen.observed, reference)
        sieve.add(_lines(seen, columns, [reference]))
    plots = [
        Plot(channels[at], _merged([(sieve, at)]))
        for at in survey.most_astray()[:CHANNELS_OF_QUIET_RUN]
    ]
    return Trace(clock, step, survey, {None: plots}, sieve.thinned)


def _batches(
    baseline: Baseline, intake: Intake, chunks: Iterable[Chunk], size: int
) -> Iterator[Seen]:
    for chunk in chunks:
        rows = intake.convert(chunk)
        parts = (rows[start : start + size + 1] for start in range(0, len(rows), size + 1))
        yield from filter(len, map(baseline.feed, parts))
    yield from filter(len, [baseline.finish()])


def _lines(seen: Seen, columns: Ints, references: list[Reference]) -> Lines:
    observed = np.vstack([seen.observed.T[columns]] * len(references))
    rows, times = (
        np.broadcast_to(field, observed.shape)
        for field in (seen.first_row + np.arange(len(seen)), seen.times)
    )
    healthy = (np.vstack([part.T for part in parts]) for parts in zip(*references, strict=True))
    return Lines(rows, times, observed, *healthy)


def _merged(sources: list[tuple[Sieve, int]]) -> Lines:
    """Join one line of each sieve, with every row once."""
    joined = Lines.join([one.kept.part(slice(at, at + 1)) for one, at in sources if one.kept])
    return joined.at(np.unique(joined.rows[0], return_index=True)[1][None])


class _Closeup:
    """Finer detail round one finding and its onset, and how its `lines` fare while it lasts."""

    def __init__(self, finding: Finding, clock: Clock, step: float, lines: Ints, points: int):
        start = seconds(finding.start, clock)
        end = math.inf if finding.end is None else seconds(finding.end, clock)
        reach = points // 10 * step
        self._lines, self._span = lines, (start - step / 4, end + step / 4)
        self._sieves = {
            (start - reach + step, start + reach - step): Sieve(points // 5),
            (start - _NEAR * reach, start + _NEAR * reach): Sieve(points // 5),
        }
        if finding.end is not None:
            self._sieves[context(start, end, step)] = Sieve(points // 5)
        # Over the checked rows, those above the band and those below it.
        self._counts, self._expected = np.zeros((2, 3, len(lines)))

    def add(self, lines: Lines) -> None:
        for span, sieve in self._sieves.items():
            sieve.add(self._within(lines, span))
        own = self._within(lines, self._span)
        checked = ~np.isnan(own.observed - own.expected)
        for at, rows in enumerate((checked, own.observed > own.high, own.observed < own.low)):
            self._counts[at] += rows.sum(axis=1)
            self._expected[at] += own.expected.sum(axis=1, where=rows)

    def plot(
        self,
        whole: Sieve,
        lines: range,
        evidence: ChannelEvidence,
        channel: Channel,
        misreads: bool,
    ) -> Plot:
        """Of a channel's lines, take the one that shows what the finding says."""
        order = lines[::-1] if misreads or evidence.symptom == "inconsistent" else lines
        errors = {at: max(self._error(at, evidence), _AGREEMENT) for at in order}
        best = min(errors, key=errors.__getitem__)
        sources = [(whole, int(self._lines[best])), *((s, best) for s in self._sieves.values())]
        checked, above, below = self._counts[:, best]
        outside = (above + below) / checked if checked else 1.0
        agrees = errors[best] == _AGREEMENT
        return Plot(channel, _merged(sources), evidence, best != lines[0], agrees, outside)

    def _error(self, line: int, evidence: ChannelEvidence) -> float:
        """A finding may rest on all its rows, or on those in which it showed."""
        if is_spread(evidence):
            return 0.0
        gap = evidence.observed - evidence.expected
        means = [
            float(self._expected[rows, line] / self._counts[rows, line])
            for rows in (0, 1 if gap > 0 else 2)
            if self._counts[rows, line] and gap
        ]
        return min((abs((mean - evidence.expected) / gap) for mean in means), default=math.inf)

    def _within(self, lines: Lines, span: tuple[float, float]) -> Lines:
        part = lines.part(points=slice(*np.searchsorted(lines.times[0], span)))
        return Lines._make(field[self._lines] for field in part)
