"""Column names as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import translate
from functools import lru_cache

from cofault.telemetry.units import is_unit

# Spacing does not count, except between digits: `T_1_2` is not `T12`. Nor does a hyphen
# inside a word, but the sign of `panel -Y` does.
_SPACING = re.compile(r"(?<![\d\s_])[\s_]+|[\s_]+(?![\d\s_])|(?<=[^\W_])-(?=[^\W\d_])")
_BRACKETS = re.compile(r"(.*\S)\s*[(\[]\s*([^()\[\]]+?)\s*[)\]]")


@lru_cache(maxsize=2**16)
def key(name: str) -> str:
    """Return what is left of a name without its letter case and spacing."""
    folded = re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", name).casefold())
    return _SPACING.sub("", folded.strip("_"))


@lru_cache(maxsize=2**16)
def split_unit(name: str) -> tuple[str, str | None]:
    """Split `Vbat (V)` into `Vbat` and `V`. The brackets of `T (inlet)` hold no unit."""
    found = _BRACKETS.fullmatch(unicodedata.normalize("NFKC", name[-200:]))
    return (found[1], found[2]) if found and is_unit(found[2]) else (name, None)


@lru_cache(maxsize=2**16)
def stem(name: str) -> str:
    """Return the key of a name without its unit."""
    return key(split_unit(name)[0])


@lru_cache(maxsize=2**16)
def words(name: str) -> str:
    """Return the words of a name in lower case: `rxCount_2` gives `rx count 2`."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", split_unit(name)[0])).lower()


def named(columns: Iterable[str], wanted: Sequence[str]) -> str | None:
    """Return the column that bears the earliest of the `wanted` stems."""
    found = [column for column in columns if stem(column) in wanted]
    return min(found, key=lambda column: wanted.index(stem(column)), default=None)


def matching(columns: Sequence[str], globs: Iterable[str]) -> list[str]:
    """Return the columns that fit any glob: as it is typed, or failing that, loosely."""
    found = {column for glob in globs for column in _fitting(tuple(columns), glob)}
    return [column for column in columns if column in found]


@lru_cache(maxsize=64)
def _fitting(columns: tuple[str, ...], glob: str) -> list[str]:
    if glob in columns:
        return [glob]
    loose = key(glob)
    typed, fits = (re.compile(translate(pattern)).match for pattern in (glob, loose))
    return [*filter(typed, columns)] or [
        c for c in columns if loose in (key(c), stem(c)) or fits(key(c))
    ]


def distinct(names: Iterable[str]) -> list[str]:
    """Give every column a name of its own, on one line."""
    taken: dict[str, int] = {}
    for position, given in enumerate(names, 1):
        name = first = _tidy(given) or f"column_{position}"
        while name in taken:
            taken[first] += 1
            name = f"{first}_{taken[first]}"
        taken[name] = 1
    return list(taken)


@lru_cache(maxsize=2**16)
def _tidy(name: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", name).encode(errors="replace").decode().split())
    # Polars takes `*` and `^...$` for patterns wherever it meets them.
    return re.sub(r"^(\*|\^.*\$)$", r"(\1)", text)


def is_nameless(column: str) -> bool:
    """Whether the column had no name until `distinct` gave it one."""
    return re.fullmatch(r"column_\d+", column) is not None
