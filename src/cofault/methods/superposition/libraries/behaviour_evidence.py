"""Holds the mean and the covariance of a stretch against sums of signatures.

Both are scored with heavy tails (a matrix t and a multivariate t), because faults only roughly add:
a direction that no claim fits must cost little more than its logarithm.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cofault.methods.superposition.libraries.algebra import (
    distance,
    log_determinant,
    noise_edge,
    outlier_odds,
    relative_axes,
    stirring,
    whitener,
)
from cofault.methods.superposition.libraries.base import Claim, Leftover, Novelty, Part, Stretch
from cofault.methods.superposition.libraries.features import FeatureSpace
from cofault.methods.superposition.libraries.signature import Prediction, Signature
from cofault.types import Floats

SEARCHED_FEATURES = 56
"""The search reads only the first features, since its cost is cubic in them."""
PRICE = 13.0
"""What a name must gain, in twice the log likelihood."""
SEVERITY_COST = 16.0
"""The cost of the squared log of a severity."""
SIGNATURE_WORTH, STRETCH_WORTH = 20.0, 9.0
"""The independent rows that many examples, and a long stretch, count for. More would overtrust."""
HALF_WORTH_ROWS = 30
LEVEL_TAIL, LEVEL_WEIGHT = 6.0, 40.0
HEALTHY_PLAY = 0.02
"""The variance that the mean of any number of healthy rows keeps."""
PLAIN_RATIO = 3.0
"""A fault stands out on an axis where it has this many times the variance of all else."""
LEAST_EFFECT = 0.5
"""Below this variance in all, a signature is only the chance of its examples."""
MOST_MISFIT, LEAST_MISFIT = 0.48, 0.25
"""The misfit allowed to a name for each root of its gain, and the misfit that any name has."""
NOVEL_RATIO = 2.5
LONE_PLAY = 0.3
"""One example does not show how a fault varies, so each channel may miss by this share of it."""


def _kind(part: Part) -> Part:
    return Part(part.pattern, 1.0, part.echo)


class _Moments:
    """A stretch, and what some patterns predict for it, on the first `size` features."""

    def __init__(
        self, features: Floats, wander: Floats, noise: int, own: dict[Part, Prediction]
    ) -> None:
        self.own, self.size, self.mean = own, features.shape[1], features.mean(axis=0)
        self._noise = noise * np.eye(self.size)
        # A few rows leave most directions empty, which is no evidence of calm.
        self.spread = self._noise + noise * stirring((features - self.mean) / np.sqrt(noise))
        self._play = noise * wander + (2 / len(features) + HEALTHY_PLAY) * self._noise
        self._stacked = [
            np.array([one[moment] for one in own.values()]).reshape(-1, self.size**power)
            for moment, power in enumerate((1, 2, 2))
        ]

    def predict_all(self, claims: Sequence[Claim]) -> Prediction:
        named = [{_kind(part): part.severity for part in claim} for claim in claims]
        severities = np.array([[claim.get(at, 0.0) for at in self.own] for claim in named])
        # A mild fault is no surer of its mean than a usual one.
        loose = np.where(severities > 0, np.maximum(severities, 1), 0)
        means, spreads, plays = self._stacked
        return Prediction(
            severities @ means,
            (severities**2 @ spreads).reshape(-1, self.size, self.size) + self._noise,
            (loose**2 @ plays).reshape(-1, self.size, self.size) + self._play,
        )

    def predict(self, claim: Claim) -> Prediction:
        return Prediction(*(moment[0] for moment in self.predict_all([claim])))


class BehaviourEvidence:
    severities = (0.18, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 5.6)
    entry = 0.5
    has_echoes = True
    patience = 1

    def __init__(
        self,
        space: FeatureSpace,
        signatures: Sequence[Signature],
        kinds: Sequence[Part],
        predict: Callable[[Part, int], Prediction],
        stretch: Stretch,
    ) -> None:
        self._space, self._signatures, self._predict = space, signatures, predict
        self._features, self._noise = space.features(stretch), stretch.noise
        self._leftovers: dict[Claim, Leftover] = {}
        self._leading = self._moments(SEARCHED_FEATURES, kinds)
        self._maturity = len(stretch.rows) / (len(stretch.rows) + HALF_WORTH_ROWS)
        examples = sorted(signature.examples for signature in signatures)[len(signatures) // 2]
        self._trust = SIGNATURE_WORTH * examples / (examples + 0.5)

    def _moments(self, size: int, kinds: Sequence[Part]) -> _Moments:
        size = min(size, self._features.shape[1])
        own = {kind: self._predict(kind, size) for kind in kinds}
        wander = self._space.wander[:size, :size]
        return _Moments(self._features[:, :size], wander, self._noise, own)

    def losses(self, claims: Sequence[Claim]) -> Floats:
        seen, trust, worth = self._leading, self._trust, STRETCH_WORTH * self._maturity
        mean, spread, play = seen.predict_all(claims)
        shape = (trust + worth) * log_determinant(spread + worth / trust * seen.spread)
        shape -= trust * log_determinant(spread)
        miss, volume = distance(seen.mean - mean, play)
        level = volume + LEVEL_WEIGHT * np.log1p(miss / LEVEL_TAIL)
        oddness = [sum(np.log(part.severity) ** 2 for part in sorted(claim)) for claim in claims]
        return np.asarray((shape + level + SEVERITY_COST * np.array(oddness)) / PRICE)

    def promising(self, claim: Claim, patterns: Sequence[int]) -> Sequence[int]:
        return patterns

    def doubt(self, claim: Claim, part: Part, gain: float) -> float:
        """Look only where this fault stands out from noise and the rest of the claim.

        There its axes must carry energy in the right proportions, and the mean must be in place.
        """
        seen, signature = self._leading, self._signatures[part.pattern]
        own, whole = seen.own[_kind(part)], seen.predict(claim)
        effect = part.severity**2 * (own.spread + np.outer(own.mean, own.mean))
        if np.trace(effect) < LEAST_EFFECT:
            return np.inf
        ratios, filters = relative_axes(effect, seen.predict(claim - {part}).spread)
        plain = ratios >= min(PLAIN_RATIO, ratios[-1])
        filters, weights = filters[:, plain], np.log(np.maximum(ratios[plain], 1.1))

        error, mean = (seen.mean - whole.mean) @ filters, part.severity * own.mean @ filters
        found = (seen.spread @ filters * filters).sum(axis=0) + (mean + error) ** 2
        predicted = (whole.spread @ filters * filters).sum(axis=0) + mean**2
        excess = np.log(found / predicted)
        uneven = np.cov(excess, aweights=weights, ddof=0)
        # Half or twice the amplitude of the best severity means that none of them fits.
        uneven += max(abs(np.average(excess, weights=weights)) - np.log(4), 0) ** 2
        miss = distance(error, filters.T @ whole.play @ filters)[0] / len(error)
        # One example says little about where the mean of a fault usually lies.
        misplaced = (1 - 0.8 / signature.examples) * np.log1p(miss) ** 2 / 2
        misfit = LEAST_MISFIT + uneven / (1 + signature.unevenness / 2) + misplaced
        return float(misfit / np.sqrt(max(gain, 1e-9) / self._maturity) / MOST_MISFIT)

    def leftover(self, claim: Claim) -> Leftover:
        if claim not in self._leftovers:
            self._leftovers[claim] = self._leftover(claim)
        return self._leftovers[claim]

    def _leftover(self, claim: Claim) -> Leftover:
        rows, size = self._features.shape
        seen = self._moments(size, sorted(map(_kind, claim)))
        mean, spread, play = seen.predict(claim)
        for part in sorted(claim):
            # The true severity lies between those tried.
            shift = part.severity / 10 * seen.own[_kind(part)].mean
            play += np.outer(shift, shift)
            if self._signatures[part.pattern].examples == 1:
                own = seen.own[_kind(part)]
                effect = self._space.channel_by_channel(own.spread + np.outer(own.mean, own.mean))
                play += (LONE_PLAY * max(part.severity, 1)) ** 2 * effect
        error, white = seen.mean - mean, whitener(spread + play)
        ratios, axes = np.linalg.eigh(white.T @ (seen.spread + np.outer(error, error)) @ white)
        by_channel = self._space.channel_shares((spread + play) @ white @ axes[:, -1])
        gains = outlier_odds(((self._features - mean) @ (white @ axes[:, -1])) ** 2, ratios[-1])
        return Leftover(float(ratios[-1]) / noise_edge(size, rows), by_channel, gains)

    def row_gains(self, claim: Claim, part: Part) -> Floats:
        size = self._leading.size
        means, spreads, plays = self._leading.predict_all([claim - {part}, claim])
        white = whitener(spreads + plays)
        misses = (((self._features[:, :size] - means[:, None]) @ white) ** 2).sum(axis=2)
        tails = (SIGNATURE_WORTH + size) / 2 * np.log1p(misses / SIGNATURE_WORTH)
        without, within = tails - np.log(white.diagonal(axis1=1, axis2=2)).sum(axis=1)[:, None]
        return np.asarray(without - within)

    def novelty(self, claim: Claim) -> Novelty:
        seen = self._leading
        usual = seen.spread.copy()
        for part in sorted(claim):
            signature = self._signatures[part.pattern]
            lifelong = signature.lifelong.along(signature.axes[:, : seen.size])
            usual += max(part.severity, 1) ** 2 * (lifelong.spread + seen.own[_kind(part)].spread)
        return _Usual(self._space, seen.mean, whitener(usual))


@dataclass(frozen=True)
class _Usual:
    """How the rows have behaved so far, to score later ones against."""

    space: FeatureSpace
    mean: Floats
    white: Floats

    def __call__(self, stretch: Stretch) -> Floats:
        errors = (self.space.features(stretch)[:, : len(self.mean)] - self.mean) @ self.white
        return np.asarray((errors**2).mean(axis=1) / NOVEL_RATIO)
