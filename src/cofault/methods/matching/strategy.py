"""What both matching methods share: a set of channels for each fault, and how to learn them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cofault.episodes import Baseline, Lookout
from cofault.lessons import FaultLesson, Lessons
from cofault.methods.base import Tracker
from cofault.methods.matching.examples import Example, cut_examples
from cofault.methods.matching.normal import Normal, evenly
from cofault.methods.matching.windows import Window
from cofault.methods.stillness import frozen_after
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import Training
from cofault.types import Floats, Progress, part_of

MAX_EXAMPLES = 30
FOLDS = 5


def jaccard(first: Collection[int], second: Collection[int]) -> float:
    """Return the share of all the channels that both sets hold; 0 for two empty sets."""
    return len(set(first) & set(second)) / max(len({*first, *second}), 1)


@dataclass(frozen=True)
class KnownFault:
    """What was learnt of one fault.

    Attributes
    ----------
    channels
        Its reduct or signature, the most shifted first.
    shifts : (examples, blocks, channels)
        In healthy standard deviations.
    companions
        Faults that struck together with it in training.
    precision
        The chance that its name is right, judged on examples left out of the fit.
    """

    name: str
    channels: tuple[int, ...]
    shifts: Floats
    companions: tuple[str, ...]
    precision: float = 0.5


@dataclass(frozen=True)
class Match:
    """A fault found in a window. `onset` and `detected` are rows of the window."""

    fault: KnownFault
    confidence: float
    onset: int = 0
    detected: int = 0
    alternatives: tuple[str, ...] = ()


@dataclass(frozen=True)
class Strategy(ABC):
    """A method that compares the channels of a window with those of each known fault."""

    lookout: Lookout
    frozen_after: Floats
    normal: Normal
    faults: tuple[KnownFault, ...]

    @abstractmethod
    def channels_of(self, window: Window) -> tuple[int, ...]:
        """Return the channels that set a window apart from normal data."""

    @abstractmethod
    def channels_of_fault(self, examples: Sequence[Example]) -> Collection[int]:
        """Return the channels that set a fault apart from normal data."""

    @abstractmethod
    def match(self, window: Window, channels: tuple[int, ...]) -> list[Match]:
        """Return the faults in a window that has these channels."""

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> Tracker:
        from cofault.methods.matching.tracker import MatchingTracker

        return MatchingTracker(self, channels, clock)

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> Baseline:
        return self.lookout.baseline(channels)

    @classmethod
    def learn(cls, training: Training, progress: Progress) -> tuple[Self, Lessons]:
        lookout, lessons = Lookout.learn(training, part_of(progress, 0, 0.5))
        healthy, every_example = cut_examples(training, lookout)
        examples = {
            name: [found[at] for at in evenly(len(found), MAX_EXAMPLES)]
            for name, found in every_example.items()
            if found
        }
        faulty = [example.window.residuals for found in examples.values() for example in found]
        blank = cls(lookout, frozen_after(training), Normal.learn(healthy, faulty), ())
        for at, (name, found) in enumerate(examples.items()):
            progress("finding the channels of each fault", 0.5 + 0.25 * at / len(examples))
            examples[name] = [replace(e, channels=blank.channels_of(e.window)) for e in found]

        trials = blank._cross_validate(examples, progress)
        faults = tuple(
            replace(fault, precision=_precision(fault.name, trials))
            for fault in blank._knowing(examples).faults
        )
        named = {f.name: tuple(training.channels[at].name for at in f.channels) for f in faults}
        fault_lessons = tuple(
            _lesson(name, len(found), named.get(name, ()), trials)
            for name, found in every_example.items()
        )
        notes = [
            f"{name} can never be named: no channel shows it apart from health and other faults"
            for name in training.faults
            if not named.get(name)
        ]
        lessons = replace(lessons, faults=fault_lessons, notes=(*lessons.notes, *notes))
        return replace(blank, faults=faults), lessons

    def _knowing(self, examples: dict[str, list[Example]]) -> Self:
        faults = []
        for name, found in examples.items():
            shifts = np.stack([self.normal.shifts(example.window) for example in found])
            size = np.abs(shifts).mean(axis=(0, 1))
            channels = sorted(self.channels_of_fault(found), key=lambda at: -size[at])
            faults.append(KnownFault(name, tuple(channels), shifts, found[0].companions))
        return replace(self, faults=tuple(faults))

    def _cross_validate(
        self, examples: dict[str, list[Example]], progress: Progress
    ) -> list[tuple[str, set[str]]]:
        """Return each example's fault, and the names that it gets with its run left out."""
        folds = {
            name: np.unique([example.run for example in found], return_inverse=True)[1] % FOLDS
            for name, found in examples.items()
        }
        trials = []
        for fold in range(FOLDS):
            progress("trying examples left out", 0.75 + 0.25 * fold / FOLDS)
            kept, held = dict(examples), []
            for name, found in examples.items():
                if folds[name].any():
                    kept[name] = [found[at] for at in np.flatnonzero(folds[name] != fold)]
                    held += [(name, found[at]) for at in np.flatnonzero(folds[name] == fold)]
            judge = self._knowing(kept) if held else self
            for name, example in held:
                matches = judge.match(example.window, example.channels)
                trials.append((name, {match.fault.name for match in matches}))
        return trials


def _precision(name: str, trials: list[tuple[str, set[str]]]) -> float:
    """Apply Laplace's rule of succession."""
    right = [truth == name for truth, names in trials if name in names]
    return (sum(right) + 1) / (len(right) + 2)


def _lesson(
    name: str, examples: int, channels: tuple[str, ...], trials: list[tuple[str, set[str]]]
) -> FaultLesson:
    given = [names for truth, names in trials if truth == name]
    recognised = given.count({name}) / len(given) if given else None
    others = Counter(other for names in given for other in sorted(names - {name}))
    confusions = tuple(other for other, _ in others.most_common())
    return FaultLesson(name, examples, channels, recognised, confusions)
