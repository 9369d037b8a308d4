"""PCA and ICA process monitors, with their control limits and channel contributions."""

from typing import TYPE_CHECKING, Any

from cofault.monitors.limits import kernel_limit, spe_limit, t2_limit

if TYPE_CHECKING:
    from cofault.monitors.estimators import ICAMonitor, PCAMonitor

__all__ = ["ICAMonitor", "PCAMonitor", "kernel_limit", "spe_limit", "t2_limit"]


def __getattr__(name: str) -> Any:
    # A diagnosis uses this package too, and must not wait for scikit-learn.
    if name in ("ICAMonitor", "PCAMonitor"):
        from cofault.monitors import estimators

        return getattr(estimators, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
