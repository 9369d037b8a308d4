"""What the trials teach: how far to trust a name, and which faults are hard to tell apart."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from cofault.lessons import FaultLesson
from cofault.methods.superposition.knowledge import FAINT, PLAIN, Calibration, Knowledge
from cofault.methods.superposition.learning.examples import Examples
from cofault.methods.superposition.learning.trials import Trial
from cofault.types import Floats

LEFTOVER_MARGIN = 2.0
"""Real combinations fit worse than sums, so the limit is this many times what most sums leave."""
LEAST_LEFTOVER_LIMIT = 6.0
PRIOR_ODDS = (0.0, 2.0)
"""Even odds for a name that just pays its price, and a hundred to one at ten times that."""
_CHANNELS_SHOWN = 5


def calibrate(trials: Sequence[Trial]) -> Calibration:
    leftovers = [trial.leftover for trial in trials if trial.exact] or [0.0]
    limit = max(LEFTOVER_MARGIN * float(np.quantile(leftovers, 0.9)), LEAST_LEFTOVER_LIMIT)

    names = [(gain, fault in t.truth) for t in trials for fault, gain in t.gains.items()]
    gains, right = np.array(names, float).reshape(-1, 2).T

    def loss(odds: Floats) -> float:
        margins = (2 * right - 1) * (odds[0] + odds[1] * np.log(np.maximum(gains, 1e-3)))
        return float(np.logaddexp(0, -margins).sum() + ((odds - PRIOR_ODDS) ** 2).sum())

    odds = minimize(loss, PRIOR_ODDS, bounds=[(None, None), (0, None)]).x
    return Calibration(limit, tuple(odds.round(4).tolist()))


def fault_lessons(
    knowledge: Knowledge, names: Sequence[str], examples: Examples, trials: Sequence[Trial]
) -> tuple[FaultLesson, ...]:
    """Return a lesson for each fault. `names` are those of the channels that are read."""
    lessons = []
    for fault, name in enumerate(knowledge.faults):
        pattern = knowledge.pattern_of(fault)
        if pattern is None:
            lessons.append(FaultLesson(name, 0, ()))
            continue
        strengths = knowledge.symptoms[fault].strengths
        strongest = np.argsort(-strengths, kind="stable")[:_CHANNELS_SHOWN]
        least = np.clip(strengths.max() / 2, FAINT, PLAIN)
        own, together = examples.faulty[pattern], set(examples.patterns[pattern])
        alone = [trial for trial in trials if trial.truth == together]
        # Pieces of one run are too alike to show how another run would fare.
        tried = alone and len({example.run for example in own}) > 1
        lessons.append(
            FaultLesson(
                name,
                len(own),
                tuple(names[at] for at in strongest if strengths[at] > least),
                float(np.mean([trial.exact for trial in alone])) if tried else None,
                tuple(knowledge.faults[other] for other in _confusions(alone)),
                tuple(knowledge.faults[other] for other in _masks(fault, trials)),
            )
        )
    return tuple(lessons)


def _confusions(alone: Sequence[Trial]) -> list[int]:
    taken_for = Counter(other for t in alone for other in (t.rivals | set(t.gains)) - t.truth)
    return sorted(other for other, count in taken_for.items() if count >= len(alone) / 5)


def _masks(fault: int, trials: Sequence[Trial]) -> list[int]:
    """Return the faults that were named while this one, beside them, was mostly missed."""
    missed: dict[int, list[bool]] = {}
    for trial in trials:
        if len(trial.truth) == 2 and fault in trial.truth:
            (other,) = trial.truth - {fault}
            missed.setdefault(other, []).append(trial.gains.keys() == {other})
    return sorted(other for other, outcomes in missed.items() if np.mean(outcomes) >= 0.5)
