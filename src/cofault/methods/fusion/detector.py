"""Which rows are abnormal, from healthy data alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.evidence import RULES
from cofault.methods.cutting import healthy_folds
from cofault.methods.fusion.classes import Features
from cofault.methods.fusion.standardiser import Standardiser
from cofault.methods.fusion.statistics import ALPHA, Statistics
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats

_CERTAIN = 0.95
"""No threshold lies higher, so that by Dempster one statistic far beyond its limit alarms."""


@dataclass(frozen=True)
class Detector:
    """Fuses the four statistics by the rule of that name in `evidence.RULES`.

    Alarming on any of four limits would add up their false alarms. So the fused probability of a
    fault has one limit of its own, `threshold`, which the share ALPHA of healthy rows pass.
    """

    standardiser: Standardiser
    statistics: Statistics
    rule: str
    threshold: float

    @classmethod
    def learn(cls, training: Training, rule: str) -> tuple[Self, list[Floats]]:
        """Also return the statistics of each healthy stretch, as left out of the fit."""
        standardiser, folds = Standardiser.learn(training), []
        for fold in healthy_folds(training):
            applied = (standardiser.apply(rows.values) for rows in fold)
            folds.append([residuals[checked] for residuals, _, checked in applied])
        statistics, held_out = Statistics.learn([np.vstack(fold) for fold in folds])
        scores = cls(standardiser, statistics, rule, 0).scores(np.vstack(held_out))
        ends = np.cumsum([len(stretch) for fold in folds for stretch in fold])
        threshold = min(float(np.quantile(scores, 1 - ALPHA)), _CERTAIN)
        return cls(standardiser, statistics, rule, threshold), np.split(
            np.vstack(held_out), ends[:-1]
        )

    def scores(self, statistics: Floats) -> Floats:
        """Return each row's pignistic probability of a fault."""
        return RULES[self.rule](*self.statistics.alarms(statistics)).pignistic()[:, 1]

    def abnormal(self, statistics: Floats) -> Bools:
        return self.scores(statistics) > self.threshold

    def features(self, residuals: Floats, statistics: Floats) -> tuple[Features, Floats]:
        """Describe rows for the classes. Also return the channels' contributions."""
        shares = self.statistics.contributions(residuals)
        return Features.of(self.statistics.logs(statistics), residuals, shares), shares
