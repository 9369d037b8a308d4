"""The mass function: what one source makes of the hypotheses."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cofault.errors import InputError
from cofault.evidence.frame import (
    Frame,
    Subset,
    as_frame,
    bits_of,
    check_partition,
    members,
    names_of,
)
from cofault.evidence.kernels import Focal, aligned, merged
from cofault.phrases import listing
from cofault.types import Bools, Floats

PerCase: TypeAlias = Any
"""A float for a single case; an array with one entry for each case of a batch."""

_TOLERANCE = 1e-6
_TINY = 1e-12


class Mass:
    """A mass function, or a batch of them over one frame. No method changes it.

    Parameters
    ----------
    frame
        The names of up to 64 hypotheses, of which exactly one is true.
    masses
        By subset, its mass. A subset is a name, a tuple or frozenset of names, or `...` for the
        whole frame. If any mass is an array, this is a batch with a case for each entry, and every
        answer is an array over the cases. Each case's masses must sum to one.

    Attributes
    ----------
    cases
        The size of the batch, or None for a single case.
    """

    __slots__ = ("cases", "focal", "frame")

    frame: Frame
    focal: Focal
    cases: int | None

    def __init__(self, frame: Iterable[str], masses: Mapping[Any, ArrayLike]) -> None:
        self.frame = as_frame(frame)
        sets = np.array([bits_of(self.frame, subset) for subset in masses], np.uint64)
        values = _numbers(masses.values(), "masses")
        self.cases = values.shape[1] if values.ndim == 2 else None
        values = values if values.ndim == 2 else values[:, None]
        if values[sets == 0].any():
            raise InputError("the empty set can have no mass")
        total = values.sum(axis=0)
        if len(wrong := np.flatnonzero(np.abs(total - 1) > _TOLERANCE)):
            where = "" if self.cases is None else f" in case {wrong[0]}"
            raise InputError(f"masses must sum to 1, not {total[wrong[0]]:.7g}{where}")
        values /= np.where(np.abs(total - 1) > _TINY, total, 1)
        self.focal = merged(sets[sets > 0], values[sets > 0])

    @classmethod
    def vacuous(cls, frame: Iterable[str]) -> Self:
        """Return total ignorance."""
        return cls(frame, {...: 1})

    @classmethod
    def stack(cls, masses: Sequence["Mass"]) -> "Mass":
        """Join single cases or batches into one batch."""
        focals = in_one_frame(masses)
        sets = np.unique(np.concatenate([focal.sets for focal in focals]))
        ends = np.cumsum([focal.values.shape[1] for focal in focals]).tolist()
        values = np.zeros((len(sets), ends[-1]))
        for focal, start, end in zip(focals, [0, *ends], ends, strict=False):
            values[np.searchsorted(sets, focal.sets), start:end] = focal.values
        return unchecked(masses[0].frame, Focal(sets, values), ends[-1])

    def case(self, at: int) -> "Mass":
        """Return one case of a batch."""
        return unchecked(self.frame, Focal(self.focal.sets, self.focal.values[:, [at]]), None)

    def to_dict(self) -> dict[tuple[str, ...], PerCase]:
        """Return the mass of each subset that has any."""
        return {
            names_of(self.frame, int(bits)): per_case(values.copy(), self.cases)
            for bits, values in zip(*self.focal, strict=True)
            if values.any()
        }

    def __repr__(self) -> str:
        if self.cases is None and len(self.focal.sets) <= 32:
            return f"Mass({self.frame}, {self.to_dict()})"
        batch = "" if self.cases is None else f", {self.cases} cases"
        return f"<Mass over {listing(self.frame)}: {len(self.focal.sets)} sets{batch}>"

    def mass(self, subset: Subset) -> PerCase:
        """Return the mass given to exactly this subset."""
        return self._total(self.focal.sets == self._bits(subset))

    @property
    def ignorance(self) -> PerCase:
        """The mass on the whole frame. Read it beside any decision."""
        return self.mass(...)

    def belief(self, subset: Subset) -> PerCase:
        """Return the mass that implies the subset."""
        return self._total(self.focal.sets & ~self._bits(subset) == 0)

    def plausibility(self, subset: Subset) -> PerCase:
        """Return the mass that does not rule the subset out."""
        return self._total(self.focal.sets & self._bits(subset) != 0)

    def discount(self, reliability: ArrayLike) -> "Mass":
        """Keep the share `reliability` of each mass, and move the rest to the whole frame."""
        (kept,) = _numbers([reliability], "reliabilities")
        if (kept > 1).any():
            raise InputError(f"a reliability lies between 0 and 1, not {kept.max():g}")
        cases = batch_size([self.cases, len(kept) if kept.ndim else None])
        own = Focal(self.focal.sets, self.focal.values * kept)
        return unchecked(self.frame, with_ignorance(self.frame, own, 1 - kept), cases)

    def refine(self, parts: Mapping[str, Iterable[str]]) -> "Mass":
        """Split each hypothesis into the finer ones that `parts` lists for it."""
        check_partition(self.frame, (bits_of(self.frame, name) for name in parts))
        finer = {name: [p] if isinstance(p, str) else as_frame(p) for name, p in parts.items()}
        frame = as_frame(fine for part in finer.values() for fine in part)
        return self._carried(frame, [bits_of(frame, finer[name]) for name in self.frame])

    def coarsen(self, parts: Mapping[str, Iterable[str]]) -> "Mass":
        """Merge the hypotheses that `parts` lists under each new name.

        A mass goes to all the parts that its subset touches, which keeps their belief and
        plausibility.
        """
        bits = {name: bits_of(self.frame, part) for name, part in parts.items()}
        check_partition(self.frame, bits.values())
        frame = as_frame(parts)
        owners = ([n for n in frame if bits[n] >> at & 1] for at in range(len(self.frame)))
        return self._carried(frame, [bits_of(frame, owner) for owner in owners])

    def pignistic(self) -> Floats:
        """Share each mass equally. Return (hypotheses,) probabilities, or (cases, hypotheses)."""
        return self._shared(np.ones((len(self.frame), 1)))

    def prbp(self) -> Floats:
        """Share each mass in proportion to Bel / (1 − Pl). The shape is that of `pignistic`.

        This makes near certainty of the faintest hint, so read `ignorance` beside it.
        """
        sets, values = self.focal
        alone = np.bitwise_count(sets) == 1
        odds = [
            (values[holds & alone].sum(axis=0) + _TINY) / (values[~holds].sum(axis=0) + _TINY)
            for holds in members(sets, len(self.frame))
        ]
        return self._shared(np.array(odds))

    def decide(self, by: Literal["pignistic", "prbp"] = "pignistic") -> Any:
        """Return the most probable hypothesis, or an array of them. The first wins a tie."""
        if by not in ("pignistic", "prbp"):
            raise InputError(f"decide by 'pignistic' or 'prbp', not {by!r}")
        best = getattr(self, by)().argmax(axis=-1)
        return self.frame[best] if self.cases is None else np.array(self.frame)[best]

    def _bits(self, subset: Subset) -> np.uint64:
        return np.uint64(bits_of(self.frame, subset))

    def _total(self, chosen: Bools) -> PerCase:
        return per_case(np.minimum(self.focal.values[chosen].sum(axis=0), 1), self.cases)

    def _shared(self, weights: Floats) -> Floats:
        sets, values = self.focal
        pairs = list(zip(members(sets, len(self.frame)), weights, strict=True))
        totals = np.zeros((len(sets), weights.shape[1]))
        for holds, weight in pairs:
            totals[holds] += weight
        each = values / totals
        shares = np.array([weight * each[holds].sum(axis=0) for holds, weight in pairs]).T
        return np.asarray(shares[0] if self.cases is None else shares)

    def _carried(self, frame: Frame, images: list[int]) -> "Mass":
        """Move to another frame, in which hypothesis i becomes the set `images[i]`."""
        parts = members(self.focal.sets, len(self.frame)) * np.array(images, np.uint64)[:, None]
        return unchecked(frame, merged(np.bitwise_or.reduce(parts), self.focal.values), self.cases)


def unchecked(frame: Frame, focal: Focal, cases: int | None) -> Mass:
    """Wrap what the library computed itself. A single case drops the sets that have no mass."""
    if cases is None:
        kept = focal.values[:, 0] > 0
        focal = Focal(focal.sets[kept], focal.values[kept])
    mass = Mass.__new__(Mass)
    mass.frame, mass.focal, mass.cases = frame, focal, cases
    return mass


def with_ignorance(frame: Frame, focal: Focal, more: Floats) -> Focal:
    """Add mass to the whole frame."""
    whole = np.array([bits_of(frame, ...)], np.uint64)
    sets, values = aligned(focal, Focal(whole, np.reshape(more, (1, -1))))
    return Focal(sets, values[0] + values[1])


def in_one_frame(masses: Sequence[Mass]) -> list[Focal]:
    """Return each one's focal sets, with the hypotheses in the order of the first."""
    if not masses:
        raise InputError("at least one mass function is needed")
    for mass in masses:
        if not isinstance(mass, Mass):
            raise InputError(f"expected a Mass for each source, not a {type(mass).__name__}")
    frame = masses[0].frame
    for mass in masses:
        if mass.frame != frame and set(mass.frame) != set(frame):
            raise InputError(
                f"the frames differ: ({listing(frame)}) and ({listing(mass.frame)});"
                " refine or coarsen them to one"
            )
    return [
        m.focal
        if m.frame == frame
        else m._carried(frame, [bits_of(frame, name) for name in m.frame]).focal
        for m in masses
    ]


def batch_size(sizes: Iterable[int | None]) -> int | None:
    """Return the size that the batches share. A single case goes with any batch."""
    distinct = sorted({size for size in sizes if size is not None})
    if len(distinct) > 1:
        raise InputError(f"the batches differ in size: {distinct[0]} and {distinct[-1]} cases")
    return distinct[0] if distinct else None


def per_case(values: Floats, cases: int | None) -> PerCase:
    return float(values[0]) if cases is None else values


def _numbers(given: Iterable[ArrayLike], what: str) -> Floats:
    """Return (given,) numbers, or (given, cases) if any of them is an array."""
    try:
        arrays = [np.asarray(number, float) for number in given]
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers: {error}") from None
    if any(array.ndim > 1 for array in arrays):
        raise InputError(f"{what} must be numbers, or flat arrays with one for each case")
    cases = batch_size(len(array) for array in arrays if array.ndim)
    values = np.array(arrays if cases is None else np.broadcast_arrays(*arrays))
    if not (valid := np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"{what} lie between 0 and 1, not {values[~valid][0]:g}")
    return values
