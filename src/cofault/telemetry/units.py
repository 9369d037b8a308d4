"""Units of measure: telling one from other text, and converting between two."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

# Pint takes half a second to load and reads almost any letters as a unit ("GT" is a gigatesla),
# so it only converts. This pattern decides what counts as a unit.
_ONE = (
    r"(?:[pnμumchk]?(?:V|A|W|Wh|Ah|VA|Pa|bar|m|s|g|N|Nm|T|J|Hz|Ω|[Oo]hms?|[lL]|rad|S|mol)"
    r"|[kMG](?:Hz|Pa|Wh?|VA|J|Ω|i?B|bps)|(?:°|[Dd]eg\.? ?)?[CF]|K|°|%|dB[a-zA-Z]{0,2}|G"
    r"|(?i:volts?|amps?|watts?|deg|degrees?|celsius|kelvin|rpm|psi[ag]?|barg|ppm|ppb|lux|lx|bytes?"
    r"|sec|seconds?|min|minutes?|h|hrs?|hours?|d|days?|ft|atm|torr|gpm|lbf?|bps|mph))\^?-?[23]?"
)
_UNIT = re.compile(rf"{_ONE}(?:[/·*. ]{_ONE})*")
_SPELLINGS = {"c": "degC", "f": "degF", "°": "degree", "%": "percent", "amps": "A", "hrs": "h"}


@lru_cache(maxsize=1024)
def is_unit(text: str) -> bool:
    return _UNIT.fullmatch(unicodedata.normalize("NFKC", text)) is not None


def conversion(unit: str | None, target: str | None) -> tuple[float, float] | None:
    """Return the scale and offset from `unit` to `target`, or None if there are none.

    An unstated unit is taken to be the other one.
    """
    if unit is None or target is None or _plain(unit) == _plain(target):
        return 1.0, 0.0
    return _by_pint(_plain(unit), _plain(target))


def _plain(unit: str) -> str:
    unit = unicodedata.normalize("NFKC", unit).strip()
    unit = re.sub(r"^(°|[Dd]eg\.?) ?(?=[CF]$)", "", unit)
    unit = _SPELLINGS.get(unit.casefold(), unit)
    unit = unit.lower() if re.fullmatch(r"[A-Za-z]{4,}", unit) and unit.istitle() else unit
    return re.sub(r"(?<=[a-zA-Z])([23])\b", r"^\1", unit)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def _by_pint(unit: str, target: str) -> tuple[float, float] | None:
    # Pint evaluates arithmetic in a unit, so it gets none but small powers.
    if re.search(r"\d", re.sub(r"\^-?[23](?![\d^*])", "", f"{unit} {target}")):
        return None
    registry = _registry()
    try:
        zero, one, two = (registry.Quantity(x, unit).to(target).magnitude for x in (0, 1, 2))
    except Exception:  # Its parser raises errors of many kinds on text that is no unit.
        return None
    linear = abs(two - 2 * one + zero) < 1e-9 * abs(one - zero)
    return (float(f"{one - zero:.12g}"), float(zero)) if linear else None
