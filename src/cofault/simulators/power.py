"""Labelled telemetry of a satellite power system: random faults, sensors and the table."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.simulators.power_system import STAGES, STEP_SECONDS, Damage, operate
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

MAX_RUNS = 10_000
_RUNS_AT_ONCE = 200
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
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"the number of runs must be from 1 to {MAX_RUNS}, not {runs}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")

    steps = (24 if eclipse else 12) * 3600 // STEP_SECONDS
    scenario = _Scenario(names, seed, steps, seasons, mild)
    tables = []
    for first in range(0, runs, _RUNS_AT_ONCE):
        progress("simulating", first / runs)
        tables.append(scenario.simulate(range(first, min(first + _RUNS_AT_ONCE, runs))))
    return pl.concat(tables)


def _checked_faults(faults: str | Iterable[str]) -> tuple[str, ...]:
    given = faults.split("+") if isinstance(faults, str) else faults
    names = tuple(sorted({name.strip().upper() for name in given} - {""}))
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
    seed: int
    steps: int
    seasons: bool
    mild: bool

    def simulate(self, numbers: range) -> pl.DataFrame:
        # A generator for each run keeps a run the same however many others are asked for.
        present = [fault in self.faults for fault in POWER_FAULTS]
        rngs = [np.random.default_rng([self.seed, *present, number]) for number in numbers]

        seconds = STEP_SECONDS * np.arange(self.steps)
        dates = np.array([[rng.integers(1, 366) if self.seasons else _SPRING_DAY] for rng in rngs])
        onsets = np.array([rng.integers(self.steps // 12, self.steps // 2, 4) for rng in rngs])
        active = {
            fault: (np.arange(self.steps) >= onsets[:, [k]]) & present[k]
            for k, fault in enumerate(POWER_FAULTS)
        }

        def draw(low: int, high: int) -> np.ndarray:
            return np.array([[rng.integers(low, high + 1)] for rng in rngs])

        damage = Damage(
            open_strings=active["F1"] * draw(1, 3),
            open_stage=active["F1"] * draw(0, STAGES - 1),
            shorted_cells=active["F2"] * draw(1, 2),
            leak_amps=active["F2"] * np.array([[rng.uniform(0.5, 5)] for rng in rngs]),
            stages_off=active["F3"] * (draw(1, 2) if self.mild else draw(3, STAGES)),
            stages_on=active["F4"] * (draw(1, 4) if self.mild else draw(5, STAGES)),
        )
        noise = np.stack([rng.standard_normal((1 + len(_SENSORS), self.steps)) for rng in rngs], 1)
        days = dates + _FIRST_HOUR / 24 + seconds / 86400
        truth = operate(days, _load_wander(noise[0]), damage)

        scenario = "+".join(self.faults) or "healthy"
        names = pl.Series([f"{scenario}-{self.seed}-{number + 1}" for number in numbers])
        labels = [pl.when(pl.Series(rows.ravel())).then(pl.lit(f)) for f, rows in active.items()]
        return pl.DataFrame(
            {
                "run": names.gather(np.repeat(np.arange(len(rngs)), self.steps)),
                "time": np.tile(seconds, len(rngs)),
                **{
                    name: _measure(truth[name], scale, error).ravel()
                    for (name, (_, scale)), error in zip(_SENSORS.items(), noise[1:], strict=True)
                },
            }
        ).with_columns(faults=pl.concat_str(labels, separator="+", ignore_nulls=True))


def _load_wander(noise: Floats, memory: float = 0.9, amps: float = 0.1) -> Floats:
    """Turn white noise, (runs, steps), into a stationary first-order autoregression."""
    wander = noise.copy()
    for step in range(1, noise.shape[1]):
        wander[:, step] = memory * wander[:, step - 1] + np.sqrt(1 - memory**2) * noise[:, step]
    return amps * wander


def _measure(truth: Floats, full_scale: float | None, noise: Floats) -> np.ndarray:
    """Read through a 10-bit converter whose noise is 0.1% of its full scale."""
    if full_scale is None:
        return truth.astype(np.int64)
    counts = np.round(np.clip(truth / full_scale + 0.001 * noise, 0, 1) * _CONVERTER_STEPS)
    return np.asarray(counts * full_scale / _CONVERTER_STEPS).round(4)
