"""One finding's rows in finer detail, and the expected line that agrees with its words."""

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from cofault.findings import ChannelEvidence, Finding, Time
from cofault.report.thinning import Lines, Sieve, merged
from cofault.telemetry.chunks import Channel, Clock
from cofault.wording.diagnoses import is_spread

_CONTEXT_ROWS = 200
_NEAR = 30
"""Round an onset every row is kept, and so many times as far they are thinned only lightly."""
_AGREEMENT = 0.25
"""A line agrees with a finding if its average is off by no more than this share of the gap."""


@dataclass(frozen=True)
class Plot:
    """One channel beside its healthy values.

    Attributes
    ----------
    line
        One line, in order of time.
    from_others
        Whether the expected values are those that other channels imply.
    agrees
        Whether they average to what `evidence` expects.
    outside
        The share of the finding's rows that lie outside the band.
    """

    channel: Channel
    line: Lines
    evidence: ChannelEvidence | None = None
    from_others: bool = False
    agrees: bool = True
    outside: float = 1.0


def seconds(time: Time, clock: Clock) -> float:
    """Undo `clock.time`. A time of another kind than the clock's gives NaN."""
    zero = clock.time(0)
    if isinstance(time, datetime) and isinstance(zero, datetime):
        return (time - zero).total_seconds() if zero.tzinfo == time.tzinfo else math.nan
    return math.nan if isinstance(time, datetime) or isinstance(zero, datetime) else time


def context(start: float, end: float, step: float) -> tuple[float, float]:
    """Return a stretch with enough on both sides to see how it differs."""
    margin = max(end - start, _CONTEXT_ROWS * step)
    return start - margin, end + margin


class Closeup:
    """Follows one channel of a finding, and keeps three fifths of its plot's `points`.

    `lines` are the channel's among those that are added: against its usual values and, where those
    are known, against what the other channels imply.
    """

    def __init__(self, finding: Finding, clock: Clock, step: float, lines: slice, points: int):
        start = seconds(finding.start, clock)
        end = math.inf if finding.end is None else seconds(finding.end, clock)
        reach = (points // 20 - 1) * step
        spans = [(start - reach, start + reach), (start - _NEAR * reach, start + _NEAR * reach)]
        self._sieves = [(span, Sieve(points // 10)) for span in spans]
        if finding.end is not None:
            self._sieves.append((context(start, end, step), Sieve(points * 2 // 5)))
        self._lines, self._span = lines, (start - step / 4, end + step / 4)
        # Over the checked rows, those above the band and those below it.
        self._counts, self._expected = np.zeros((2, 3, lines.stop - lines.start))

    def add(self, lines: Lines) -> None:
        for span, sieve in self._sieves:
            sieve.add(self._within(lines, span))
        own = self._within(lines, self._span)
        checked = ~np.isnan(own.observed - own.expected)
        for at, rows in enumerate((checked, own.observed > own.high, own.observed < own.low)):
            self._counts[at] += rows.sum(axis=1)
            self._expected[at] += own.expected.sum(axis=1, where=rows)

    def plot(
        self, whole: Sieve, channel: Channel, evidence: ChannelEvidence, others_first: bool
    ) -> Plot:
        """Take the first line that shows what the finding says, or else the one nearest to it."""
        lines = range(self._counts.shape[1])[:: -1 if others_first else 1]
        errors = {line: max(self._error(line, evidence), _AGREEMENT) for line in lines}
        best = min(errors, key=errors.__getitem__)
        sources = [(whole, self._lines.start + best), *((one, best) for _, one in self._sieves)]
        checked, above, below = self._counts[:, best]
        outside = (above + below) / checked if checked else 1.0
        agrees = errors[best] == _AGREEMENT
        return Plot(channel, merged(sources), evidence, best > 0, agrees, outside)

    def _error(self, line: int, evidence: ChannelEvidence) -> float:
        """A finding may rest on all its rows, or on those in which it showed."""
        gap = evidence.observed - evidence.expected
        if is_spread(evidence) or not gap:
            return 0.0
        means = [
            float(self._expected[rows, line] / self._counts[rows, line])
            for rows in (0, 1 if gap > 0 else 2)
            if self._counts[rows, line]
        ]
        return min((abs((mean - evidence.expected) / gap) for mean in means), default=math.inf)

    def _within(self, lines: Lines, span: tuple[float, float]) -> Lines:
        return lines.part(self._lines, slice(*np.searchsorted(lines.times[0], span)))
