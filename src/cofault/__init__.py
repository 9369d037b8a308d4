"""Names the faults in telemetry, also when several strike at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cofault.errors import CofaultError, InputError, ModelFileError
from cofault.findings import ChannelEvidence, Diagnoses, Diagnosis, Finding

if TYPE_CHECKING:
    from cofault import report
    from cofault.model import Model, fit, load
    from cofault.telemetry import read

__all__ = [
    "ChannelEvidence",
    "CofaultError",
    "Diagnoses",
    "Diagnosis",
    "Finding",
    "InputError",
    "Model",
    "ModelFileError",
    "fit",
    "load",
    "read",
    "report",
]

# Imported on first use, so that `cofault --help` loads no numerical library.
_HOMES = {"Model": "model", "fit": "model", "load": "model", "read": "telemetry"}


def __getattr__(name: str) -> Any:
    if name == "report":
        return import_module("cofault.report")
    if name not in _HOMES:
        raise AttributeError(f"module 'cofault' has no attribute {name!r}")
    return getattr(import_module(f"cofault.{_HOMES[name]}"), name)
