"""`--method matching`: unreduced signatures, and a search over sets of faults."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from cofault.methods.matching.examples import Example
from cofault.methods.matching.strategy import Match, Strategy, jaccard
from cofault.methods.matching.sums import Sums
from cofault.methods.matching.windows import Window
from cofault.types import Floats

# What a set loses, in log-likelihood, by sharing no channel with the window's signature.
JACCARD_WEIGHT = 3.0
BEAM = 3
# A set is an alternative if the best one is at most this many times as likely.
ALTERNATIVE_ODDS = 3
DETECTION_ODDS = 1000

FaultSet = frozenset[int]


class SignatureMatching(Strategy):
    """Names the set of faults whose signatures, joined, and shifts, added, best fit the window.

    It cannot refuse a name: a fault never seen is unknown only if no known set fits better than
    health does.
    """

    def channels_of(self, window: Window) -> tuple[int, ...]:
        return self.normal.signature(window)

    def channels_of_fault(self, examples: Sequence[Example]) -> list[int]:
        """Return the channels of at least half the examples that show anything."""
        votes = Counter(channel for example in examples for channel in example.channels)
        showing = sum(bool(example.channels) for example in examples)
        return sorted(channel for channel, count in votes.items() if 2 * count >= showing)

    def match(self, window: Window, channels: tuple[int, ...]) -> list[Match]:
        similar = [fault for fault in self.faults if jaccard(fault.channels, channels) > 0]
        if not similar:
            return []
        checked = set(window.checked)
        signatures = [checked.intersection(fault.channels) for fault in similar]
        used = sorted(set().union(*signatures))
        sums = Sums([fault.shifts[:, :, used] for fault in similar], self.normal.rows[:, used])
        shifts = self.normal.shifts(window)[:, used]

        def cost(faults: FaultSet) -> float:
            joined = set().union(*(signatures[fault] for fault in faults))
            # Blocks of one window are far from independent, so together they count as one.
            misfit = sums.misfit(faults, shifts).mean()
            return float(misfit + JACCARD_WEIGHT * (1 - jaccard(joined, channels)))

        odds = _search(cost, len(similar))
        best = max(odds, key=odds.__getitem__)
        dates = _dates(sums, best, self.normal.standardised(window)[:, used])
        return [
            Match(
                similar[fault],
                confidence=sum(odds[s] for s in odds if fault in s) / sum(odds.values()),
                onset=dates[fault][0],
                detected=dates[fault][1],
                alternatives=tuple(similar[other].name for other in _stand_ins(fault, best, odds)),
            )
            for fault in sorted(best)
        ]


def _search(cost: Callable[[FaultSet], float], faults: int) -> dict[FaultSet, float]:
    """Add or drop one fault at a time from the best few sets, until none of them is new.

    Return the likelihood of each set that was tried, relative to the best.
    """
    costs: dict[FaultSet, float] = {frozenset(): cost(frozenset())}
    while new := [
        neighbour
        for leader in sorted(costs, key=costs.__getitem__)[:BEAM]
        for neighbour in (leader ^ {fault} for fault in range(faults))
        if neighbour not in costs
    ]:
        costs |= {neighbour: cost(neighbour) for neighbour in dict.fromkeys(new)}
    least = min(costs.values())
    return {tried: math.exp(least - value) for tried, value in costs.items()}


def _stand_ins(fault: int, best: FaultSet, odds: dict[FaultSet, float]) -> list[int]:
    close = [s for s in odds if fault not in s and odds[s] * ALTERNATIVE_ODDS >= 1]
    return sorted(frozenset().union(*close) - best)


def _dates(sums: Sums, faults: FaultSet, rows: Floats) -> dict[int, tuple[int, int]]:
    """Return each fault's first row, and the row by which the evidence for it sufficed.

    The latest fault comes first: it starts where the others stop being enough.
    """
    dates = {}
    while len(faults) > 1 and len(rows):
        with_all = sums.misfit(faults, rows)
        gains = {fault: sums.misfit(faults - {fault}, rows) - with_all for fault in sorted(faults)}
        saved_by_waiting = {fault: gain - np.cumsum(gain) for fault, gain in gains.items()}
        latest = max(gains, key=lambda fault: saved_by_waiting[fault].max())
        onset = int(saved_by_waiting[latest].argmax())
        sure = np.flatnonzero(np.cumsum(gains[latest][onset:]) > math.log(DETECTION_ODDS))
        dates[latest] = onset, onset + int(sure[0]) if len(sure) else len(rows) - 1
        faults, rows = faults - {latest}, rows[:onset]
    return dates | dict.fromkeys(faults, (0, 0))
