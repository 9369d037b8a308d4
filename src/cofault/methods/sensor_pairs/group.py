"""Sensors that measure the same thing, and how far they differ in health."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from cofault.errors import InputError
from cofault.healthy.columns import count_of, mean_of, shared_variance
from cofault.methods.pace import Past
from cofault.methods.sensor_pairs.calibration import (
    MOVING_TOGETHER,
    Calibration,
    median_of,
    median_of_others,
)
from cofault.methods.sensor_pairs.pairs import PairNetwork
from cofault.methods.sensor_pairs.views import LEVEL, STILL, Calibrated, Views
from cofault.methods.tails import rare_level
from cofault.types import Floats, Ints

FEWEST_SENSORS, MAX_SENSORS = 3, 1000
FEWEST_ROWS = 100
_FEWEST_STILL = 8

Part = TypeVar("Part", "Calibration", "Tolerance")


@dataclass(frozen=True)
class Tolerance:
    """How far each sensor strays from the others in health.

    Attributes
    ----------
    limits : (views, sensors)
    spread, jitter : (sensors,)
        The deviation of its level from the group's, and its usual jitter beside theirs.
    """

    limits: Floats
    spread: Floats
    jitter: Floats

    @classmethod
    def learn(
        cls, calibration: Calibration, healthy: Sequence[Past], alarms_per_row: float
    ) -> Self:
        stretches = [Calibrated.of(past, calibration) for past in healthy]
        levels, slope, jitter, _ = map(np.vstack, zip(*stretches, strict=True))
        errors = levels - median_of_others(levels) + 0 * slope
        # Sensors that always agree exactly are still allowed a rounding error.
        least = 1e-6 * np.sqrt(mean_of(levels**2) + (calibration.offset / calibration.gain) ** 2)
        level_limit = np.maximum(rare_level(np.abs(errors), alarms_per_row), least)
        jitter = mean_of(jitter)
        views = np.hstack([Views(level_limit, jitter).feed(rows) for rows in stretches])
        sizes = [np.abs(view - median_of_others(view)) for view in views[:STILL]] + [views[STILL]]
        limits = np.maximum([rare_level(size, alarms_per_row) for size in sizes], least)
        limits[STILL] = np.maximum(limits[STILL], _FEWEST_STILL)
        return cls(limits, np.maximum(np.sqrt(mean_of(errors**2)), least), jitter)


@dataclass(frozen=True)
class Group:
    """Every array has one entry for each sensor along its last axis."""

    name: str
    channels: Ints
    calibration: Calibration
    tolerance: Tolerance
    network: PairNetwork

    @classmethod
    def learn(
        cls, name: str, channels: Ints, healthy: Sequence[Past], alarms_per_row: float
    ) -> Self:
        past = _joined(name, healthy)
        calibration = Calibration.learn(past)
        tolerance = Tolerance.learn(calibration, healthy, alarms_per_row)
        levels, limit = calibration.levels(past)[0], tolerance.limits[LEVEL]
        gaps = (levels - np.roll(levels, 1, axis=1)) / np.maximum(limit, np.roll(limit, 1))
        return cls(name, channels, calibration, tolerance, PairNetwork.learn(gaps[~np.isnan(gaps)]))

    def joined_by(self, channel: int, healthy: Sequence[Past], alarms_per_row: float) -> Self:
        """Add the sensor in the last column of `healthy`. The others stay exactly as they are."""
        past = _joined(self.name, healthy)
        levels, slope = self.calibration.levels(past.of(slice(-1)))
        level, new = median_of(levels), past.now[:, -1:]
        moving = shared_variance(level, new).item() > MOVING_TOGETHER
        calibration = _extended(
            self.calibration, Calibration.against(new, level, slope, moving=moving)
        )
        tolerance = _extended(self.tolerance, Tolerance.learn(calibration, healthy, alarms_per_row))
        channels = np.append(self.channels, channel)
        return type(self)(self.name, channels, calibration, tolerance, self.network)


def _joined(name: str, healthy: Sequence[Past]) -> Past:
    past = Past.joined(healthy)
    compared = count_of(past.now.T) >= FEWEST_SENSORS
    if (rows := count_of((past.now + past.before)[compared]).min()) < FEWEST_ROWS:
        raise InputError(
            f"each sensor of the group {name!r} needs {FEWEST_ROWS} healthy rows in which two"
            f" others have a value too, and one has {rows}"
        )
    return past


def _extended(old: Part, new: Part) -> Part:
    """Append the last sensor of `new` to each array of `old`."""
    pairs = zip(vars(old).values(), vars(new).values(), strict=True)
    return type(old)(*(np.concatenate([own, more[..., -1:]], axis=-1) for own, more in pairs))
