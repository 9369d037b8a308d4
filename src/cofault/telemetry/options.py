"""What the user says about how to read."""

from dataclasses import dataclass
from pathlib import Path

from cofault.telemetry.chunks import Channel


@dataclass(frozen=True)
class Options:
    """The arguments of `read` that apply to every table.

    `known` are a model's channels, which settle whether a column holds numbers or states.
    """

    time: str | None = None
    run: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    time_format: str | None = None
    xtce: Path | None = None
    known: tuple[Channel, ...] = ()
