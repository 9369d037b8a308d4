"""The library of behaviours, for plants whose faults are as often a motion as a shift.

It reads a stretch through the mean and the covariance of its features: each row beside two
averages of its past, whitened against health. Whitening the three together does the work of an
autoregression, and leaves each channel separable, so that a missing one can be left out exactly.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cofault.methods.superposition.libraries.base import Part, Stretch
from cofault.methods.superposition.libraries.behaviour_evidence import BehaviourEvidence
from cofault.methods.superposition.libraries.features import LEAD_IN, VIEWS, FeatureSpace
from cofault.methods.superposition.libraries.signature import SPAN_STARTS, Prediction, Signature
from cofault.types import Bools

_REMEMBERED_PER_PATTERN = 24


@dataclass(frozen=True)
class BehaviourLibrary:
    """All signatures, in one space of features."""

    space: FeatureSpace
    signatures: tuple[Signature, ...]

    lead_in = LEAD_IN
    shortest = 8
    longest = 256

    def examine(self, stretch: Stretch, ages: Mapping[int, int]) -> BehaviourEvidence | None:
        missing = stretch.missing
        if missing.all():
            return None
        library = self._without(missing) if missing.any() else self

        def predict(part: Part, size: int) -> Prediction:
            pattern, rows = part.pattern, len(stretch.rows)
            lasting = library._predict(pattern, ages.get(pattern, 0), rows, size)
            if not part.echo:
                return lasting
            onset = library._predict(pattern, 0, rows, size)
            return Prediction(lasting.mean - onset.mean, onset.spread, lasting.play + onset.play)

        kinds = [Part(at) for at in range(len(self.signatures))]
        kinds += [Part(at, echo=True) for at, age in sorted(ages.items()) if age]
        return BehaviourEvidence(library.space, library.signatures, kinds, predict, stretch)

    def _without(self, missing: Bools) -> "BehaviourLibrary":
        """Keep only the features that no value of the missing channels could change."""
        moved = self.space.projection[np.tile(missing, VIEWS)]
        free = np.linalg.svd(moved)[2][len(moved) :].T
        # Turned to lie as near the old features as they can, so that the first still matter most.
        free = free @ np.linalg.qr(free.T)[0]
        space = FeatureSpace(self.space.projection @ free, free.T @ self.space.wander @ free)
        signatures = tuple(replace(one, axes=one.axes @ free) for one in self.signatures)
        return BehaviourLibrary(space, signatures)

    def _predict(self, pattern: int, age: int, rows: int, size: int) -> Prediction:
        """Return what a pattern adds to the first `size` features of a stretch."""
        age, rows = _rounded(min(age, SPAN_STARTS[-1])), _rounded(rows)
        prediction = self._remembered.get(key := (pattern, age, rows, size))
        if prediction is None:
            if len(self._remembered) > _REMEMBERED_PER_PATTERN * len(self.signatures):
                self._remembered.clear()
            signature = self.signatures[pattern]
            prediction = signature.predict(age, rows).along(signature.axes[:, :size])
            self._remembered[key] = prediction
        return prediction

    @cached_property
    def _remembered(self) -> dict[tuple[int, int, int, int], Prediction]:
        return {}


def _rounded(rows: int) -> int:
    """Round to a third of an octave, so that like stretches share their predictions."""
    return rows and round(2 ** (round(3 * np.log2(rows)) / 3))
