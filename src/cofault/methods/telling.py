"""What the methods tell alike: the channels to show, and the lessons of a fit."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cofault.lessons import FaultLesson
from cofault.phrases import listing
from cofault.telemetry.training import Training
from cofault.types import Floats

MOST_SHOWN = 5
_LEAST_BLAME = 0.1


class Naming(NamedTuple):
    """The faults of an example, and the names given to it by a fit that did not see it."""

    truth: set[str]
    given: set[str]


def most_blamed(blame: Floats) -> list[int]:
    """Return the positions of the few largest, as long as they have a tenth of the first."""
    ranked = np.argsort(-blame, kind="stable")[:MOST_SHOWN].tolist()
    return [at for at in ranked if blame[at] >= _LEAST_BLAME * blame[ranked[0]]]


def fault_lesson(
    name: str, examples: int, channels: Iterable[str], namings: Iterable[Naming]
) -> FaultLesson:
    """Sum up those `namings` that hold the fault."""
    own = [naming for naming in namings if name in naming.truth]
    exact = sum(truth == given for truth, given in own)
    return FaultLesson(
        name,
        examples,
        tuple(channels)[:MOST_SHOWN],
        recognised=exact / len(own) if own and examples > 1 else None,
        confused_with=tuple(sorted({other for truth, given in own for other in given - truth})),
    )


def remarks(names: Mapping[str, Sequence[str]]) -> list[str]:
    """Return a note for each remark that has any names."""
    return [f"{remark}: {listing(own)}" for remark, own in names.items() if own]


def unused_channels(training: Training, used: Iterable[int]) -> list[str]:
    """Return a note on the other channels, if there are any."""
    unused = sorted(set(range(len(training.channels))).difference(used))
    names = [training.channels[at].name for at in unused]
    return remarks({"too few healthy values to use these channels": names})
