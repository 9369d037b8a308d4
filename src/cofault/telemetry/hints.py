"""What `fit` can see in the training data that the user may have forgotten to say."""

import numpy as np

from cofault.phrases import listing
from cofault.telemetry.training import Training
from cofault.types import Floats

_MOST_STATES = 12
_FEWEST_ROWS, _MOST_ROWS = 100, 2_000
_EXPLAINED = 0.4
"""The share of some channel's variance that the states of a mode account for."""


def unmarked_modes(training: Training) -> tuple[str, ...]:
    """Return a note on the text channels that others follow, but that are not inputs."""
    free = [(at, c) for at, c in enumerate(training.channels) if at not in training.inputs]
    switches = [(at, c.name) for at, c in free if 2 <= len(c.states) <= _MOST_STATES]
    if not switches:
        return ()
    stride = sum(int(run.healthy.sum()) for run in training.runs) // _MOST_ROWS + 1
    values = np.vstack([r.rows.values[np.flatnonzero(r.healthy)[::stride]] for r in training.runs])
    readings = values[:, [at for at, channel in free if not channel.states]]
    modes = [name for at, name in switches if _explains(values[:, at], readings)]
    if not modes:
        return ()
    looks = "looks like a mode" if len(modes) == 1 else "look like modes"
    return (
        f"{listing(modes)} {looks} that other channels follow; if it is set from outside,"
        f" pass --input {modes[0]!r}, or else a change of mode may hide a fault or pass for one",
    )


def _explains(states: Floats, readings: Floats) -> bool:
    states, readings = states[states >= 0], readings[states >= 0]
    known = ~np.isnan(readings)
    means = np.nansum(readings, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, readings - means, 0.0)
    members = (np.unique(states)[:, None] == states).astype(float)
    between = ((members @ centred) ** 2 / np.maximum(members @ known, 1)).sum(axis=0)
    varied = np.fmax.reduce(readings, initial=-np.inf) > np.fmin.reduce(readings, initial=np.inf)
    follows = between > _EXPLAINED * (centred**2).sum(axis=0)
    return bool((follows & varied & (known.sum(axis=0) >= _FEWEST_ROWS)).any())
