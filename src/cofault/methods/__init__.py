"""What the fault is: one module or package for each `--method`."""

from importlib import import_module
from typing import TYPE_CHECKING

from cofault.errors import InputError

if TYPE_CHECKING:
    from cofault.methods.base import Method

DEFAULT_METHOD = "superposition"

# Named by path, so that a diagnosis imports only the method that it uses.
METHODS = {
    "superposition": "cofault.methods.superposition:Superposition",
    "matching": "cofault.methods.matching:SignatureMatching",
    "matching-plain": "cofault.methods.matching:PlainMatching",
    "vote-svm": "cofault.methods.vote_svm:VoteSvm",
    "fusion": "cofault.methods.fusion:Fusion",
    "sensor-pairs": "cofault.methods.sensor_pairs:SensorPairs",
    "triggered": "cofault.methods.triggered:Triggered",
}


def find_method(name: str) -> "type[Method]":
    """Return the class behind a `--method` name."""
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    module, _, attribute = METHODS[name].partition(":")
    method: type[Method] = getattr(import_module(module), attribute)
    return method
