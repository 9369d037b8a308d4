"""What health looks like, learnt once and used to watch any number of runs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.episodes.watch import Watch
from cofault.lessons import Lessons
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import Training, stretches
from cofault.types import Floats, Progress, no_progress


@dataclass(frozen=True)
class Lookout:
    """A healthy profile, and an autoregression of the departures from it."""

    period: int | None
    profile: Floats
    scale: Floats
    whitener: Floats
    usual: float

    @classmethod
    def learn(cls, training: Training, progress: Progress = no_progress) -> tuple[Self, Lessons]:
        parts = [r.rows.values[s] for r in training.runs for s in stretches(r.healthy)]
        values = np.concatenate(parts)
        profile, period = np.nanmean(values, axis=0)[None], None
        if len(parts) > 4 and len({len(part) for part in parts}) == 1:
            within = np.nanvar(parts, axis=0).mean(axis=0)
            if np.mean(within < 0.05 * np.nanvar(values, axis=0)) > 0.25:
                profile, period = np.nanmean(parts, axis=0), len(parts[0])
        parts = [np.nan_to_num(p - profile[np.arange(len(p)) % len(profile)]) for p in parts]
        scale = np.concatenate(parts).std(axis=0) + 1e-9
        pairs = np.concatenate([np.hstack([p[:-1] / scale, p[1:] / scale]) for p in parts])
        covariance = pairs.T @ pairs / len(pairs) + 1e-4 * np.eye(pairs.shape[1])
        whitener = np.linalg.inv(np.linalg.cholesky(covariance)).T
        profile[:, list(training.inputs)] = np.nan
        usual = float(np.quantile(((pairs @ whitener) ** 2).sum(axis=1), 0.98))
        return cls(period, profile, scale, whitener, usual), Lessons()

    def watch(self, channels: tuple[Channel, ...], clock: Clock) -> Watch:
        return Watch(self, channels, clock)
