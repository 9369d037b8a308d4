"""A fitted model, and the three things done with one: fit, diagnose and store."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from cofault.errors import InputError, ModelFileError
from cofault.findings import Diagnoses, Diagnosis
from cofault.lessons import Lessons
from cofault.methods import DEFAULT_METHOD, METHODS, find_method
from cofault.methods.base import Method
from cofault.model import file
from cofault.model.packing import pack, unpack
from cofault.telemetry import read
from cofault.telemetry.chunks import Chunk, Run
from cofault.telemetry.gather import gather
from cofault.telemetry.hints import unmarked_modes
from cofault.telemetry.intake import Intake
from cofault.telemetry.layout import Layout
from cofault.types import Progress, no_progress


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What was learnt of one system. Get one from `fit` or `load`.

    Attributes
    ----------
    faults
        The sorted names that it can give.
    layout
        The channels and the sampling rate that it expects.
    lessons
        What it can and cannot tell apart.
    """

    method_name: str
    faults: tuple[str, ...]
    layout: Layout
    lessons: Lessons
    method: Method

    def __repr__(self) -> str:
        channels = len(self.layout.channels)
        return f"<cofault.Model {self.method_name}: {channels} channels, faults {self.faults}>"

    def diagnose(self, data: Any, *, progress: Progress = no_progress) -> Diagnoses:
        """Name the faults in each run of `data`, which is anything that `cofault.read` takes."""
        telemetry = read(data).knowing(self.layout.channels)
        runs = groupby(announced(telemetry.chunks(), progress), key=lambda chunk: chunk.run)
        return Diagnoses(self.diagnose_run(run, chunks) for run, chunks in runs)

    def diagnose_run(self, run: Run, chunks: Iterable[Chunk]) -> Diagnosis:
        """Name the faults in one run, given all its chunks in order."""
        intake = Intake(self.layout, run)
        tracker = self.method.track(self.layout.channels, run.clock)
        for chunk in chunks:
            tracker.feed(intake.convert(chunk))
        outcome = tracker.finish()
        notes = tuple(
            dict.fromkeys((*run.notes, *intake.notes, *intake.gap_notes(), *outcome.notes))
        )
        return Diagnosis(run.source, run.name, outcome.verdict, outcome.findings, notes)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to `path`, replacing a file there only once the new one is whole."""
        arrays: list[NDArray[Any]] = []
        file.write(Path(path), pack(self, arrays), arrays)


def announced(chunks: Iterable[Chunk], progress: Progress) -> Iterator[Chunk]:
    """Pass the chunks on, and tell `progress` how many rows have gone by."""
    rows = 0
    for chunk in chunks:
        progress(f"diagnosing, {rows:,} rows so far", None)
        rows += len(chunk.times)
        yield chunk


def fit(
    data: Any,
    *,
    method: str = DEFAULT_METHOD,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
    groups: Mapping[str, str] | None = None,
    false_alarm_rate: float = 0.01,
    progress: Progress = no_progress,
) -> Model:
    """Learn from healthy telemetry and whatever faults it has labels for.

    Parameters
    ----------
    data
        Anything that `cofault.read` takes. Data with no labels is taken as healthy.
    inputs
        Globs of commands, modes and other causes that explain channels and are not diagnosed.
    ignore
        Globs of columns to leave out.
    groups
        By name, a glob of channels that form one agent or measure the same thing.
    false_alarm_rate
        The accepted chance of a finding in a healthy run as long as the training runs.
    """
    method_class = find_method(method)
    if not 0 < false_alarm_rate < 1:
        raise InputError(f"the false-alarm rate must lie between 0 and 1, not {false_alarm_rate}")
    layout, training = gather(
        read(data), inputs=inputs, ignore=ignore, groups=groups, false_alarm_rate=false_alarm_rate
    )
    learnt, lessons = method_class.learn(training, progress)
    lessons = replace(
        lessons,
        notes=tuple(dict.fromkeys(training.notes + unmarked_modes(training) + lessons.notes)),
    )
    return Model(method, training.faults, layout, lessons, learnt)


def load(path: str | PathLike[str]) -> Model:
    """Open a saved model. No code in the file is ever run."""

    def build(index: dict[str, Any], array_at: Callable[[int], Any]) -> Model:
        name = index["method_name"]
        if name not in METHODS:
            raise ModelFileError(f"{path} needs the method {name!r}; upgrade cofault")
        return Model(
            name,
            unpack(tuple[str, ...], index["faults"], array_at),
            unpack(Layout, index["layout"], array_at),
            unpack(Lessons, index["lessons"], array_at),
            unpack(find_method(name), index["method"], array_at),
        )

    return file.read(Path(path), build)
