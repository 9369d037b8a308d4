"""Training telemetry, held in memory and brought to one layout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cofault.errors import InputError
from cofault.phrases import listing
from cofault.telemetry.chunks import Channel, Chunk, Run
from cofault.telemetry.columns.cells import state_key
from cofault.telemetry.columns.mixed import are_readings
from cofault.telemetry.intake import Intake
from cofault.telemetry.layout import Layout
from cofault.telemetry.matching import match, pair_names
from cofault.telemetry.names import matching
from cofault.telemetry.reader import Telemetry
from cofault.telemetry.sampling import sample
from cofault.telemetry.training import Training, TrainingRun
from cofault.types import Bools, Floats

_STEADY_LEEWAY, _UNEVEN_LEEWAY = 1.3, 4.0
_HOLD_PERIODS = 3.5


def gather(
    telemetry: Telemetry,
    *,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    groups: Mapping[str, str] | None = None,
    false_alarm_rate: float = 0.01,
) -> tuple[Layout, Training]:
    """Return the layout of `telemetry`, and its runs, or a sample of them, in that layout."""
    inputs, ignore = _globs(inputs), _globs(ignore)
    kept = sample(telemetry.chunks(), inputs)
    chunks, tables = kept.stretches, kept.tables
    reasons = {name: why for run in tables for name, why in run.ignored.items()}
    columns = list({channel.name: "" for run in tables for channel in run.channels} | reasons)
    for glob in (*ignore, *telemetry.options.ignore, *telemetry.options.keep):
        _find(glob, [*columns, "run", "faults"], "column")

    channels = _channels(tables, set(matching(columns, inputs)), set(matching(columns, ignore)))
    layout = _layout(_measured_anywhere(channels, chunks), chunks)
    names = [channel.name for channel in layout.channels]
    layout = replace(layout, ignored=tuple(sorted(set(columns) - set(names))))
    causes = tuple(sorted({at for glob in inputs for at in _find(glob, names, "channel")}))
    if len(causes) == len(names):
        raise InputError("every channel is an input, which leaves none to diagnose")
    members = {name: _find(glob, names, "channel") for name, glob in (groups or {}).items()}

    notes = [f"{run.source}: {note}" for run in tables for note in run.notes]
    if left := [f"{name} ({reasons[name]})" for name in layout.ignored if name in reasons]:
        notes.append(f"not taken as channels: {listing(left)}")
    faults = tuple(sorted(set().union(*(_faults(chunk) for chunk in chunks))))
    runs = []
    for chunk in chunks:
        intake = Intake(layout, chunk.run)
        rows = intake.convert(chunk)
        active = _active(chunk, faults)[chunk.times.searchsorted(rows.times)]
        runs.append(TrainingRun(chunk.run.name, rows, active, chunk.run.clock))
        notes += [f"{chunk.run.source}: {note}" for note in intake.notes]
    run_rows = None
    if kept.note:
        notes.append(kept.note)
        thinning = sum(len(run.rows) for run in runs) / sum(map(len, chunks))
        run_rows = thinning * kept.rows / kept.runs
    said = tuple(dict.fromkeys(notes))
    return layout, Training(
        layout.channels, faults, tuple(runs), causes, members, false_alarm_rate, said, run_rows
    )


def _globs(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def _find(glob: str, names: list[str], kind: str) -> tuple[int, ...]:
    found = set(matching(names, [glob]))
    if not found:
        raise InputError(f"no {kind} matches {glob!r}; there are {listing(names)}")
    return tuple(at for at, name in enumerate(names) if name in found)


def _faults(chunk: Chunk) -> set[str]:
    labels = chunk.labels
    return {f for code in np.unique(labels.codes) for f in labels.sets[code]} if labels else set()


def _active(chunk: Chunk, faults: Sequence[str]) -> Bools:
    if chunk.labels is None:
        return np.zeros((len(chunk.times), len(faults)), bool)
    used, codes = np.unique(chunk.labels.codes, return_inverse=True)
    return np.array([[f in chunk.labels.sets[code] for f in faults] for code in used], bool)[codes]


def _channels(tables: list[Run], wanted: set[str], unwanted: set[str]) -> tuple[Channel, ...]:
    """Return each channel that any table takes for one, as first spelt and with all its states."""
    channels: list[Channel] = []
    taken = (
        tuple(
            c
            for c in run.channels
            if c.name not in unwanted and (c.name not in run.ignored or c.name in wanted)
        )
        for run in tables
    )
    for own in dict.fromkeys(taken):
        pairs = pair_names([c.name for c in own], [c.name for c in channels])
        for at, channel in enumerate(own):
            if at not in pairs:
                channels.append(channel)
                continue
            first = channels[pairs[at]]
            states = {state_key(s): s for s in (*channel.states, *first.states)}.values()
            unit = first.unit or channel.unit
            channels[pairs[at]] = Channel(first.name, unit, tuple(states) if first.states else ())
    return tuple(replace(c, states=tuple(sorted(c.states, key=state_key))) for c in channels)


def _measured_anywhere(channels: tuple[Channel, ...], chunks: list[Chunk]) -> tuple[Channel, ...]:
    """A channel with readings in one file is numeric, though another has only words for it."""
    settled, names = list(channels), [channel.name for channel in channels]
    for own in dict.fromkeys(chunk.run.channels for chunk in chunks):
        for ours, theirs in pair_names(names, [channel.name for channel in own]).items():
            if settled[ours].states and not own[theirs].states:
                values = [c.values[:, theirs] for c in chunks if c.run.channels == own]
                if are_readings(np.concatenate(values)):
                    settled[ours] = own[theirs]
    return tuple(settled)


def _layout(channels: tuple[Channel, ...], chunks: list[Chunk]) -> Layout:
    """Measure the rate of the rows and of each channel, and drop channels with no sample."""
    step, leeway = _rate(chunks)
    intervals: list[list[Floats]] = [[] for _ in channels]
    complete = np.zeros(len(channels))
    for chunk in chunks:
        known = ~np.isnan(match(channels, chunk.run.channels).apply(chunk.values))
        counts = known.sum(axis=0)
        complete += (counts == len(known)) * len(known)
        row = 1.0 if chunk.run.clock.kind == "rows" else step or chunk.run.step or 1.0
        for at in np.flatnonzero((counts > 0) & (counts < len(known))):
            sampled = chunk.times[known[:, at]]
            intervals[at].append(np.diff(sampled, append=chunk.times[-1] + row) / row)

    kept, periods, holds = [], [], []
    for channel, parts, rows in zip(channels, intervals, complete, strict=True):
        if not parts and not rows:
            continue
        usual = long = 1.0
        if sum(map(len, parts)) > rows:
            usual, long = np.quantile(np.concatenate(parts), [0.5, 0.95])
        kept.append(channel)
        periods.append(max(round(usual), 1))
        # A value sent only when it changes holds for as long as it has been seen to.
        holds.append(float(max(_HOLD_PERIODS * periods[-1], 2 * long)) * (step or 1.0))
    if not kept:
        raise InputError("no channel is left to learn from; `cofault inspect` says why")
    slow = tuple(periods) if max(periods) > 1 else ()
    return Layout(tuple(kept), step, tuple(holds), slow, leeway)


def _rate(chunks: list[Chunk]) -> tuple[float | None, float]:
    """Return the step of the runs, or of the slowest if they differ, and its leeway."""
    timed = [chunk for chunk in chunks if chunk.run.step]
    if not timed:
        return None, _STEADY_LEEWAY
    steps = np.array([chunk.run.step for chunk in timed], float)
    ratios = np.concatenate([np.diff(c.times) / step for c, step in zip(timed, steps, strict=True)])
    on_beat = np.abs(ratios - np.round(ratios))[(ratios > 0) & (ratios < 10)] < 0.25
    leeway = _STEADY_LEEWAY if on_beat.mean() >= 0.8 else _UNEVEN_LEEWAY
    usual = float(np.median(steps))
    return usual if steps.max() <= leeway * usual else float(steps.max()), leeway
