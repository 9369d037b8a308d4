"""What a model expects of telemetry."""

from dataclasses import dataclass

from cofault.telemetry.chunks import Channel


@dataclass(frozen=True)
class Layout:
    """The channels and rates of the training data.

    Attributes
    ----------
    step
        The usual seconds between rows, or None if the training data had no times.
    holds
        For each channel, the seconds for which a sample stands in for later ones.
    """

    channels: tuple[Channel, ...]
    step: float | None
    holds: tuple[float, ...]
