"""`--method matching-plain`: the published strategy, as written."""

from collections.abc import Sequence

import numpy as np

from cofault.methods.matching.examples import Example
from cofault.methods.matching.normal import evenly
from cofault.methods.matching.strategy import KnownFault, Match, Strategy, jaccard
from cofault.methods.matching.windows import Window
from cofault.types import Floats

_POOLED_ROWS = 512


class PlainMatching(Strategy):
    """Names every fault whose reduct shares a channel with the window's reduct.

    A reduct stops growing once it separates the window from normal data, so one strong fault
    hides the others.
    """

    def channels_of(self, window: Window) -> tuple[int, ...]:
        return self.normal.reduct(window.residuals, window.checked)

    def channels_of_fault(self, examples: Sequence[Example]) -> tuple[int, ...]:
        pooled = sum((example.window for example in examples[1:]), examples[0].window)
        checked = {channel for example in examples for channel in example.window.checked}
        rows = pooled.residuals[evenly(len(pooled), _POOLED_ROWS)]
        return self.normal.reduct(rows, sorted(checked))

    def match(self, window: Window, channels: tuple[int, ...]) -> list[Match]:
        level = self.normal.shifts(window).mean(axis=0)
        similar = [fault for fault in self.faults if jaccard(fault.channels, channels) > 0]
        return [
            Match(fault, fault.precision)
            for fault in similar
            if not any(_displaces(other, fault, level, window.checked) for other in similar)
        ]


def _displaces(rival: KnownFault, fault: KnownFault, level: Floats, checked: list[int]) -> bool:
    """Stand in for the paper's hand-set threshold on the shunt current.

    Faults with the same reduct exclude each other, unless training showed them together. The
    threshold lies midway between their means, on the channel of the reduct that parts them best.
    """
    if set(rival.channels) != set(fault.channels) or rival.name in fault.companions:
        return False
    (own, own_variance), (theirs, their_variance) = (
        (known.shifts.mean(axis=(0, 1)), known.shifts.var(axis=(0, 1))) for known in (fault, rival)
    )
    apart = np.abs(own - theirs) / np.sqrt(1 + own_variance + their_variance)
    best = max((at for at in fault.channels if at in checked), key=lambda at: apart[at])
    return bool(abs(level[best] - theirs[best]) < abs(level[best] - own[best]))
