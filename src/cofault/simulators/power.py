"""Labelled telemetry of a satellite power system: random faults, sensors and the table."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.simulators.power_system import STAGES, STEP_SECONDS, Damage, operate
from cofault.simulators.runs import Batch, in_batches, split_faults, wander
from cofault.types import Floats, Progress, no_progress

POWER_FAULTS = {
    "F1": "open strings in the solar array",
    "F2": "shorted battery cells",
    "F3": "shunt stages that never shunt",
    "F4": "shunt stages that always shunt",
}

# The unit and full scale of each channel. The status word is digital, so it has neither.
_SENSORS = {
    "shunt_duty": (None, 1),
    "load_current": ("A", 30),
    "shunt_current": ("A", 30),
    "battery_current": ("A", 30),
    "array_power": ("W", 1200),
    "battery_pressure": ("MPa", 8),
    "battery_charge": ("Ah", 80),
    "battery_status": (None, None),
    "bus_voltage": ("V", 50),
    "battery_voltage": ("V", 50),
}
POWER_UNITS = {name: unit for name, (unit, _) in _SENSORS.items() if unit}

_FIRST_HOUR = 6
_SPRING_DAY = 93
_CONVERTER_STEPS = 2**10 - 1


def simulate_power(
    faults: str | Iterable[str] = (),
    *,
    runs: int = 1,
    seed: int = 0,
    eclipse: bool = False,
    seasons: bool = False,
    mild: bool = False,
    progress: Progress = no_progress,
) -> pl.DataFrame:
    """Simulate a geostationary satellite's power system, a row a minute.

    Each fault has its own random severity, and its own onset between a twelfth and a half of the
    run. Other seeds, and other faults under the same seed, give independent runs.

    Parameters
    ----------
    faults
        Any of F1 to F4, as names or as "F1+F3". F3 and F4 exclude each other.
    eclipse
        Run for 24 hours, through midnight, instead of from 06:00 to 18:00.
    seasons
        Give each run a random day of the year, instead of day 93.
    mild
        Fail so few shunt stages that the regulator can hide it.

    Returns
    -------
    `run`, `time` in seconds, ten channels, and the `faults` active at each row.

    Examples
    --------
    >>> simulate_power("F1+F3", runs=2).shape
    (1440, 13)
    """
    names = _checked_faults(faults)
    steps = (24 if eclipse else 12) * 3600 // STEP_SECONDS
    return in_batches(
        _Scenario(names, steps, seasons, mild).simulate,
        names,
        runs=runs,
        seed=seed,
        values_per_run=steps * len(_SENSORS),
        progress=progress,
        entropy=[fault in names for fault in POWER_FAULTS],
    )


def _checked_faults(faults: str | Iterable[str]) -> tuple[str, ...]:
    names = tuple(sorted({name.upper() for name in split_faults(faults)}))
    for name in names:
        if name not in POWER_FAULTS:
            known = ", ".join(POWER_FAULTS)
            raise InputError(f"there is no power fault {name!r}; join any of {known} with +")
    if {"F3", "F4"} <= set(names):
        raise InputError("F3 and F4 exclude each other: a shunt stage cannot stick both off and on")
    return names


@dataclass(frozen=True)
class _Scenario:
    faults: tuple[str, ...]
    steps: int
    seasons: bool
    mild: bool

    def simulate(self, batch: Batch) -> pl.DataFrame:
        seconds = STEP_SECONDS * np.arange(self.steps)
        dates = batch.draw(lambda rng: [rng.integers(1, 366) if self.seasons else _SPRING_DAY])
        onsets = batch.draw(lambda rng: rng.integers(self.steps // 12, self.steps // 2, 4))
        active = {
            fault: (np.arange(self.steps) >= onsets[:, [k]]) & (fault in self.faults)
            for k, fault in enumerate(POWER_FAULTS)
        }

        def draw(low: int, high: int) -> np.ndarray:
            return batch.draw(lambda rng: [rng.integers(low, high + 1)])

        damage = Damage(
            open_strings=active["F1"] * draw(1, 3),
            open_stage=active["F1"] * draw(0, STAGES - 1),
            shorted_cells=active["F2"] * draw(1, 2),
            leak_amps=active["F2"] * batch.draw(lambda rng: [rng.uniform(0.5, 5)]),
            stages_off=active["F3"] * (draw(1, 2) if self.mild else draw(3, STAGES)),
            stages_on=active["F4"] * (draw(1, 4) if self.mild else draw(5, STAGES)),
        )
        noise = batch.draw(lambda rng: rng.standard_normal((1 + len(_SENSORS), self.steps)))
        days = dates + _FIRST_HOUR / 24 + seconds / 86400
        truth = operate(days, 0.1 * wander(noise[:, 0], 0.9), damage)
        channels = {
            name: _measure(truth[name], scale, noise[:, at])
            for at, (name, (_, scale)) in enumerate(_SENSORS.items(), 1)
        }
        return batch.table(seconds, channels, active)


def _measure(truth: Floats, full_scale: float | None, noise: Floats) -> np.ndarray:
    """Read through a 10-bit converter whose noise is 0.1% of its full scale."""
    if full_scale is None:
        return truth.astype(np.int64)
    counts = np.round(np.clip(truth / full_scale + 0.001 * noise, 0, 1) * _CONVERTER_STEPS)
    return np.asarray(counts * full_scale / _CONVERTER_STEPS).round(4)
