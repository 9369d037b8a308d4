"""Numbers and lists as people read them."""

import math
from collections.abc import Sequence
from datetime import datetime

from cofault.findings import Time
from cofault.phrases import listing


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(names: Sequence[str], at_most: int = 5) -> str:
    """A table's cell has less room than a message."""
    return listing(names, at_most)


def bare(channel: str) -> str:
    """Drop the unit from a header such as `power [W]`; it is shown beside the values."""
    from cofault.telemetry.names import split_unit

    return split_unit(channel)[0]


def percent(rate: float | None, otherwise: str = "-") -> str:
    """Never round to 0% or 100%, which would claim "never" or "always"."""
    if rate is None:
        return otherwise
    return f"{rate:.0%}" if rate in (0, 1) else f"{min(max(rate, 0.001), 0.999):.1%}"


def decimal(score: float | None) -> str:
    return "-" if score is None else f"{score:.3f}"


def quantity(value: float, unit: str | None = None, *, digits: int = 3) -> str:
    """Keep at least `digits` significant ones, with an exponent only for extreme sizes."""
    if 1e-4 <= abs(value) < 1e12:
        text = f"{value:.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    else:
        text = f"{value:.{digits}g}"
    return f"{text} {unit}" if unit else text


def moment(time: Time) -> str:
    if isinstance(time, datetime):
        stamp = time.replace(tzinfo=None).isoformat(" ")
        return (stamp.rstrip("0") if time.microsecond else stamp) + (" UTC" if time.tzinfo else "")
    return f"t={time:.12g}"


def duration(seconds: float) -> str:
    for unit, length in (("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{seconds:.3g} s"


def printable(text: str) -> str:
    """Spell out control characters, such as line breaks and escape codes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
