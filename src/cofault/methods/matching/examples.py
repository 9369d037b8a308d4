"""Training runs, cut by their labels into healthy stretches and examples of each fault."""

from dataclasses import dataclass, replace

import numpy as np

from cofault.episodes import Lookout
from cofault.methods.matching.normal import filled
from cofault.methods.matching.windows import Window
from cofault.telemetry.training import Training, stretches
from cofault.types import Floats


@dataclass(frozen=True)
class Example:
    """A window of one fault, the number of its run, and the channels that set it apart.

    `companions` are the faults that struck together with this one anywhere in training.
    """

    run: int
    window: Window
    companions: tuple[str, ...]
    channels: tuple[int, ...] = ()


def cut_examples(
    training: Training, lookout: Lookout
) -> tuple[list[Floats], dict[str, list[Example]]]:
    """Return the healthy residuals, and the examples of each fault.

    Where faults overlap, a stretch is an example only of a fault that is never seen alone, and
    only if the mean shifts of all the others are known, so that they can be taken away.
    """
    healthy = []
    labelled: list[tuple[int, set[str], Window]] = []
    for number, run in enumerate(training.runs):
        watch = lookout.watch(training.channels, run.clock)
        rows = Window.of(watch.feed(run.rows), watch.finish())
        healthy += [rows.residuals[stretch] for stretch in stretches(run.healthy)]
        for active in np.unique(run.active[~run.healthy], axis=0):
            names = {training.faults[at] for at in np.flatnonzero(active)}
            same = stretches((run.active == active).all(axis=1))
            labelled += [(number, names, rows[stretch].thinned()) for stretch in same]
    labelled = [(number, names, window) for number, names, window in labelled if window.checked]

    examples: dict[str, list[Example]] = {name: [] for name in training.faults}
    means: dict[str, Floats] = {}
    for size in sorted({len(names) for _, names, _ in labelled}):
        for number, names, window in labelled:
            if len(names) == size and len(new := names - means.keys()) == 1:
                (name,) = new
                alone = window.residuals - sum(means[other] for other in sorted(names - new))
                met = {other for _, others, _ in labelled if name in others for other in others}
                companions = tuple(sorted(met - new))
                examples[name].append(Example(number, replace(window, residuals=alone), companions))
        means = {
            name: filled(np.concatenate([example.window.residuals for example in found])).mean(0)
            for name, found in examples.items()
            if found
        }
    return healthy, examples
