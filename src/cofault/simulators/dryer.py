"""Labelled telemetry of a dryer whose thermometers fail."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.simulators.dryer_system import AMBIENT, STEP_SECONDS, dry
from cofault.simulators.runs import Batch, in_batches, split_faults, wander
from cofault.types import Floats, Progress, no_progress

DRYER_FAULTS = {
    "bias": "off by 0.5 to 5 °C",
    "drift": "off by a further 2 to 10 °C each hour",
    "gain": "shows 5 to 15% too much or too little of the warmth",
    "noise": "extra noise of 1 to 3 °C",
    "spike": "off by 5 to 20 °C on one row in twenty",
    "stuck": "repeats one reading",
    "zero": "reads zero",
}
MAX_SENSORS = 1000

_SETPOINTS = np.repeat([60.0, 80.0, 70.0], 3600 // STEP_SECONDS)
_STEPS = len(_SETPOINTS)


def simulate_dryer(
    faults: str | Iterable[str] = (),
    *,
    runs: int = 1,
    seed: int = 0,
    sensors: int = 4,
    broken: int | None = None,
    alike: bool = False,
    progress: Progress = no_progress,
) -> pl.DataFrame:
    """Simulate three hours of a batch dryer, a row every 10 s.

    A fault begins between a twelfth and a half of the run, and lasts. The controller acts on the
    mean of the readings, so a wrong one moves the true temperature too.

    Parameters
    ----------
    faults
        Such as "T1:bias+T4:stuck". A bare kind, one of `DRYER_FAULTS`, strikes another random
        sensor in each run.
    sensors
        How many thermometers there are, named T1, T2 and so on.
    broken
        How many random sensors the bare kinds are dealt to, in turn. One each by default.
    alike
        Give all faults of a run one onset, sign and size, so that the broken sensors agree.

    Returns
    -------
    `run`, `time` in seconds, `setpoint`, `heater` duty, the thermometers in °C, and the `faults`
    active at each row, each as `<sensor>:<kind>`.

    Examples
    --------
    >>> simulate_dryer("bias+stuck", sensors=200, broken=20).shape
    (1080, 205)
    """
    if not 1 <= sensors <= MAX_SENSORS:
        raise InputError(f"the number of sensors must be from 1 to {MAX_SENSORS}, not {sensors}")
    given = sorted(
        name.capitalize() if ":" in name else name.lower() for name in split_faults(faults)
    )
    scenario = _Scenario.parse(given, sensors, broken, alike)
    return in_batches(
        scenario.simulate,
        given,
        runs=runs,
        seed=seed,
        values_per_run=_STEPS * (sensors + 2),
        progress=progress,
    )


@dataclass(frozen=True)
class _Scenario:
    """`placed` has a kind for each chosen sensor; the `dealt` kinds go to random others."""

    names: list[str]
    placed: dict[int, str]
    dealt: list[str]
    alike: bool

    @classmethod
    def parse(cls, faults: list[str], sensors: int, broken: int | None, alike: bool) -> "_Scenario":
        names = [f"T{number + 1}" for number in range(sensors)]
        placed: dict[int, str] = {}
        bare = []
        for fault in faults:
            sensor, colon, kind = fault.rpartition(":")
            if kind not in DRYER_FAULTS or (colon and sensor not in names):
                raise InputError(
                    f"there is no dryer fault {fault!r}; give any of {', '.join(DRYER_FAULTS)},"
                    f" alone or on one of T1 to T{sensors}, as in T1:bias"
                )
            if not colon:
                bare.append(kind)
            elif placed.setdefault(names.index(sensor), kind) != kind:
                raise InputError(f"{sensor} can have only one fault")
        if broken is not None and not 0 < len(bare) <= broken:
            raise InputError(
                f"cannot deal {len(bare)} kinds of fault to {broken} broken sensors;"
                " give at least one bare kind, such as bias, and a sensor for each"
            )
        if len(placed) + (count := broken or len(bare)) > sensors:
            raise InputError(f"cannot break {len(placed) + count} of {sensors} sensors")
        return cls(names, placed, list(islice(cycle(bare), count)), alike)

    def simulate(self, batch: Batch) -> pl.DataFrame:
        count, steps = len(self.names), np.arange(_STEPS)[:, None]
        moisture = batch.draw(lambda rng: rng.uniform(0.5, 0.7))
        noise = batch.draw(lambda rng: rng.standard_normal((3, _STEPS, count))).swapaxes(0, 1)
        # These are (runs, 1, sensors), so that they spread over the steps.
        kinds = batch.draw(self._deal)[:, None]
        lots = batch.draw(lambda rng: rng.random((3, 1, 1 if self.alike else count))).swapaxes(0, 1)
        age = steps - np.floor(_STEPS * (1 + 5 * lots[0]) / 12)
        sign, size = np.where(lots[1] < 0.5, -1, 1), lots[2]
        has = {kind: (kinds == kind) & (age >= 0) for kind in DRYER_FAULTS}
        has["spike"] &= batch.draw(lambda rng: rng.random((_STEPS, count))) < 0.05

        gain = 1 + has["gain"] * sign * (0.05 + 0.1 * size)
        error = (
            0.1 * wander(noise[0], np.exp(-STEP_SECONDS / 60))
            + 0.2 * noise[1]
            + has["bias"] * sign * (0.5 + 4.5 * size)
            + has["drift"] * sign * (2 + 8 * size) * age * STEP_SECONDS / 3600
            + has["noise"] * (1 + 2 * size) * noise[2]
            + has["spike"] * np.sign(noise[2]) * (5 + 15 * size)
        )
        last = np.zeros((len(moisture), count))

        def sense(step: int, tips: Floats) -> Floats:
            reading = (AMBIENT + gain[:, step] * (tips - AMBIENT) + error[:, step]).round(1)
            last[:] = np.select([has["stuck"][:, step], has["zero"][:, step]], [last, 0], reading)
            return last.copy()

        readings, duty = dry(moisture, _SETPOINTS, count, sense)
        channels = {"setpoint": np.broadcast_to(_SETPOINTS, duty.shape), "heater": duty.round(4)}
        channels |= {name: readings[..., at] for at, name in enumerate(self.names)}
        active = {
            f"{name}:{kind}": rows[..., at]
            for at, name in enumerate(self.names)
            for kind, rows in has.items()
            if (kinds[..., at] == kind).any()
        }
        return batch.table(STEP_SECONDS * steps[:, 0], channels, active)

    def _deal(self, rng: np.random.Generator) -> list[str]:
        """Return each sensor's kind of fault in one run, empty if it works."""
        free = [at for at in rng.permutation(len(self.names)).tolist() if at not in self.placed]
        kinds = self.placed | dict(zip(free, self.dealt, strict=False))
        return [kinds.get(at, "") for at in range(len(self.names))]
