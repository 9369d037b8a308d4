"""Which channels each agent predicts, and which drive it."""

import numpy as np

from cofault.errors import InputError
from cofault.healthy.columns import count_of
from cofault.methods.cutting import healthy_values
from cofault.phrases import listing
from cofault.telemetry.training import Training
from cofault.types import Ints

MAX_AGENT_CHANNELS = 500


def members_of(training: Training) -> dict[str, tuple[Ints, Ints]]:
    """Return each agent's states and inputs, without channels that have few healthy values.

    An input outside every group drives all agents. Other such channels form one more agent.
    """
    known = count_of(healthy_values(training))
    scarce = set(np.flatnonzero(2 * known < known.max()).tolist())
    inputs, groups = set(training.inputs), {n: set(at) for n, at in training.groups.items()}
    rest = set(range(len(training.channels))).difference(*groups.values())
    if rest - inputs - scarce:
        groups[f"all but {listing(list(groups))}" if groups else "all channels"] = rest

    members, taken = {}, set[int]()
    for name, group in groups.items():
        states, drivers = group - inputs - scarce, (group | rest) & inputs - scarce
        if not states:
            raise InputError(f"the agent {name!r} has no channel to predict")
        if shared := [training.channels[at].name for at in sorted(states & taken)]:
            raise InputError(f"only an input can belong to two agents, not {listing(shared)}")
        if len(states | drivers) > MAX_AGENT_CHANNELS:
            raise InputError(
                f"the agent {name!r} has {len(states | drivers)} channels, and the triggered"
                f" method takes {MAX_AGENT_CHANNELS}; split it with --group"
            )
        members[name] = np.array(sorted(states)), np.array(sorted(drivers), int)
        taken |= states
    if not members:
        raise InputError("the triggered method finds no channel with enough values to predict")
    return members
