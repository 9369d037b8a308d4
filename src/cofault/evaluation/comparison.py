"""Every method and baseline, fitted and scored on one split."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from cofault.episodes import Lookout
from cofault.errors import InputError
from cofault.evaluation.scoring import Evaluation, score
from cofault.evaluation.truth import read_truths
from cofault.findings import Diagnosis
from cofault.methods import METHODS, find_method
from cofault.methods.base import Outcome
from cofault.model import Model
from cofault.telemetry import Telemetry, read
from cofault.telemetry.gather import gather
from cofault.telemetry.intake import Intake
from cofault.telemetry.layout import Layout
from cofault.telemetry.training import Training
from cofault.types import Floats, Progress, no_progress


class Comparison(dict[str, Evaluation]):
    """The scores by name. `unusable` says by name why a method could not use the data."""

    def __init__(self) -> None:
        self.unusable: dict[str, str] = {}


def compare(
    train: Any,
    test: Any,
    *,
    methods: Iterable[str] = tuple(METHODS),
    baselines: bool = True,
    inputs: Sequence[str] = (),
    groups: Mapping[str, str] | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Fit the methods and the baselines on `train`, and score each on `test`, by name.

    Both are anything that `cofault.read` takes, with labels.
    """
    unseen = read(test)
    truths = read_truths(unseen)
    layout, training = gather(read(train), inputs=inputs, groups=groups)
    if not training.faults:
        raise InputError(
            "the training data has no labelled fault, so there are no names to compare"
        )

    classes = {name: find_method(name) for name in methods}
    scores = Comparison()
    for at, (name, method_class) in enumerate(classes.items()):
        progress(name, at / (len(classes) + baselines))
        try:
            method, lessons = method_class.learn(training, no_progress)
        except InputError as error:
            scores.unusable[name] = str(error)
            continue
        model = Model(name, training.faults, layout, lessons, method)
        scores[name] = score(model.diagnose(unseen), truths, training.faults)
    if baselines:
        progress("baselines", len(classes) / (len(classes) + 1))
        try:
            for name, diagnoses in diagnose_by_baselines(layout, training, unseen):
                scores[name] = score(diagnoses, truths, training.faults)
        except InputError as error:
            scores.unusable["baselines"] = str(error)
    if scores.unusable and not scores:
        raise InputError("; ".join(f"{name}: {why}" for name, why in scores.unusable.items()))
    return scores


def diagnose_by_baselines(
    layout: Layout, training: Training, unseen: Telemetry
) -> Iterator[tuple[str, list[Diagnosis]]]:
    """Yield each baseline's diagnoses. The lookout detects, and the baseline only names."""
    # Imported here, so that `evaluate` does without scikit-learn.
    from cofault.evaluation.baselines import all_scores
    from cofault.evaluation.features import Features, Watched

    lookout, _ = Lookout.learn(training)
    features, examples, faults = Features.learn(training, lookout)
    unnamed, windows = [], []
    for run, chunks in groupby(unseen.chunks(), key=lambda chunk: chunk.run):
        watch, intake = lookout.watch(layout.channels, run.clock), Intake(layout, run)
        watched = Watched.by(watch, [intake.convert(chunk) for chunk in chunks])
        windows.append(features.of(watched, watched.alarm or slice(None)))
        outcome = Outcome(tuple(watch.findings.values()), watch.conclusive)
        unnamed.append(Diagnosis(run.source, run.name, outcome.verdict, outcome.findings))

    for name, scores in all_scores(examples, faults, np.array(windows)):
        yield name, [_named(*pair, training.faults) for pair in zip(unnamed, scores, strict=True)]


def _named(diagnosis: Diagnosis, scores: Floats, faults: tuple[str, ...]) -> Diagnosis:
    named = tuple(
        replace(first, fault=fault, confidence=float(chance))
        for first in diagnosis.findings[:1]
        for fault, chance in zip(faults, scores, strict=True)
        if chance > 0.5
    )
    return replace(diagnosis, findings=named or diagnosis.findings)
