"""Puts the evidence for a finding in the user's terms: channels, observed and expected."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cofault.findings import ChannelEvidence, Symptom
from cofault.methods.superposition.knowledge import FAINT, PLAIN, Symptoms, spread_strength
from cofault.methods.superposition.tracking.recent import Readings
from cofault.types import Bools, Floats

MOST_SHOWN = 5
_LEVEL_FAVOUR = 4
"""A level is easier to check than a spread, so it is shown unless the spread says much more."""


class Tally:
    """Running sums of a case's rows, by phase and channel."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._sums = np.zeros((shape[0], 4, shape[1]))

    def add(self, readings: Readings) -> None:
        observed, expected, phases = readings
        residuals = observed - expected
        known = ~np.isnan(residuals)
        terms = np.where(known, [known, expected, residuals, residuals**2], 0).swapaxes(0, 1)
        if len(self._sums) == 1:
            self._sums += terms.sum(axis=0)
        else:
            np.add.at(self._sums, phases, terms)

    def averages(self, focus: Bools | bool) -> tuple[Floats, Floats, Floats]:
        """Return the expected level, shift and spread over the phases in focus; NaN if unseen."""
        count, *sums = (self._sums.swapaxes(0, 1) * focus).sum(axis=1)
        expected, shift, square = np.array(sums) / np.where(count > 0, count, np.nan)
        return expected, shift, np.sqrt(np.maximum(square - shift**2, 0))


@dataclass(frozen=True)
class Witness:
    """Describes cases on the channels with these names and healthy spreads."""

    names: Sequence[str]
    scales: Floats

    def on_fault(
        self, tally: Tally, own: Symptoms, others: Sequence[Symptoms]
    ) -> tuple[ChannelEvidence, ...]:
        """Rank channels by how far signature and rows agree that this fault, not another, acts."""
        peaks = np.take_along_axis(own.shifts, np.abs(own.shifts).argmax(axis=0)[None], axis=0)[0]
        averages = _, shift, spread = tally.averages(own.shifts * peaks >= peaks**2 / 2)
        moves = np.minimum(peaks**2, (shift / self.scales) ** 2) * (shift * peaks > 0)
        stirs = np.minimum(spread_strength(own.spreads), spread_strength(spread / self.scales))
        stirs *= (own.spreads > 1) == (spread > self.scales)
        crowd = 1 + sum(other.strengths for other in others)
        return self._describe(np.maximum(moves, stirs) / np.sqrt(crowd), moves, stirs, averages)

    def on_unknown(self, tally: Tally, shares: Floats) -> tuple[ChannelEvidence, ...]:
        """Rank channels by their share in what went unexplained."""
        averages = _, shift, spread = tally.averages(True)
        moves, stirs = (shift / self.scales) ** 2, spread_strength(spread / self.scales)
        ranks = np.where(shares >= shares.max() / 3, shares, np.nan)
        return self._describe(ranks, moves, stirs, averages)

    def _describe(
        self, ranks: Floats, moves: Floats, stirs: Floats, averages: tuple[Floats, Floats, Floats]
    ) -> tuple[ChannelEvidence, ...]:
        (expected, shift, spread), strengths = averages, np.maximum(moves, stirs)
        usable = np.flatnonzero(~np.isnan(ranks + shift))
        order = usable[np.argsort(-ranks[usable], kind="stable")].tolist()
        shown = []
        for at in (order[:1] + [at for at in order[1:] if strengths[at] >= PLAIN])[:MOST_SHOWN]:
            symptom: Symptom = "high" if shift[at] > 0 else "low"
            values = expected[at] + shift[at], expected[at]
            if strengths[at] < FAINT:
                symptom = "inconsistent"
            elif stirs[at] > _LEVEL_FAVOUR * moves[at]:
                values = spread[at], self.scales[at]
                symptom = "noisy" if spread[at] > self.scales[at] else "flat"
            # Sums differ in their last digits with the order in which rows were added.
            rounded = (float(f"{value:.8g}") for value in values)
            shown.append(ChannelEvidence(self.names[at], symptom, *rounded))
        return tuple(shown)
