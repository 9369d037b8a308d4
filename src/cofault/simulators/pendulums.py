"""Labelled telemetry of two inverted pendulums, with faults in the sensors of their arms."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.simulators.pendulum_system import STEP_SECONDS, balance
from cofault.simulators.runs import Batch, in_batches, split_faults, wander
from cofault.types import Floats, Progress, no_progress

AGENTS = ("leader", "follower")
_KINDS = {
    "zero": "reads zero",
    "deviation": "is off by a constant",
    "drift": "wanders irregularly, within bounds",
    "ramp": "is off by more and more",
}
PENDULUM_FAULTS = {
    f"{agent}_{kind}": f"the {agent}'s arm sensor {effect}"
    for agent in AGENTS
    for kind, effect in _KINDS.items()
}

_STEPS = 2800
_ONSETS = 800, 1600
_ENCODER_STEP = 2 * np.pi / 2048
_MAX_SEVERITY = 10


def simulate_pendulums(
    faults: str | Iterable[str] = (),
    *,
    runs: int = 1,
    seed: int = 0,
    severity: float = 1.0,
    progress: Progress = no_progress,
) -> pl.DataFrame:
    """Simulate a leading and a following rotary pendulum for 14 s, a row every 5 ms.

    A fault begins between 4 and 8 s and lasts. The wrong reading feeds the agent's controller, and
    the leader's also sets the follower's course.

    Parameters
    ----------
    faults
        Any of `PENDULUM_FAULTS`, as names or as "leader_drift+follower_zero".
    severity
        Scales every deviation, drift and ramp.

    Returns
    -------
    `run`, `time` in seconds, each agent's `arm` and `tilt` in rad and `voltage` in V, and the
    `faults` active at each row.

    Examples
    --------
    >>> simulate_pendulums("leader_drift").shape
    (2800, 9)
    """
    names = sorted({name.lower() for name in split_faults(faults)})
    for name in names:
        if name not in PENDULUM_FAULTS:
            known = ", ".join(PENDULUM_FAULTS)
            raise InputError(f"there is no pendulum fault {name!r}; join any of {known} with +")
    if not 0 < severity <= _MAX_SEVERITY:
        raise InputError(
            f"the severity must be above 0 and at most {_MAX_SEVERITY}, not {severity}"
        )
    return in_batches(
        partial(_simulate, names, severity),
        names,
        runs=runs,
        seed=seed,
        values_per_run=_STEPS * 3 * len(AGENTS),
        progress=progress,
    )


def _simulate(faults: list[str], severity: float, batch: Batch) -> pl.DataFrame:
    seconds = STEP_SECONDS * np.arange(_STEPS)
    tilts = batch.draw(lambda rng: rng.uniform(-0.1, 0.1, len(AGENTS)))
    noise = batch.draw(lambda rng: rng.standard_normal((3, _STEPS, len(AGENTS)))).swapaxes(0, 1)

    active, error, alive = {}, np.zeros_like(noise[0]), np.ones(noise[0].shape, bool)
    for fault in faults:
        agent, kind = fault.split("_")
        age = np.arange(_STEPS) - batch.draw(lambda rng: [rng.integers(*_ONSETS)])
        active[fault] = age >= 0
        if kind == "zero":
            alive[..., AGENTS.index(agent)] = age < 0
        else:
            error[..., AGENTS.index(agent)] += (age >= 0) * severity * _error(kind, age, batch)

    def sense(step: int, angles: Floats) -> Floats:
        counts = np.round((angles + 5e-4 * noise[:2, :, step]) / _ENCODER_STEP)
        arm, tilt = counts * _ENCODER_STEP
        return np.array([np.where(alive[:, step], arm + error[:, step], 0), tilt])

    command = 0.5 * np.sin(2 * np.pi * 0.2 * seconds) * np.minimum(seconds / 2, 1)
    log = balance(tilts, command, sense, 0.02 * noise[2]).round(5) + 0.0
    channels = {
        f"{agent}_{name}": log[signal, :, :, at]
        for at, agent in enumerate(AGENTS)
        for signal, name in enumerate(("arm", "tilt", "voltage"))
    }
    return batch.table(seconds.round(3), channels, active)


def _error(kind: str, age: Floats, batch: Batch) -> Floats:
    """Return what a fault adds to the arm's angle, `age` steps after its onset."""
    size: Floats = batch.draw(lambda rng: [rng.choice([-1, 1]) * rng.uniform(1, 4)])
    if kind == "deviation":
        return 0.05 * size
    if kind == "ramp":
        return 0.02 * size * age * STEP_SECONDS
    noise = batch.draw(lambda rng: rng.standard_normal(_STEPS))
    return np.asarray(0.01 * size * np.clip(wander(noise, 0.95), -3, 3))
