"""Cells of text to numbers, or to codes for a few recurring values."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from cofault.errors import InputError
from cofault.telemetry.forms.grid import telling
from cofault.telemetry.units import conversion, is_unit
from cofault.types import Ints

ENDLESS = 1e37
"""No number is larger. Instruments write 9.9e37, or the largest float, for an overflow."""

T = TypeVar("T", bound=Hashable)

_HEALTH = ("", "0", "false", "na", "none", "healthy", "normal", "nominal", "ok")
_BLANK = r"|nan|null|n/a|<na>|nat|[-–—?]+|#(n/a|[a-z/0]+[!?]|#+)"
_NO_NUMBER = rf"(?i)^({_BLANK}|na|none|nil|missing|no data|undefined|\.)$"
_WORD = re.compile(r"(?i)(?!(inf|infinity|true|false)$)[a-z]\w*([ -][a-z]\w*)*")
_INFINITE = r"(?i)^[-+−]?(inf|infinity|∞)$"
_WORTH_POLARS = 2_000
"""For fewer cells, Python is done before Polars has planned the work."""
_ESCAPES = re.compile(r"\x1b\[[\d;]*m|[\0-\x1f\x7f\u200b\ufeff]")


def clean(cell: Any) -> str:
    """Spell one cell as plain text on one line. Whatever stands for a blank becomes empty."""
    if isinstance(cell, list):
        cell = "+".join(map(str, cell))
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    text = " ".join(_ESCAPES.sub(lambda found: " " * found[0].isspace(), text).split())
    return "" if re.fullmatch(_BLANK, text, re.IGNORECASE) else text


def state_key(state: str) -> str:
    """Return what two spellings of one state have in common."""
    return unicodedata.normalize("NFKC", state).casefold().rstrip(".")


def fault_set(text: str) -> frozenset[str]:
    """Return the names in `A+B`. A word for health is no name."""
    return frozenset(n for n in map(str.strip, text.split("+")) if n.casefold() not in _HEALTH)


class Codes(Generic[T]):
    """Numbers the meanings of a column's cells in order of appearance. A meaning of None is -1."""

    def __init__(self, meaning: Callable[[str], T | None]) -> None:
        self._meaning = meaning
        self.known: dict[T, int] = {}
        self.spellings: list[str] = []

    def encode(self, cells: pl.Series) -> Ints:
        if cells.dtype.is_nested():
            cells = pl.Series([clean(cell) for cell in cells.to_list()])
        if len(cells) <= _WORTH_POLARS:
            listed = cells.to_list()
            found = {cell: self._code(clean(cell)) for cell in dict.fromkeys(listed)}
            return np.fromiter(map(found.__getitem__, listed), np.int32, len(listed))
        stretches = cells.rle().struct.unnest()
        values = stretches["value"]
        unique = values.unique(maintain_order=True)
        codes = [self._code(clean(cell)) for cell in unique.to_list()]
        if len(unique) < len(values):
            codes = values.replace_strict(unique, codes, return_dtype=pl.Int32).to_numpy()  # type: ignore[assignment]
        return np.repeat(np.asarray(codes, np.int32), stretches["len"].to_numpy())

    def _code(self, text: str) -> int:
        meaning = self._meaning(text)
        if meaning is None:
            return -1
        if meaning not in self.known:
            self.known[meaning] = len(self.known)
            self.spellings.append(text)
        return self.known[meaning]


def written(cells: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Return the cells as trimmed text, null wherever they say that there is no number."""
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    text = cells.cast(pl.String).str.normalize("NFKC").str.strip_chars()
    return text.set(text.str.contains(_NO_NUMBER) | text.is_in(list(missing)), None)


def is_plainly_states(cells: pl.Series, missing: Sequence[str]) -> bool:
    """Whether a column holds only a few words, such as ON and OFF, and so needs no closer look."""
    if cells.dtype != pl.String or cells.n_unique() >= 10:
        return False
    distinct = set((cells if len(cells) <= _WORTH_POLARS else cells.unique()).to_list()) - {None}
    words = [text for text in distinct if text not in missing and not re.match(_NO_NUMBER, text)]
    return bool(words) and all(map(_WORD.fullmatch, words))


def decimal_mark(samples: Iterable[pl.Series]) -> str | None:
    """Return `.` or `,` if the samples show the one to be the decimal mark and not the other."""
    shown = set()
    for cells in samples:
        if cells.dtype.is_float() and (cells != cells.round()).any():
            shown.add(".")
        elif cells.dtype == pl.String:
            digits = cells.str.extract(r"^\s*[-+−(]?([\d.,]+)(?:[^\d.,:/]|$)")
            for mark in ".,":
                if digits.str.contains(telling(mark)).any():
                    shown.add(mark)
    return shown.pop() if len(shown) == 1 else None


@dataclass(frozen=True)
class Numerals:
    """How a column writes its numbers, and the unit that they are wanted in."""

    mark: str = "."
    unit: str | None = None

    @classmethod
    def of(
        cls, sample: pl.Series, usual_mark: str | None, unit: str | None, *, sure: bool = False
    ) -> "Numerals | None":
        """Study some cells that `written` returned.

        Return None if they are mostly words, unless their column is `sure` to be numeric.
        """
        sample = sample.filter(~sample.str.contains(_INFINITE))
        mark = decimal_mark([sample]) or usual_mark
        numbers, suffixes = _split(sample, mark or ".")
        counts = sorted(suffixes.filter(numbers.is_not_null()).drop_nulls().value_counts().rows())
        # Words after every number are a unit, unless they are one message such as `503 No Reply`.
        spaces = sample[0].count(" ") if len(sample) > 1 else 0
        worded = spaces == 1 or (spaces > 1 and sample.n_unique() > 1)
        units = [s for s, n in counts if is_unit(s) or (worded and n == len(sample))]
        readable = numbers.is_not_null() & (suffixes.is_null() | suffixes.is_in(units))
        if not sure and 2 * readable.sum() < len(sample):
            return None
        bare = sample.filter(suffixes.is_null() & (numbers != 0))
        if units and len(bare) and unit is None:
            raise InputError(
                f"{sample.name} has {bare[0]!r} beside numbers in {units[0]};"
                " give the unit in every cell, or in the header"
            )
        if mark is None and len(doubtful := sample.filter(sample.str.contains(r"\d,\d"))):
            if sample.str.contains(r"\d\.\d").any():
                return cls(".", unit)
            raise InputError(
                f"the comma in {doubtful[0]!r} in {sample.name} may mark decimals or thousands;"
                " export the numbers without thousands separators, or with a decimal point"
            )
        return cls(mark or ".", unit or min(units, key=len, default=None))

    def read(self, text: pl.Series) -> pl.Series:
        """Return the numbers in cells that `written` returned; null where there is none."""
        bare = text.str.strip_suffix(f" {self.unit}") if self.unit else text
        pointed = bare if self.mark == "." else bare.str.replace_many([",", "."], [".", ","])
        numbers = pointed.cast(pl.Float64, strict=False)
        odd = (numbers.is_null() & text.is_not_null()).arg_true()
        if odd.is_empty():
            return numbers
        found, suffixes = _split(text.gather(odd), self.mark)
        scales: dict[str | None, tuple[float, float]] = {None: (1.0, 0.0)}
        for suffix in suffixes.filter(found.is_not_null()).drop_nulls().unique().sort():
            if suffix != self.unit and not (self.unit and is_unit(suffix)):
                continue
            if (scale := conversion(suffix, self.unit)) is None:
                raise InputError(
                    f"{text.name} mixes {suffix} and {self.unit}, which do not convert"
                )
            scales[suffix] = scale
        factor, offset = (
            suffixes.replace_strict(list(scales), list(part), default=None)
            for part in zip(*scales.values(), strict=True)
        )
        return numbers.scatter(odd, found * factor + offset)


def _split(text: pl.Series, mark: str) -> tuple[pl.Series, pl.Series]:
    """Split each cell into a number and the text that follows it."""
    thousands = "[,' ]" if mark == "." else "[.' ]"
    number = rf"[+-]?(?:\d{{1,3}}(?:{thousands}\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    signed = (
        text.str.replace(r"^[−–]", "-")
        .str.replace(r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$", "-${1}${2}")
        .str.replace(r"(?i)^true$", "1")
        .str.replace(r"(?i)^false$", "0")
    )
    parts = signed.str.extract_groups(rf"^({number})\s*([^\d\s.,:/+-].*)?$").struct.unnest()
    digits = parts["1"].str.replace_all(thousands, "").str.replace(",", ".")
    numbers = digits.cast(pl.Float64, strict=False)
    hexadecimal = text.str.extract(r"^0[xX]([0-9a-fA-F]{1,15})$").str.to_integer(base=16)
    plain = hexadecimal.is_null()
    return numbers.zip_with(plain, hexadecimal.cast(pl.Float64)), parts["2"].set(~plain, None)
