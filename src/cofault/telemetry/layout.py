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
        For each channel, the seconds for which a sample stands in for later ones; rows, if there
        is no `step`.
    periods
        For each channel, its usual number of rows from one sample to the next. Empty if all are 1.
    leeway
        The factor by which a run's step may differ from `step` and still be the same rate.
    ignored
        Columns of the training data that were left out, and so are no surprise later.
    """

    channels: tuple[Channel, ...]
    step: float | None
    holds: tuple[float, ...]
    periods: tuple[int, ...] = ()
    leeway: float = 1.3
    ignored: tuple[str, ...] = ()
