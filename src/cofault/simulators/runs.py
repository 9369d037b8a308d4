"""What all simulators share: numbered random runs, made in batches and laid out as one table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cofault.errors import InputError
from cofault.types import Bools, Floats, Progress

MAX_RUNS = 10_000
MAX_VALUES = 250_000_000
_VALUES_AT_ONCE = 2_000_000


def split_faults(faults: str | Iterable[str]) -> list[str]:
    """Return the names in "A+B", or in a list."""
    given = faults.split("+") if isinstance(faults, str) else faults
    return [name.strip() for name in given if name.strip()]


@dataclass(frozen=True)
class Batch:
    """Runs that advance together. Every array has one run per row."""

    names: list[str]
    rngs: list[np.random.Generator]

    def draw(self, sample: Callable[[np.random.Generator], Any]) -> NDArray[Any]:
        """Stack one sample from each run's own generator."""
        return np.array([sample(rng) for rng in self.rngs])

    def table(
        self, seconds: NDArray[Any], channels: Mapping[str, Floats], active: Mapping[str, Bools]
    ) -> pl.DataFrame:
        """Lay out channels, and the rows at which each fault is active, all (runs, steps)."""
        labels = [pl.when(pl.Series(rows.ravel())).then(pl.lit(f)) for f, rows in active.items()]
        faults = pl.concat_str(labels, separator="+", ignore_nulls=True) if labels else pl.lit("")
        return pl.DataFrame(
            {
                "run": pl.Series(self.names).gather(
                    np.arange(len(self.names)).repeat(len(seconds))
                ),
                "time": np.tile(seconds, len(self.names)),
                **{name: values.ravel() for name, values in channels.items()},
            }
        ).with_columns(faults=faults)


def in_batches(
    simulate: Callable[[Batch], pl.DataFrame],
    faults: Sequence[str],
    *,
    runs: int,
    seed: int,
    values_per_run: int,
    progress: Progress,
    entropy: Sequence[int] | None = None,
) -> pl.DataFrame:
    """Simulate `runs` runs. `entropy` sets a scenario's runs apart; by default, its name does."""
    most = min(MAX_RUNS, MAX_VALUES // values_per_run)
    if not 1 <= runs <= most:
        raise InputError(f"the number of runs must be from 1 to {most}, not {runs}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")

    scenario = "+".join(faults) or "healthy"
    entropy = scenario.encode() if entropy is None else entropy
    at_once = max(_VALUES_AT_ONCE // values_per_run, 1)
    tables = []
    for first in range(0, runs, at_once):
        progress("simulating", first / runs)
        numbers = range(first, min(first + at_once, runs))
        # A generator for each run keeps a run the same however many others are asked for.
        rngs = [np.random.default_rng([seed, *entropy, number]) for number in numbers]
        tables.append(simulate(Batch([f"{scenario}-{seed}-{n + 1}" for n in numbers], rngs)))
    return pl.concat(tables)


def wander(noise: Floats, memory: float) -> Floats:
    """Turn white noise, (runs, steps, ...), into an autoregression of the same deviation."""
    slow = noise.copy()
    for step in range(1, noise.shape[1]):
        slow[:, step] = memory * slow[:, step - 1] + np.sqrt(1 - memory**2) * noise[:, step]
    return slow
