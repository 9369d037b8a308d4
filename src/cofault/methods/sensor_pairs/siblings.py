"""Which channels measure the same thing."""

import numpy as np

from cofault.errors import InputError
from cofault.healthy.columns import count_of, mean_of, shared_variance
from cofault.methods.sensor_pairs.group import FEWEST_ROWS, FEWEST_SENSORS, MAX_SENSORS
from cofault.phrases import listing
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats, Ints

_ALIKE = 0.8
"""The share of their healthy variance that siblings have in common."""
_FEWEST_VALUES = 8
_MOST_ROWS = 4000


def find_groups(training: Training, healthy: Floats) -> dict[str, Ints]:
    """Return the user's groups, or else those of channels that read alike in `healthy`."""
    usable = (count_of(healthy) >= FEWEST_ROWS) & [not c.states for c in training.channels]
    usable &= np.fmax.reduce(healthy, initial=-np.inf) > np.fmin.reduce(healthy, initial=np.inf)
    usable[list(training.inputs)] = False
    groups = {name: np.array(at)[usable[list(at)]] for name, at in training.groups.items()}
    groups = groups or _reading_alike(training, healthy, np.flatnonzero(usable))
    if not groups:
        raise InputError(
            f"the sensor-pairs method needs {FEWEST_SENSORS} sensors that measure the same thing,"
            " and found none that read alike in the healthy rows; name them with --group"
        )
    # Among many other channels, a few that read alike are as likely to lie along one pipe or wire.
    found, diagnosed = sum(map(len, groups.values())), len(training.channels) - len(training.inputs)
    if not training.groups and 2 * found < diagnosed:
        raise InputError(
            f"only {found} of {diagnosed} channels read alike, and they may measure different"
            " things; name the sensors that measure the same thing with --group"
        )
    for name, members in groups.items():
        if not FEWEST_SENSORS <= len(members) <= MAX_SENSORS:
            raise InputError(
                f"the group {name!r} needs from {FEWEST_SENSORS} to {MAX_SENSORS} numeric sensors"
                f" that vary over {FEWEST_ROWS} healthy rows or more, and has {len(members)}"
            )
    shared = np.flatnonzero(np.bincount(np.concatenate(list(groups.values()))) > 1)
    if names := [training.channels[at].name for at in shared]:
        raise InputError(f"a sensor can belong to only one group, unlike {listing(names)}")
    return groups


def _reading_alike(training: Training, healthy: Floats, usable: Ints) -> dict[str, Ints]:
    """Take the channel with the most siblings, and those siblings, until too few are left."""
    some = healthy[:: len(healthy) // _MOST_ROWS + 1, usable]
    # A command or a mode may move with the sensors, but it is none of them.
    graded = (np.diff(np.sort(some, axis=0), axis=0) > 0).sum(axis=0) >= _FEWEST_VALUES
    units = np.array([training.channels[at].unit or "" for at in usable])
    alike = _interchangeable(some) & (units[:, None] == units)
    alike &= np.outer(graded, graded)
    groups = {}
    while alike.sum(axis=0).max(initial=0) >= FEWEST_SENSORS:
        members = alike[alike.sum(axis=0).argmax()].copy()
        groups[training.channels[usable[members][0]].name] = usable[members]
        alike &= ~(members[:, None] | members)
    return groups


def _interchangeable(values: Floats) -> Bools:
    """Say which pairs of columns move together, and also agree in level and in scale."""
    mean, shared = mean_of(values), shared_variance(values, values)
    variance = mean_of((values - mean) ** 2)
    apart = np.subtract.outer(mean, mean) ** 2 + np.subtract.outer(*[np.sqrt(variance)] * 2) ** 2
    close = apart <= (1 - _ALIKE) * np.add.outer(variance, variance)
    return np.asarray(close & (shared >= _ALIKE))
