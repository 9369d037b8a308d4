"""Learns the detector and the classes, and judges rows by them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.errors import InputError
from cofault.evidence import RULES
from cofault.evidence.frame import MOST_HYPOTHESES
from cofault.healthy.tuning import TICK
from cofault.lessons import Lessons
from cofault.methods.fusion.classes import Classes
from cofault.methods.fusion.detector import Detector
from cofault.methods.fusion.examples import examples_of, learn_classes, lessons_of
from cofault.methods.rowwise import (
    Cause,
    Claims,
    RowBaseline,
    RowTracker,
    Rules,
    frozen_after,
    persistence_for,
)
from cofault.methods.telling import remarks, unused_channels
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.telemetry.training import Training
from cofault.types import Progress


@dataclass(frozen=True)
class Fusion:
    """One finding for each abnormal stretch, named by the votes of its rows.

    Faults that strike together get one name or none.
    """

    detector: Detector
    classes: Classes | None
    rules: Rules

    @classmethod
    def learn(
        cls, training: Training, progress: Progress, rule: str = "dempster"
    ) -> tuple[Self, Lessons]:
        if len(training.faults) >= MOST_HYPOTHESES:
            raise InputError(
                f"fusion names at most {MOST_HYPOTHESES - 1} faults, not {len(training.faults)}"
            )
        progress("fitting the PCA and ICA monitors", 0.0)
        detector, held_out = Detector.learn(training, rule)
        claimed = (detector.abnormal(statistics)[:, None] for statistics in held_out)
        persistence = persistence_for(claimed, training)

        progress("learning the faults", 0.5)
        examples = examples_of(training, detector, persistence)
        names, classes = learn_classes(examples)
        standardiser = detector.standardiser
        spread = np.full(len(training.channels), np.nan)
        spread[standardiser.watched] = standardiser.scale
        cause = Cause(rivals=(*names, None) if names else ())
        rules = Rules((cause,), spread, persistence, frozen_after=frozen_after(training))

        watched = [training.channels[at].name for at in standardiser.watched]
        shifts = detector.statistics.smallest_shifts() * standardiser.scale
        notes = [f"a finding opens after {persistence} abnormal rows"]
        notes += unused_channels(training, [*standardiser.watched, *standardiser.inputs])
        unseen = [fault for fault in training.faults if fault not in names]
        notes += remarks({"too faint or too brief to be detected, or named": unseen})
        return cls(detector, classes, rules), Lessons(
            lessons_of(examples, detector, watched),
            dict(zip(watched, shifts.tolist(), strict=True)),
            tuple(notes),
        )

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> RowTracker:
        return RowTracker(self, self.rules, channels, clock)

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> RowBaseline:
        return RowBaseline(self, self.rules)

    def judge(self, rows: Rows) -> Claims:
        detector, watched = self.detector, self.detector.standardiser.watched
        expected, blame = np.full(rows.values.shape, np.nan), np.zeros(rows.values.shape)
        residuals, expected[:, watched], checked = detector.standardiser.apply(rows.values)
        statistics = detector.statistics.of(residuals)
        scores = detector.scores(statistics)
        abnormal = checked & (scores > detector.threshold)

        # Explaining costs far more than detecting, so it is kept to the ticks that need it.
        votes = np.zeros((len(rows), len(self.rules.causes[0].rivals)))
        if len(at := np.flatnonzero(abnormal.reshape(-1, TICK).any(axis=1).repeat(TICK))):
            features, blame[np.ix_(at, watched)] = detector.features(residuals[at], statistics[at])
            if self.classes:
                votes[at] = self.classes.votes(features, RULES[detector.rule])
        return Claims(abnormal[:, None], scores[:, None], expected, checked, blame, votes)
