"""What the committee's vote on a row claims, when several faults may hold or a new one."""

from dataclasses import dataclass

import numpy as np

from cofault.methods.rowwise import Claims
from cofault.methods.vote_svm.committee import NORMAL, Committee, standard_scores
from cofault.telemetry.chunks import Rows
from cofault.types import Bools, Floats, Ints

_ENOUGH_KNOWN = 0.5
_UNKNOWN_CONFIDENCE = 0.9


@dataclass(frozen=True)
class VoteJudge:
    """Its causes are the faults, and last a fault never seen.

    Attributes
    ----------
    watched
        The positions of the committee's channels among the model's.
    members : (classes, faults)
        The faults that each class claims. Faults seen together in training form a class.
    highs, lows : (classes, watched)
        The channels that a class often pushes that way.
    lowest, highest : (classes, watched)
        The standard scores that a class stays within.
    trust : (faults,)
        How often each name was right for examples left out of the fit.
    """

    watched: Ints
    committee: Committee
    members: Bools
    highs: Bools
    lows: Bools
    lowest: Floats
    highest: Floats
    trust: Floats

    def judge(self, rows: Rows) -> Claims:
        committee, values = self.committee, rows.values[:, self.watched]
        known = np.isfinite(values)
        scores = standard_scores(np.where(known, values, np.nan), committee.mean, committee.scale)
        vote = committee.vote(scores)
        # Beyond all that its class was seen to do, a winner is arbitrary, and symptoms decide.
        winners = vote.winners
        strange = ((scores < self.lowest[winners]) | (scores > self.highest[winners])).any(axis=1)
        classes = self._with_others(np.where(strange, NORMAL, winners), scores, vote.tally)
        named = classes @ self.members
        unknown = strange & ~named.any(axis=1)

        # A fault beside the winner has few votes, if any, yet it is no rival of the winner.
        shares = np.clip(vote.tally / (1 + 1 / len(self.members)), 0.5, 1) * classes
        confidence = np.column_stack(
            [
                *(shares[:, own].max(axis=1, initial=0) for own in self.members.T),
                np.full(len(rows), _UNKNOWN_CONFIDENCE),
            ]
        ) * np.append(self.trust, 1)
        expected = np.full(rows.values.shape, np.nan)
        expected[:, self.watched] = committee.mean
        checked = known.mean(axis=1) >= _ENOUGH_KNOWN
        blind = np.zeros(len(rows), bool)
        for channels in (self.highs | self.lows)[self.members.any(axis=1)]:
            blind |= channels.any() & ~known[:, channels].any(axis=1)
        doubts = {"lack every channel in which some fault shows": blind & checked}
        claimed = np.column_stack([named, unknown])
        return Claims(claimed, confidence, expected, checked, doubts=doubts)

    def _with_others(self, winners: Ints, scores: Floats, tally: Floats) -> Bools:
        """Mark the winner, and each class with a symptom that no class before it explains.

        Such a class must show at least half of its symptoms.
        """
        every = range(len(self.members))
        labels, channels = np.nonzero(self.committee.symptoms)
        rising = self.committee.symptoms[labels, channels] > 0
        explains = np.where(rising, self.highs[:, channels], self.lows[:, channels])
        owners = (labels[:, None] == every).astype(float)
        shown = np.hstack([self.committee.shown(scores, label) for label in every])
        classes, left, absent = (
            winners[:, None] == every,
            shown & ~explains[winners],
            ~shown @ owners,
        )
        left &= (shown @ owners >= absent)[:, labels]
        while len(rows := np.flatnonzero(left.any(axis=1))):
            # The best fit first. The tally, which stays below 2, only settles ties.
            explained = left[rows] @ owners
            fit = 2 * (explained - absent[rows]) + tally[rows]
            best = np.where(explained > 0, fit, -np.inf).argmax(axis=1)
            classes[rows, best] = True
            left[rows] &= ~explains[best] & (labels != best[:, None])
        return np.asarray(classes)
