"""The labelled stretches that classes are learnt from, and how well each is then named."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cofault.evidence import RULES
from cofault.healthy.tuning import TICK
from cofault.lessons import FaultLesson
from cofault.methods.fusion.classes import Classes, Features
from cofault.methods.fusion.detector import Detector
from cofault.methods.telling import Naming, fault_lesson, most_blamed
from cofault.telemetry.training import Training, stretches
from cofault.types import Floats

_MOST_ROWS = 256
_FOLDS = 3


@dataclass(frozen=True)
class Example:
    """The abnormal rows of one stretch of one fault. If it went undetected, there are none."""

    fault: str
    rows: Features


def examples_of(training: Training, detector: Detector, persistence: int) -> list[Example]:
    """Take each fault where it is alone, or else wherever it is."""
    examples = []
    for at, fault in enumerate(training.faults):
        active = [run.active[:, at] for run in training.runs]
        alone = [run.active[:, at] & (run.active.sum(axis=1) == 1) for run in training.runs]
        for run, rows in zip(
            training.runs, alone if any(map(np.any, alone)) else active, strict=True
        ):
            for stretch in stretches(rows):
                features = _abnormal_rows(run.rows.values[stretch], detector, persistence)
                examples.append(Example(fault, features))
    return examples


def learn_classes(examples: Sequence[Example]) -> tuple[tuple[str, ...], Classes | None]:
    """Return the faults that were ever detected, and their classes."""
    names = tuple(sorted({example.fault for example in examples if len(example.rows.logs)}))
    return names, Classes.learn([_pooled(examples, name) for name in names]) if names else None


def lessons_of(
    examples: Sequence[Example], detector: Detector, channels: Sequence[str]
) -> tuple[FaultLesson, ...]:
    """Name each example by classes that did not see it. `channels` names the watched ones."""
    counts = Counter(example.fault for example in examples)
    namings = []
    for fold in range(_FOLDS):
        kept = [e for at, e in enumerate(examples) if at % _FOLDS != fold or counts[e.fault] == 1]
        names, classes = learn_classes(kept)
        for example in examples[fold::_FOLDS]:
            given = set()
            if classes and len(example.rows.logs):
                votes = classes.votes(example.rows, RULES[detector.rule])
                if (best := votes.sum(axis=0).argmax()) < len(names):
                    given.add(names[best])
            namings.append(Naming({example.fault}, given))

    lessons = []
    for fault, count in counts.items():
        shares = (_pooled(examples, fault).profiles ** 2).sum(axis=0).reshape(2, -1).sum(axis=0)
        shown = (channels[at] for at in most_blamed(shares) if shares[at])
        lessons.append(fault_lesson(fault, count, shown, namings))
    return tuple(lessons)


def _abnormal_rows(values: Floats, detector: Detector, persistence: int) -> Features:
    """Return whole ticks of them, evenly spread; or none, if they could not open a finding."""
    residuals, _, checked = detector.standardiser.apply(values)
    statistics = detector.statistics.of(residuals)
    abnormal = np.flatnonzero(checked & detector.abnormal(statistics))
    count = min(len(abnormal) + -len(abnormal) % TICK, _MOST_ROWS) * (len(abnormal) >= persistence)
    kept = abnormal[np.arange(count) * len(abnormal) // max(count, 1)]
    return detector.features(residuals[kept], statistics[kept])[0]


def _pooled(examples: Sequence[Example], fault: str) -> Features:
    own = [example.rows for example in examples if example.fault == fault]
    return Features(*map(np.vstack, zip(*own, strict=True)))
