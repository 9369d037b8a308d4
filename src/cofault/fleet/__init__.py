"""Many files at once: on this machine's cores, or on a Dask cluster."""

from cofault.fleet.results import Results, Unreadable
from cofault.fleet.rounds import diagnose, evaluate

__all__ = ["Results", "Unreadable", "diagnose", "evaluate"]
