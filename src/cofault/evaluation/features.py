"""One row of features for a stretch of telemetry, so that plain classifiers can name its faults.

The classifiers get what the methods get: the same healthy model, the same detected window,
whitened innovations, and the phase of a cycle.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge

from cofault.episodes import Baseline, Lookout, Seen, Watch
from cofault.methods.matching.normal import Normal, filled
from cofault.methods.matching.windows import Window
from cofault.telemetry.chunks import Rows
from cofault.telemetry.training import Training, stretches
from cofault.types import Bools, Floats, Ints

PHASE_BINS = 12
# Parts of a labelled stretch are examples too, since a detected window rarely covers it exactly.
CROPS = ((0, 1), (0, 0.75), (0.25, 1), (0, 0.5), (0.25, 0.75), (0.5, 1))
_FLOOR = 1e-3


@dataclass(frozen=True)
class Watched:
    """A whole run as the lookout saw it. `alarm` spans its episodes, if it has any."""

    residuals: Floats
    phase: Ints | None
    alarm: slice | None

    @classmethod
    def by(cls, watch: Watch, chunks: list[Rows]) -> "Watched":
        parts = [*map(watch.feed, chunks), watch.finish()]
        events = [e for part in parts for e in part.events if e.episode in watch.findings]
        opened = [event.since for event in events if event.kind == "opened"]
        closed = [event.since + 1 for event in events if event.kind == "closed"]
        stop = max(closed) if closed and len(closed) == len(opened) else None
        return cls._of(parts, slice(min(opened), stop) if opened else None)

    @classmethod
    def unjudged(cls, baseline: Baseline, rows: Rows) -> "Watched":
        """Labels say where a training run is faulty, so the cost of detection can be spared."""
        return cls._of([baseline.feed(rows), baseline.finish()], None)

    @classmethod
    def _of(cls, parts: list[Seen], alarm: slice | None) -> "Watched":
        phases = [part.phase for part in parts if part.phase is not None]
        residuals = filled(Window.of(*parts).residuals)
        return cls(residuals, np.concatenate(phases) if phases else None, alarm)


@dataclass(frozen=True)
class Features:
    """Gives the mean and log variance of each residual and each whitened innovation."""

    period: int | None
    scale: Floats
    memory: Floats
    whitener: Floats

    @classmethod
    def learn(cls, training: Training, lookout: Lookout) -> tuple["Features", Floats, Bools]:
        """Return the features, and each training example's values and faults."""
        runs = [
            (Watched.unjudged(lookout.baseline(training.channels), run.rows), run)
            for run in training.runs
        ]
        healthy = [seen.residuals[rows] for seen, run in runs for rows in stretches(run.healthy)]
        scale = Normal.learn(healthy, [seen.residuals for seen, _ in runs]).scale
        before = np.concatenate([part[:-1] for part in healthy]) / scale
        after = np.concatenate([part[1:] for part in healthy]) / scale
        memory = Ridge(fit_intercept=False).fit(before, after).coef_.reshape(len(scale), -1).T
        innovations = after - before @ memory
        variances, axes = np.linalg.eigh(innovations.T @ innovations / len(innovations))
        # Rotating back keeps each whitened innovation close to its own channel.
        features = cls(lookout.period, scale, memory, axes / np.sqrt(variances + _FLOOR) @ axes.T)

        examples = [
            (features.of(seen, crop), active)
            for seen, run in runs
            for active in np.unique(run.active, axis=0)
            for rows in stretches((run.active == active).all(axis=1))
            for crop in _crops(rows, lookout.period or 1)
        ]
        values, faults = map(np.array, zip(*examples, strict=True))
        return features, values, faults

    def of(self, run: Watched, rows: slice) -> Floats:
        levels = run.residuals[rows] / self.scale
        earlier = np.concatenate([levels[:1], levels[:-1]])
        views = np.hstack([levels, (levels - earlier @ self.memory) @ self.whitener])
        means = [views.mean(axis=0)]
        if self.period and run.phase is not None:
            bins = run.phase[rows] * PHASE_BINS // self.period
            means += [
                levels[bins == at].mean(axis=0) if at in bins else levels.mean(axis=0)
                for at in range(PHASE_BINS)
            ]
        # Faults reach hundreds of deviations, which would swamp distances and linear models.
        return np.append(np.arcsinh(np.concatenate(means)), np.log(views.var(axis=0) + _FLOOR))


def _crops(rows: slice, shortest: int) -> list[slice]:
    length = rows.stop - rows.start
    crops = [slice(*(rows.start + round(share * length) for share in crop)) for crop in CROPS]
    return crops[:1] + [crop for crop in crops[1:] if crop.stop - crop.start >= shortest]
