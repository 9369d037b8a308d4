"""Which of a run's channels are which of a model's, and in what units and states."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cofault.phrases import listing
from cofault.telemetry.chunks import Channel
from cofault.telemetry.columns.cells import state_key
from cofault.telemetry.columns.mixed import as_numbers
from cofault.telemetry.names import key, stem
from cofault.telemetry.units import conversion
from cofault.types import Floats, Ints

_SPELLINGS: tuple[Callable[[str], str], ...] = (str, key, stem)


def pair_names(wanted: Sequence[str], found: Sequence[str]) -> dict[int, int]:
    """Pair positions by the very name, then by its key, then without its unit; never in doubt."""
    pairs: dict[int, int] = {}
    for spell in _SPELLINGS:
        taken = set(pairs.values())
        ours = {at: spell(name) for at, name in enumerate(wanted) if at not in pairs}
        theirs = {at: spell(name) for at, name in enumerate(found) if at not in taken}
        counts = Counter(ours.values()), Counter(theirs.values())
        places = {name: at for at, name in theirs.items()}
        pairs |= {at: places[n] for at, n in ours.items() if counts[0][n] == counts[1][n] == 1}
    return pairs


@dataclass(frozen=True)
class Match:
    """Channel i of the model is column `sources[i]` of the run, or is absent if that is -1."""

    sources: Ints | None
    recode: dict[int, Callable[[Floats], Floats]]
    notes: tuple[str, ...]
    extra: tuple[str, ...]
    shared: int

    def apply(self, values: Floats) -> Floats:
        if self.sources is None:
            return values
        values = np.take(values, self.sources, axis=1)
        values[:, self.sources < 0] = np.nan
        for at, recode in self.recode.items():
            values[:, at] = recode(values[:, at])
        return values


@lru_cache(maxsize=16)
def match(wanted: tuple[Channel, ...], found: tuple[Channel, ...]) -> Match:
    """Work out once what holds for all the runs of a file."""
    pairs = pair_names([c.name for c in wanted], [c.name for c in found])
    sources = np.full(len(wanted), -1)
    recode, notes = {}, []
    for at, source in pairs.items():
        ours, theirs = wanted[at], found[source]
        # A header in capitals is common, and a change from milli to mega is not.
        alike = (theirs.unit or "").casefold() == (ours.unit or "").casefold()
        scale = (1.0, 0.0) if alike else conversion(theirs.unit, ours.unit)
        if ours.states:
            recode[at] = _state_map(ours.states, theirs.states)
        elif theirs.states and np.isnan(as_numbers(theirs.states)).all():
            notes.append(f"{ours.name} was not checked: it holds text where numbers were learnt")
            continue
        elif scale is None:
            notes.append(f"{ours.name} was not checked: {theirs.unit} is no form of {ours.unit}")
            continue
        elif theirs.states:
            recode[at] = _number_map(as_numbers(theirs.states) * scale[0] + scale[1])
            notes.append(f"cells of {theirs.name} that are not numbers count as missing")
        elif scale != (1, 0):
            recode[at] = np.polynomial.Polynomial(scale[::-1])
            notes.append(f"{theirs.name} was converted from {theirs.unit} to {ours.unit}")
        sources[at] = source
    if absent := [channel.name for at, channel in enumerate(wanted) if at not in pairs]:
        notes.append(f"missing, and so not checked: {listing(absent, 40)}")
    extra = tuple(found[at].name for at in sorted(set(range(len(found))) - set(pairs.values())))
    same = not recode and np.array_equal(sources, np.arange(len(found)))
    return Match(None if same else sources, recode, tuple(notes), extra, int((sources >= 0).sum()))


def _number_map(numbers: Floats) -> Callable[[Floats], Floats]:
    """Map a run's codes to the numbers that its states spell."""
    return lambda codes: np.append(numbers, np.nan)[np.nan_to_num(codes, nan=-1).astype(int)]


def _state_map(ours: Sequence[str], theirs: Sequence[str]) -> Callable[[Floats], Floats]:
    """Map a run's codes, or its numbers if it has no states, to a model's. Unknown is -1."""
    known = {state_key(state): at for at, state in enumerate(ours)}

    def recode(values: Floats) -> Floats:
        unique, places = np.unique(values, return_inverse=True)
        present = unique[~np.isnan(unique)]
        texts = (theirs[int(value)] if theirs else f"{value:g}" for value in present)
        return np.array([*(known.get(state_key(text), -1) for text in texts), np.nan])[places]

    return recode
