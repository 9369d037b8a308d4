"""Name and confirm: the cheapest set of patterns that explains a stretch, and each one's doubt."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cofault.methods.superposition.libraries.base import Claim, Evidence, Part

MOST_AT_ONCE = 6
ECHO_PRICE = 0.5
_TUNED, _KEPT = 3, 2


@dataclass(frozen=True)
class Candidate:
    """A part of the best claim.

    Attributes
    ----------
    gain
        How much worse the fit is without it, in prices of one name.
    doubt
        More than 1 if its own signature is not there.
    rivals
        Patterns that fit almost as well in its place.
    """

    part: Part
    gain: float
    doubt: float
    rivals: tuple[int, ...]


@dataclass(frozen=True)
class Judgement:
    """The best claim. `near_misses` would improve it, but not by their price."""

    claim: Claim
    cost: float
    candidates: tuple[Candidate, ...]
    near_misses: tuple[int, ...]


def judge(
    evidence: Evidence, patterns: Sequence[Sequence[int]], prices: Mapping[int, float]
) -> Judgement:
    """Find the best claim by a beam search, and weigh each of its parts.

    `patterns` holds the faults of each pattern; no claim names a fault twice. A pattern costs one
    for each of its faults, unless `prices` says otherwise. The search starts from those.
    """
    search = _Search(evidence, patterns, prices)
    claim = search.best(frozenset(map(Part, prices)))
    candidates = tuple(search.weigh(claim, part) for part in sorted(claim) if not part.echo)
    near_misses = search.additions(claim, evidence.entry, search.loss(claim))
    return Judgement(claim, search.cost(claim), candidates, near_misses)


class _Search:
    def __init__(
        self, evidence: Evidence, patterns: Sequence[Sequence[int]], prices: Mapping[int, float]
    ) -> None:
        self._evidence = evidence
        self._faults = [set(faults) for faults in patterns]
        self._prices = [prices.get(at, len(faults)) for at, faults in enumerate(patterns)]
        self._losses: dict[Claim, float] = {}

    def best(self, start: Claim) -> Claim:
        cleared = [start - {part} | {part._replace(echo=True)} for part in start]
        starts = [start, *cleared] if self._evidence.has_echoes else [start]
        beam = self._cheapest({frozenset(), start, *map(self._tuned, starts)})[: 1 + _KEPT]
        best, idle_steps = beam[0], 0
        while beam and idle_steps < self._evidence.patience:
            grown = self._cheapest({new for claim in beam for new in self._grown(claim)})
            tuned = self._cheapest({self._tuned(claim) for claim in grown[:_TUNED]})
            if tuned and self.cost(tuned[0]) < self.cost(best):
                best, beam, idle_steps = tuned[0], tuned[:_KEPT], 0
            else:
                # Faults can explain together what none pays for alone.
                idle_steps += not grown or self.loss(grown[0]) >= min(map(self.loss, beam))
                beam = grown[:_KEPT]
        return best

    def weigh(self, claim: Claim, part: Part) -> Candidate:
        rest = claim - {part}
        gain = self.loss(rest) - self.loss(claim)
        close = self.additions(rest, part.severity, self.loss(claim) + min(1.0, gain / 2))
        rivals = tuple(pattern for pattern in close if pattern != part.pattern)
        return Candidate(part, gain, self._evidence.doubt(claim, part, gain), rivals)

    def additions(self, claim: Claim, severity: float, most_loss: float) -> tuple[int, ...]:
        """Return the few patterns that, added to a claim, bring its loss below `most_loss`."""
        grown = self._cheapest(self._grown(claim, severity))[:_TUNED]
        return tuple(p.pattern for new in grown if self.loss(new) < most_loss for p in new - claim)

    def loss(self, claim: Claim) -> float:
        self._measure([claim])
        return self._losses[claim]

    def cost(self, claim: Claim) -> float:
        prices = (ECHO_PRICE if part.echo else self._prices[part.pattern] for part in sorted(claim))
        return self._losses[claim] + sum(prices)

    def _grown(self, claim: Claim, severity: float | None = None) -> list[Claim]:
        if len(claim) >= MOST_AT_ONCE:
            return []
        named = set().union(*(self._faults[part.pattern] for part in claim))
        free = [at for at, faults in enumerate(self._faults) if not faults & named]
        free = list(self._evidence.promising(claim, free))
        return [claim | {Part(at, severity or self._evidence.entry)} for at in free]

    def _tuned(self, claim: Claim) -> Claim:
        """Step each part in turn to its best severity, or drop it."""
        severities = self._evidence.severities
        for part in sorted(claim):
            rest, previous = claim - {part}, None
            while claim != previous:
                (now,) = claim - rest
                at = severities.index(now.severity)
                near = severities[max(at - 1, 0) : at + 2]
                options = [rest | {part._replace(severity=severity)} for severity in near]
                previous, claim = claim, self._cheapest(options)[0]
            claim = self._cheapest([rest, claim])[0]
        return claim

    def _cheapest(self, claims: Iterable[Claim]) -> list[Claim]:
        ordered = sorted(claims, key=sorted)
        self._measure(ordered)
        return sorted(ordered, key=self.cost)

    def _measure(self, claims: Sequence[Claim]) -> None:
        if new := [claim for claim in claims if claim not in self._losses]:
            self._losses.update(zip(new, self._evidence.losses(new).tolist(), strict=True))
