"""Files that each hold a part of the channels, joined on time."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from cofault.telemetry import limits
from cofault.telemetry.block import Block, Recording, stack
from cofault.telemetry.chunks import Labels
from cofault.telemetry.forms.table import blaming
from cofault.telemetry.labels import union
from cofault.telemetry.names import distinct, stem
from cofault.telemetry.runs import order

_NAMELESS = re.compile(r"value|val|reading|column\d")


def joined(recordings: list[Recording]) -> Iterable[Recording]:
    """Join the recordings that share no channel and overlap in time, one group at a time."""
    _name_after_files(recordings)
    names = [{stem(c.name) for c in r.channels if c.name not in r.ignored} for r in recordings]
    if len(recordings) < 2 or set.intersection(*names):
        return recordings
    groups: list[tuple[set[str], list[Recording]]] = []
    for own, recording in zip(names, recordings, strict=True):
        fits = [
            (theirs, members)
            for theirs, members in groups
            if own.isdisjoint(theirs) and any(_overlap(recording, other) for other in members)
        ]
        fits.sort(key=lambda group: _folder(group[1][0]) != _folder(recording))
        if fits:
            fits[0][0].update(own)
            fits[0][1].append(recording)
        else:
            groups.append((own, [recording]))
    return (members[0] if len(members) == 1 else _join(members) for _, members in groups)


def _folder(recording: Recording) -> str:
    return str(Path(recording.source).parent)


def _overlap(a: Recording, b: Recording) -> bool:
    timed = a.clock == b.clock and a.clock.kind != "rows" and not (a.has_runs or b.has_runs)
    return timed and max(a.span[0], b.span[0]) <= min(a.span[1], b.span[1])


def _name_after_files(recordings: list[Recording]) -> None:
    """Name a lone `value` column after its file, unless the files look like numbered runs."""
    folders = defaultdict(list)
    for recording in recordings:
        if len(recording.channels) == 1 and _NAMELESS.fullmatch(stem(recording.channels[0].name)):
            folders[_folder(recording)].append(recording)
    for files in folders.values():
        numbered = len({re.sub(r"\d", "", file.runs[0]) for file in files}) == 1
        dated = files[0].clock.kind != "seconds"
        neighbours = pairwise(sorted(files, key=lambda file: file.span))
        if (dated or not numbered) and any(_overlap(*pair) for pair in neighbours):
            for file in files:
                file.channels = (replace(file.channels[0], name=file.runs[0]),)


def _join(members: list[Recording]) -> Recording:
    sources = list(dict.fromkeys(member.source for member in members))
    folder = os.path.commonpath([Path(source).absolute() for source in sources])
    source = " + ".join(sources) if len(sources) <= 3 else f"{sources[0]} + {len(sources) - 1} more"
    with blaming(source):
        parts = [stack(member.blocks(), "joined") for member in members]
        every = np.unique(np.concatenate([part.times for part in parts]))
        shared = order.shared_times(every, max(parts, key=len).times)
        times, rows = np.unique(shared, return_inverse=True)
        channels = [channel for member in members for channel in member.channels]
        limits.check_columns(len(channels))
        limits.check_whole(len(times) * len(channels), "joined")

    values = np.full((len(times), len(channels)), np.nan)
    labels: Labels | None = None
    ignored: dict[str, str] = {}
    left = 0
    names = distinct(channel.name for channel in channels)
    for member, part in zip(members, parts, strict=True):
        at = rows[every.searchsorted(part.times)]
        part = order.merge(replace(part, times=times[at]))
        values[np.unique(at), left : left + len(member.channels)] = part.values
        renamed = {c.name: names[place] for place, c in enumerate(member.channels, left)}
        ignored |= {renamed.get(name, name): why for name, why in member.ignored.items()}
        left += len(member.channels)
        if member.faults is not None:
            above = part.labels[np.maximum(part.times.searchsorted(times, "right") - 1, 0)]
            labels = union(labels, Labels(tuple(member.faults), above))

    none = np.zeros(len(times), np.int32)
    block = Block(times, values, none, labels.codes if labels else none)
    return replace(
        members[0],
        source=source,
        runs=[Path(folder).stem],
        channels=tuple(replace(c, name=name) for c, name in zip(channels, names, strict=True)),
        ignored=ignored,
        faults=list(labels.sets) if labels else None,
        notes={topic: note for member in members for topic, note in member.notes.items()},
        blocks=lambda: iter([block]),
    )
