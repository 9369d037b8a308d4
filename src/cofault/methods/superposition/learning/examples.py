"""Training runs cut into examples: stretches of residuals, each under one set of faults."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from cofault.episodes import Lookout, Seen
from cofault.methods.superposition.conditioning import conditioned, glitches, still_rows
from cofault.methods.superposition.libraries.base import Stretch
from cofault.telemetry.training import Training, TrainingRun
from cofault.types import Bools, Floats, Ints

SHORTEST_EXAMPLE = 4
LONGEST_EXAMPLE = 4096
MOST_HEALTHY_ROWS, MOST_FAULTY_ROWS = 100_000, 30_000

_Faults: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Example(Stretch):
    """A stretch of known cause.

    Attributes
    ----------
    still : (lead-in and rows, channels)
        For how many rows each reading stays the same.
    lull
        The most rows for which the watch lost sight of the cause.
    """

    still: Ints = field(kw_only=True)
    run: int = 0
    lull: int = 0

    def phases(self, period: int) -> Ints:
        return (self.phase + np.arange(len(self.rows))) % period


@dataclass(frozen=True)
class Examples:
    """Healthy examples, and those of each pattern. `patterns` holds each one's faults."""

    healthy: Sequence[Example]
    patterns: tuple[_Faults, ...]
    faulty: Sequence[Sequence[Example]]

    def on_channels(self, channels: Ints, scales: Floats) -> "Examples":
        def narrowed(one: Example) -> Example:
            before, rows = one.before[:, channels] / scales, one.rows[:, channels] / scales
            return replace(one, before=before, rows=rows, still=one.still[:, channels])

        return self._each(narrowed)

    def conditioned(self, longest_still: Floats) -> "Examples":
        def marked(one: Example) -> Example:
            residuals = conditioned(np.vstack([one.before, one.rows]), one.still > longest_still)
            before, rows = np.split(residuals, [len(one.before)])
            return replace(one, before=before, rows=rows)

        return self._each(marked)

    def _each(self, change: Callable[[Example], Example]) -> "Examples":
        faulty = [[*map(change, own)] for own in self.faulty]
        return Examples([*map(change, self.healthy)], self.patterns, faulty)


def collect_examples(training: Training, lookout: Lookout, lead_in: int) -> Examples:
    """Watch the training runs as a diagnosis would, and sort their residuals by cause."""
    by_faults: dict[_Faults, list[Example]] = defaultdict(list)
    for number, run in enumerate(training.runs):
        watch = lookout.watch(training.channels, run.clock)
        for faults, example in _cut(run, [watch.feed(run.rows), watch.finish()], lead_in):
            by_faults[faults].append(replace(example, run=number))
    healthy = _thinned(by_faults.pop((), []), MOST_HEALTHY_ROWS)
    _isolate_companions(by_faults, lookout.period or 1)
    patterns = tuple(sorted(by_faults, key=lambda faults: (len(faults), faults)))
    return Examples(healthy, patterns, [_thinned(by_faults[p], MOST_FAULTY_ROWS) for p in patterns])


def mean_by_phase(examples: Sequence[Example], period: int) -> Floats:
    """Return (period, channels): the mean residual at each phase, or zero where none is known."""
    sums, counts = np.zeros((2, period, examples[0].rows.shape[1]))
    for example in examples:
        np.add.at(sums, example.phases(period), np.nan_to_num(example.rows))
        np.add.at(counts, example.phases(period), 1.0 - np.isnan(example.rows))
    return np.asarray(sums / np.maximum(counts, 1))


def _cut(run: TrainingRun, seen: Sequence[Seen], lead_in: int) -> Iterator[tuple[_Faults, Example]]:
    before_run = np.full((lead_in, run.rows.values.shape[1]), np.nan)
    residuals = np.vstack([before_run, *(part.observed - part.expected for part in seen)])
    if seen[0].phase is None:
        residuals[glitches(residuals)] = np.nan
    still = still_rows(np.vstack([before_run, *(part.observed for part in seen)]))
    phases = np.concatenate([np.zeros(len(p), int) if p.phase is None else p.phase for p in seen])
    checked, showing = ~np.isnan(residuals[lead_in:]).all(axis=1), _in_episodes(seen)

    changes = (np.flatnonzero((run.active[1:] != run.active[:-1]).any(axis=1)) + 1).tolist()
    for start, stop in zip([0, *changes], [*changes, len(run.rows)], strict=True):
        faults = tuple(np.flatnonzero(run.active[start]).tolist())
        shown, lull = start + np.flatnonzero(showing[start:stop]), 0
        # A label marks the cause, but a diagnosis counts from the first symptom.
        if faults and len(shown) and stop - shown[0] >= SHORTEST_EXAMPLE:
            start, lull = int(shown[0]), int(np.diff(shown, append=stop).max()) - 1
        # Health has no age, so all of a long stretch serves. Of a fault, the beginning does.
        for first in range(start, stop, stop if faults else LONGEST_EXAMPLE):
            last = min(first + LONGEST_EXAMPLE, stop)
            if checked[first:last].sum() >= SHORTEST_EXAMPLE:
                before, rows = np.split(residuals[first : lead_in + last], [lead_in])
                own = still[first : lead_in + last]
                yield faults, Example(before, rows, int(phases[first]), still=own, lull=lull)


def _in_episodes(seen: Sequence[Seen]) -> Bools:
    steps = np.zeros(sum(map(len, seen)) + 1, int)
    for event in (event for part in seen for event in part.events):
        steps[event.since + (event.kind == "closed")] += 1 if event.kind == "opened" else -1
    return steps.cumsum()[:-1] > 0


def _thinned(examples: list[Example], most_rows: int) -> list[Example]:
    return examples[:: 1 + sum(len(example.rows) for example in examples) // most_rows]


def _isolate_companions(by_faults: dict[_Faults, list[Example]], period: int) -> None:
    """Give a fault seen only beside known ones the examples left when those are taken away."""
    alone = {faults[0]: examples for faults, examples in by_faults.items() if len(faults) == 1}
    for faults, examples in list(by_faults.items()):
        new = tuple(fault for fault in faults if fault not in alone)
        if len(new) == 1:
            known = np.sum([mean_by_phase(alone[f], period) for f in faults if f in alone], axis=0)
            level = known.mean(axis=0)
            by_faults[new] += [
                replace(e, before=_unshifted(e, level), rows=e.rows - known[e.phases(period)])
                for e in examples
            ]


def _unshifted(example: Example, level: Floats) -> Floats:
    """Return the lead-in less the known faults, if they had begun by then."""
    before = np.nan_to_num(example.before)
    begun = np.linalg.norm(before - level) < np.linalg.norm(before)
    return example.before - level if begun else example.before
